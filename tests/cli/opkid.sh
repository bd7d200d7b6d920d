#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Nothing is lost that could have been kept, and no one gets in where they do not belong.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/recorder.sh
. "$TOP/tests/recorder.sh"

test_a_killed_daemon_leaves_its_recording() {
	local kept

	need_perf
	spawn "$WORKLOADS/split" 60
	start_daemon --pid=$PID
	# No dump is asked for: the daemon has to flush by itself.
	wait_until has_samples 100
	kill -9 "$DAEMON"
	wait_until has_ended "$DAEMON"
	report
	assert_json '.trust | (.complete | not) and .samples >= 100' report.json
	assert_json 'any(.events[0].symbols[]; .symbol == "hot")' report.json
	kept=$(count_samples)

	[[ -s oprofile_data/lock && -S oprofile_data/opkid.sock ]] || fail "nothing stale is left"
	assert_equal "$(control --status | sed -n 1p)" 'Daemon not running'
	start_daemon --pid=$PID
	wait_until dumped_samples $((kept + 20))
	control --shutdown
	assert_json '[.runs[].closed] == [false, true]' $MANIFEST
}

test_a_stale_lock_with_a_live_pid() {
	need_perf
	spawn sleep 60
	mkdir oprofile_data
	echo $PID >oprofile_data/lock
	assert_equal "$(control --shutdown)" 'Daemon not running'
	operf true
	kill -0 $PID
}

test_operf_and_its_daemon_outlive_each_other() {
	local daemon

	need_perf
	mkfifo gate
	exec 8<>gate
	spawn operf sh -c 'touch ready; read -r line' <gate 2>err
	wait_until test -e ready
	daemon=$(<oprofile_data/lock)
	kill -9 "$daemon"
	wait_until has_ended "$daemon"
	release
	wait $PID && fail "operf did not notice"
	assert_grep 'opkid has died' err

	spawn operf sh -c 'touch again; read -r line' <gate
	wait_until test -e again
	daemon=$(<oprofile_data/lock)
	kill -9 $PID
	wait_until has_ended "$daemon"
	release
	assert_json '.runs[0].closed' $MANIFEST
	assert_json '.runs[0].closed | not' oprofile_data/samples/previous/manifest.json
}

test_max_size_ends_collection_and_not_the_command() {
	need_perf
	assert_status 3 operf --max-size=16K -e page-faults:1:0:0:1 sh -c "
		until grep -q '^ .end_reason.*max-size' $MANIFEST; do '$WORKLOADS/tasks' faults 2000 </dev/null; done; exit 3"
	assert_grep 'stopped early: .*--max-size' err
	report
	assert_json '.trust | .complete and any(.warnings[]; test("max-size"))' report.json
	assert_json '.runs[0].cut_by == "max-size"' $MANIFEST
	assert_error 'has reached --max-size' operf --append --max-size=16K true
}

test_a_failed_write_is_counted() {
	need_perf
	hold faults 200000
	(
		ulimit -f 24
		control --start --pid=$PID --event=page-faults:1:0:0:1 --buffer-size=16M
	)
	defer control --shutdown
	release
	wait_until is_paused
	assert_json '.runs[0].closed and .lost_samples > 0 and (.end_reason | test("cannot write"))' $MANIFEST
	assert_json '.runs[0].cut_by == "failure" and
		(.lost_samples as $lost | .damage[0] | startswith("\($lost) samples"))' $MANIFEST
	report
	assert_status 0 control --dump
}

test_flight_recorder_keeps_the_latest() {
	need_perf
	hold forks 0
	start_daemon --pid=$PID --flight-recorder=64K --event=cpu-clock:100000:0:0:1
	release
	wait_until grep -q '"kept_since_ns": *[1-9]' $MANIFEST
	control --stop
	assert_between "$(cat $CURRENT/{samples,tasks}.* | wc -c)" 8000 200000 bytes
	[[ ! -e $CURRENT/samples.0 && ! -e $CURRENT/tasks.0 ]] || fail "the oldest data is still there"
	assert_json '.samples_kept_since_ns > .runs[0].start_ns and .trace_kept_since_ns == 0' $MANIFEST
	# The workload has one CPU, so the CPU time of the span that is kept cannot be longer.
	assert_json '.samples_kept_since_ns as $since | .runs[0] |
		.user_ns > 0 and .user_ns + .system_ns < .end_ns - $since + 30e6' $MANIFEST
	report
	# The parent was mapped long before what is kept, and its children still have names.
	assert_between "$(share spin)" 50 100
}

test_every_file_may_be_cut_anywhere() {
	local file size at status tool

	need_trace
	operf --trace -g "$WORKLOADS/split" 0.03
	for file in $(cd $CURRENT && find . -type f -size +0); do
		size=$(stat -c %s "$CURRENT/$file")
		cp "$CURRENT/$file" whole
		for at in 0 17 $((size / 3)) $((size - 1)); do
			((at < size)) || continue
			head -c $at whole >"$CURRENT/$file"
			for tool in 'opreport -l' likireport; do
				status=0
				$tool --session-dir=oprofile_data --json >out 2>err || status=$?
				case $status:$tool:$file in
				0:op*:./samples.* | 0:op*:./tasks.* | 0:liki*:./ki.bin.*)
					assert_grep '"complete": *false' out
					;;
				0:*) ;;
				1:*) assert_equal "$(grep -vc warning err)" 1 "$tool, $file cut at $at" ;;
				*) fail "$tool, $file cut at $at: status $status: $(cat err)" ;;
				esac
			done
		done
		cp whole "$CURRENT/$file"
	done
}

test_under_sudo_the_user_runs_and_owns() {
	prepare_users
	need_perf
	as_sudo operf -g $USER_TIMER sh -c 'id -u; id -G; split 0.05' >ids
	assert_equal "$(xargs <ids)" "$USER_ID $USER_ID"
	assert_equal "$(find oprofile_data ! -uid $USER_ID)" '' 'files of another owner'
	assert_equal "$(find oprofile_data/samples -perm /077)" '' 'files that others may read'
	as_user opreport -l --session-dir=oprofile_data >out
	assert_grep hot out
	assert_error 'Permission denied' as_other opreport --session-dir=oprofile_data
}

test_an_ordinary_user() {
	prepare_users
	need_paranoid 2
	assert_status 0 as_user operf -g -e cpu-clock split 0.3
	assert_grep 'kernel is not sampled.*perf_event_paranoid=1' err
	report
	assert_between "$(share hot)" 45 75
	assert_json 'any(.trust.warnings[]; test("kernel is not sampled"))' report.json

	spawn sleep 60
	assert_error "no permission to record task $PID.*root" as_user operf --pid=$PID
	assert_error 'kernel code.*perf_event_paranoid=1' as_user operf -e cpu-clock:100000:0:1:0 true
	assert_error 'root' as_user operf --trace true
	assert_error 'cannot create.*Permission denied' as_user operf -d ../not-mine true
	as_user opcontrol --check >out
	assert_grep '^The whole system *no: .*perf_event_paranoid=0' out
	assert_no_grep ' no: [^;]*$' out
	[[ ! -e oprofile_data/samples/previous ]] || fail "a refused run displaced the recording"
}

test_rings_shrink_to_the_locked_memory_limit() {
	prepare_users
	need_paranoid 2
	assert_status 0 as_user prlimit --memlock=0 operf $USER_TIMER --buffer-size=64M split 0.05
	assert_grep 'rings were shrunk.*ulimit -l' err
	has_samples 20 || fail "no samples"
}

test_the_socket_checks_its_peer() {
	prepare_users
	need_perf
	spawn split 60
	as_sudo start_daemon --pid=$PID
	assert_equal "$(stat -c %a oprofile_data/opkid.sock)" 700
	assert_error 'no permission' as_other opcontrol --session-dir=oprofile_data --dump
	chmod 777 oprofile_data/opkid.sock
	for action in --dump --stop --reset --status; do
		assert_error 'no permission' as_other opcontrol --session-dir=oprofile_data $action
	done
	as_user opcontrol --session-dir=oprofile_data --dump
	assert_error 'use sudo' as_user opcontrol --session-dir=oprofile_data --shutdown
	! is_paused || fail "it was stopped"
}

test_planted_links_are_not_followed() {
	local name target

	prepare_users
	need_perf
	mkdir ../victim
	echo precious >../victim/file
	operf true
	mv oprofile_data sound
	# The names that end in a slash are folders.
	for name in lock opkid.sock samples/ samples/{operf.log,.draft/,.trash/,previous/,current/} \
		samples/current/{vdso,binaries/,manifest.json,manifest.spare,samples.1,.reserve}; do
		rm -rf oprofile_data
		cp -a sound oprofile_data
		rm -rf "oprofile_data/$name"
		[[ $name == */ ]] && target=victim || target=victim/file
		ln -s "$SCRATCH/$target" "oprofile_data/${name%/}"
		operf --append -e page-faults:1:0:0:1 split 0 2>/dev/null || true
		operf -e page-faults:1:0:0:1 split 0 2>/dev/null || true
		assert_equal "$(ls -A ../victim) $(<../victim/file)" 'file precious' "$name"
	done
	rm -rf oprofile_data
	as_user ln -s ../victim oprofile_data
	assert_error 'a link that another user made' operf true
}

test_privileges_are_given_up() {
	local unwinder dropped

	need_root
	need_perf
	spawn operf -g sleep 60
	wait_until test -e $MANIFEST
	DAEMON=$(<oprofile_data/lock)
	# NET_ADMIN, SYS_MODULE, SYS_RAWIO, SYS_ADMIN, SYS_BOOT and SETUID
	dropped=$((1 << 12 | 1 << 16 | 1 << 17 | 1 << 21 | 1 << 22 | 1 << 7))
	for status in "/proc/$DAEMON"/task/*/status; do
		assert_equal $((0x$(awk '/^CapPrm/ { print $2 }' "$status") & dropped)) 0 capabilities
		assert_grep 'NoNewPrivs:.1' "$status"
	done
	assert_no_grep libdw "/proc/$DAEMON/maps"
	unwinder=$(pgrep -P "$DAEMON")
	wait_until grep -q 'CapPrm:.0*$' "/proc/$unwinder/status"
	assert_grep '^Uid:.65534.65534.65534' "/proc/$unwinder/status"
	kill $PID
	wait $PID || true
}

run_tests "$@"
