#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Work and data that a recording is apt to miss: each is sampled, or its amount is stored.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/recorder.sh
. "$TOP/tests/recorder.sh"

# assert_accounted FILE: the stored times are the two that the workload printed there, within 5 %
# and the 10 ms to which /proc rounds each.
assert_accounted() {
	local user system slack

	read -r user system <"$1"
	slack=$(((user + system) / 20 + 30000000))
	assert_between "$(jq '.runs[0].user_ns' $MANIFEST)" $((user - slack)) $((user + slack)) user
	assert_between "$(jq '.runs[0].system_ns' $MANIFEST)" $((system - slack)) $((system + slack)) system
}

assert_unseen_ms() {
	assert_status 2 opreport --session-dir=oprofile_data --strict --json
	assert_between "$(jq '.trust.unseen_cpu_ns / 1e6' out)" "$1" "$2" 'ms unseen'
}

test_a_commands_cpu_time_agrees_with_getrusage() {
	need_perf
	operf $USER_TIMER "$WORKLOADS/elusive" children 400 400 >used
	assert_accounted used
	# The parent outlives several readings, and then passes its time to the shell.
	operf $USER_TIMER sh -c "'$WORKLOADS/elusive' children 2 300000; sleep 0.6" >used
	assert_accounted used
}

test_children_that_nobody_waits_for_are_accounted() {
	need_perf
	operf $USER_TIMER "$WORKLOADS/elusive" unwaited 600 400 >used
	assert_between "$(accounted_ms)" 330 1500 'ms, for 480 of work'
}

test_a_hidden_kernel_is_accounted() {
	prepare_users
	need_paranoid 2
	as_user operf -e cpu-clock elusive kernel 400 >used
	assert_accounted used
	assert_json '.events[0].kernel_denied and .runs[0].system_ns > 300e6' $MANIFEST
	assert_between "$(sampled_ms)" 0 100
	assert_unseen_ms 300 600
	as_user operf $USER_TIMER true
	assert_json '.events[0].kernel_denied == false' $MANIFEST
}

test_attached_tasks_are_accounted_only_while_recorded() {
	local thread

	need_perf
	hold threads 2
	thread=$(head -n 1 said)
	start_daemon --pid=$PID --event=cpu-clock
	wait_until has_samples 200
	control --stop
	sleep 0.3
	control --start
	wait_until has_samples $(($(count_samples) + 200))
	control --shutdown
	assert_json '.runs | length == 2 and all(.has_cpu_time)' $MANIFEST
	assert_all_sampled
	record_samples 300 --tid="$thread" --event=cpu-clock
	assert_all_sampled
	record_samples 1 --pid=$PID --cpu="$(first_cpu)" --event=cpu-clock
	assert_json '.runs[0].has_cpu_time == false' $MANIFEST
}

# A copy of the workload that runs as another user, or a skip.
make_set_user_id() {
	install -o $OTHER_ID -m 4755 "$(command -v id)" other-id
	[[ $(./other-id -u) == "$OTHER_ID" ]] || skip "set-user-ID has no effect here"
	install -o $OTHER_ID -m 4755 "$WORKLOADS/elusive" privileged
}

test_root_samples_a_set_user_id_program() {
	need_root
	need_perf
	make_set_user_id
	operf -e cpu-clock ./privileged children 2 150000 >used
	assert_accounted used
	assert_all_sampled
	report
	assert_between "$(share in_parent)" 35 65 in_parent
	assert_between "$(share in_child)" 35 65 in_child

	# The descriptors of those that have ended are closed.
	prlimit --nofile=150 operf -e cpu-clock sh -c \
		'for i in $(seq 50); do ./privileged kernel 6; done; exec ./privileged children 1 100000' >used 2>err
	assert_no_grep 'not sampled' err
	report
	assert_between "$(share in_child)" 5 40 'in_child, after 50 others'
}

test_a_set_user_id_program_is_named_and_accounted_for_a_user() {
	prepare_users
	need_paranoid 2
	make_set_user_id
	as_user operf $USER_TIMER sh -c './privileged children 2 100000' >used 2>err
	assert_grep 'privileged is set-user-ID.*root' err
	assert_accounted used
	assert_unseen_ms 350 600
}

test_brief_tasks_get_their_share_with_root() {
	local kind

	need_trace
	for kind in children threads; do
		operf --backend=builtin --event=cpu-clock "$WORKLOADS/elusive" $kind 1500 400 >used
		assert_all_sampled
		report
		assert_between "$(jq -n "$(share in_child) / $(share in_parent)")" 0.75 1.33 "$kind to parent"
	done
}

test_a_loop_in_step_with_the_timer() {
	need_perf
	operf --backend=builtin $USER_TIMER taskset -c "$(first_cpu)" "$WORKLOADS/elusive" lockstep 800 1000000 >used
	report
	assert_between "$(share minor_phase)" 13 26 'a fifth'
	assert_no_grep ' period=1000000 ' <(records $CURRENT samples)
}

test_too_many_threads_for_a_user() {
	prepare_users
	need_paranoid 2
	mkfifo gate
	exec 8<>gate
	spawn setpriv --reuid=$USER_ID --regid=$USER_ID --clear-groups elusive crowd 300 <gate >said
	wait_until grep -qx $PID said
	assert_error '301 threads need [0-9]+ descriptors.*ulimit -n' \
		as_user prlimit --nofile=256 operf $USER_TIMER --pid=$PID
}

test_a_deleted_file_is_counted_and_recording_goes_on() {
	local kept

	need_perf
	spawn "$WORKLOADS/split" 600
	start_daemon --pid=$PID $USER_TIMER
	wait_until has_samples 50
	kill -STOP $PID
	wait_until grep -q '^State:.T' /proc/$PID/status
	control --dump
	kept=$(count_samples)
	rm $CURRENT/tasks.0
	: >$CURRENT/samples.0
	control --dump
	kill -CONT $PID
	wait_until has_samples 100
	control --shutdown
	assert_json ".lost_samples == $kept and .lost_task_events > 0 and
		(.damage | length == 2 and any(test(\"samples.0 .* $kept samples\")))" $MANIFEST
	report
	assert_json ".trust | .complete == false and .lost == $kept" report.json
	assert_between "$(share hot)" 30 100 'hot, named after the loss of its mapping'

	operf $USER_TIMER true
	rm $CURRENT/samples.0
	operf --append $USER_TIMER true
	assert_json '.damage[0] | test("samples.0 .*between two runs")' $MANIFEST
}

test_an_event_of_the_kernel_needs_the_kernel() {
	prepare_users
	need_paranoid 2
	assert_error 'cpu-migrations occurs only in the kernel.*KERNEL' \
		as_user operf -e cpu-migrations:1:0:0:1 true
	assert_error 'context-switches occurs only in the kernel.*perf_event_paranoid=1' \
		as_user operf -e context-switches:1 true
}

# assert_works_or_names FLAG COMMAND...: it records with names, or says which ulimit to raise.
assert_works_or_names() {
	if "${@:2}" >used 2>err; then
		report
		assert_json '.events[0].symbols | any(.symbol | startswith("in_"))' report.json
	else
		assert_grep "ulimit $1" err
	fi
}

test_a_low_limit_is_named() {
	local limit work=("$WORKLOADS/elusive" children 1 20000)

	need_perf
	for limit in 6 12 20 26 30 34 40 46 52 60; do
		assert_works_or_names -n prlimit --nofile=$limit operf -g $USER_TIMER "${work[@]}"
	done
	[[ -z ${SANITIZED-} ]] || return 0
	for limit in 60 70 100; do
		prlimit --as=${limit}000000 operf --version >used 2>err || continue
		assert_works_or_names -v prlimit --as=${limit}000000 operf $USER_TIMER "${work[@]}"
	done
}

test_a_name_with_a_newline_is_whole_on_attach() {
	need_perf
	cp "$WORKLOADS/split" $'two\nlines'
	spawn $'./two\nlines' 600
	wait_until grep -qx lines /proc/$PID/comm
	record_samples 1 --pid=$PID $USER_TIMER
	records $CURRENT tasks >events
	assert_grep '^lines$' events
}

run_tests "$@"
