#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# operf: what it samples, and what it refuses.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/recorder.sh
. "$TOP/tests/recorder.sh"

test_split_is_reported_within_three_points() {
	need_perf
	assert_status 0 operf $USER_TIMER "$WORKLOADS/split" 1.5
	assert_equal "$(tail -n 1 err)" 'Profiling done.'
	report
	assert_between "$(share hot)" 57 63 hot
	assert_between "$(share warm)" 27 33 warm
	assert_between "$(share cold)" 7 13 cold
	assert_json '.trust | .complete and .lost == 0 and .backend == "builtin"' report.json
}

test_the_default_event_is_the_timer_only_without_a_pmu() {
	need_perf
	assert_status 0 operf "$WORKLOADS/split" 0.5
	report
	assert_json '.events[0].symbols[0].symbol == "hot"' report.json
	if grep -q '^Hardware counters.*no: ' checked; then
		assert_grep 'timer: ' err
		assert_json '.trust.pmu == "timer" and .events[0].name == "cpu-clock"' report.json
	else
		assert_json '.trust.pmu == "perf"' report.json
	fi
}

test_a_cpus_timer_takes_over_while_tasks_switch_often() {
	local pinned=(taskset -c "$(first_cpu)") alone

	need_trace
	spawn "${pinned[@]}" "$WORKLOADS/split" 600
	assert_status 0 operf --backend=builtin --event=cpu-clock "${pinned[@]}" "$WORKLOADS/relay" 0.6 2.2 0.6
	assert_json '.details.timer_handovers >= 2' $MANIFEST
	assert_equal "$(count_samples " $PID $PID ")" 0 "samples of a bystander"
	assert_equal "$(sampled 3 | wc -l)" 2 processes
	report
	# Time sampled twice, or not at all, would put these far from 2,200 and 1,200.
	alone=$(jq '.events[0].symbols[] | select(.symbol == "alone").samples' report.json)
	assert_between "$alone" 1600 3000 "samples alone"
	assert_between "$(jq ".trust.samples - $alone" report.json)" 900 2100 "other samples"
}

test_returns_the_status_of_the_command() {
	need_perf
	assert_status 7 operf sh -c 'echo "$@"; exit 7' sh --help -g
	assert_equal "$(<out)" '--help -g'
	assert_status 143 operf sh -c 'kill $$'
	assert_equal "$(echo through | operf cat 2>/dev/null)" through
	[[ ! -e oprofile_data/lock ]] || fail "the daemon is still there"
}

test_keeps_the_previous_recording_or_appends() {
	local first second

	need_perf
	operf "$WORKLOADS/split" 0.1
	first=$(count_samples)
	operf "$WORKLOADS/split" 0.05
	assert_equal "$(count_samples '' oprofile_data/samples/previous)" "$first"
	second=$(count_samples)
	assert_status 0 operf --append "$WORKLOADS/split" 0.05
	assert_equal "$(count_samples)" $((second + $(awk '/samples recorded/ { print $2 }' err)))
	assert_equal "$(sampled 3 | wc -l)" 2 processes
	assert_equal "$(count_samples '' oprofile_data/samples/previous)" "$first"
}

test_sets_aside_a_recording_of_another_boot() {
	need_perf
	operf true
	sed -i 's/"boot_id": *"./"boot_id": "x/' $MANIFEST
	assert_status 0 operf --append true
	assert_grep 'another boot.*session:earlier.1' err
	assert_grep '"x' oprofile_data/samples/earlier.1/manifest.json
}

test_errors_are_one_line_and_harm_nothing() {
	local before

	need_perf
	operf "$WORKLOADS/split" 0.02
	before=$(cat $CURRENT/{manifest.json,samples.0} | cksum)
	touch file
	assert_error "unknown option '--callgrahp'; did you mean --callgraph" operf --callgrahp true
	assert_error 'cpu-clok.*cpu-clock' operf -e cpu-clok touch ran
	assert_error 'chosen twice' operf -e cpu-clock,cpu-clock touch ran
	assert_error 'nothing to record' operf
	assert_error 'cannot go with a command' operf --pid=$$ touch ran
	assert_error "cannot run 'no-such-program'" operf no-such-program
	assert_error "cannot run './file': Permission denied" operf ./file
	assert_error 'no process 4194303' operf --pid=4194303
	assert_error 'no CPU 2000' operf --cpu=2000 touch ran
	assert_error 'no version 2 cgroup' operf --cgroup=/no/such/cgroup touch ran
	assert_error "bad --unwind 'lbr'" operf --unwind=lbr touch ran
	assert_error 'bad --address-range' operf --address-range=20-10 touch ran
	assert_error "'rzz' is not a register" operf --values=rzz touch ran
	assert_error "unknown system call 'raed'" operf --trace --ignore-syscalls=raed touch ran
	assert_error 'bad --dev' operf --trace --dev=no-such-disk touch ran
	assert_error 'above the kernel.s limit' operf --frequency=1000000 touch ran
	assert_error 'mode of the driver' operf --backend=builtin --pmu=direct touch ran
	assert_error 'free some space' operf --min-free=1000000G touch ran
	assert_error 'file/below' operf --session-dir=file/below touch ran
	[[ -e /dev/opki ]] || assert_error 'opcontrol --init' operf --backend=driver touch ran
	[[ ! -e ran ]] || fail "the command ran"
	assert_equal "$(cat $CURRENT/{manifest.json,samples.0} | cksum)" "$before"
	assert_equal "$(entries oprofile_data/samples)" 'current operf.log'
}

test_refuses_a_second_recorder() {
	need_perf
	spawn operf "$WORKLOADS/split" 60
	wait_until has_samples 1
	assert_error 'another recorder.*already running' operf true
	assert_error 'another recorder.*already running' control --start --pid=$PID
	assert_error 'another recorder' control --reset
	kill -INT $PID
	wait $PID || true
	report
	assert_json '.trust | .complete and .samples > 0' report.json
	[[ ! -e oprofile_data/samples/previous ]] || fail "the recording was displaced"
}

test_samples_several_events() {
	need_perf
	taskset -c "$(first_cpu)" operf -e cpu-clock:500000,PAGE-FAULTS:100:0:0:1 \
		"$WORKLOADS/tasks" faults 20000 </dev/null
	assert_between "$(count_samples 'event=1 .*period=100 ')" 198 203 'page-fault samples'
	has_samples 5 'event=0 .*period=50[4-7]... ' || fail "no timer samples"
	assert_json '[.events[].name] == ["cpu-clock", "page-faults"]' $MANIFEST
}

test_kept_plus_lost_is_produced() {
	local whole lost

	need_perf
	hold faults 50000
	start_daemon --pid=$PID --event=page-faults:1:0:0:1 --buffer-size=4K
	# A daemon that is stopped stands for a disk that is slow. The workload must not notice.
	kill -STOP "$DAEMON"
	release
	wait $PID
	kill -CONT "$DAEMON"
	wait_until is_paused
	lost=$(jq .lost_samples $MANIFEST)
	whole=$(($(count_samples) + lost))
	# The rest of the program, from waking to its exit, touches a few pages too.
	assert_between $whole 50000 50030 'kept plus lost'
	assert_between "$lost" 49000 50030 lost
	assert_equal "$(records $CURRENT samples | awk '$1 == "lost" { n += $5 } END { print n }')" "$lost"
	report
	assert_json ".trust.lost == $lost" report.json
}

test_mappings_are_told_again_after_a_loss() {
	need_perf
	hold maps 5000
	start_daemon --pid=$PID --buffer-size=8K
	kill -STOP "$DAEMON"
	release
	wait_until grep -q mapped said
	kill -CONT "$DAEMON"
	control --dump
	records $CURRENT tasks | sed -n '/^lost/,$p' >after
	assert_grep '^mmap .*/tasks$' after
	assert_json '.lost_task_events > 4000' $MANIFEST
}

test_call_graphs_by_frame_pointer() {
	need_perf
	operf $USER_TIMER --unwind=fp "$WORKLOADS/split" 0.1
	has_samples 50 'frames=([3-9]|[1-9][0-9]+) user' || fail "no stacks"
	assert_json '.unwind == "fp"' $MANIFEST
}

test_samples_outlive_the_unwinder() {
	need_perf
	spawn "$WORKLOADS/split" 60
	# Each ring holds 20 s of these samples, so none is lost for want of a CPU.
	start_daemon --pid=$PID --callgraph=3 --event=cpu-clock --frequency=100 --buffer-size=32M
	wait_until dumped_samples 20
	kill -9 "$(pgrep -P "$DAEMON")"
	wait_until dumped_samples $(($(count_samples) + 20))
	assert_status 0 control --stop
	assert_grep 'samples were not unwound' err
	assert_grep "stopped: $(count_samples) samples, 0 lost" oprofile_data/samples/oprofiled.log
	assert_equal "$(count_samples 'frames=([4-9]|[1-9][0-9]+) ')" 0 'stacks deeper than asked'
}

test_attaches_to_threads_and_children() {
	need_perf
	spawn bash -c "'$WORKLOADS/tasks' threads 2 </dev/null >said; true"
	wait_until awk 'END { exit NR < 3 }' said
	defer kill -9 "$(tail -n 1 said)"
	start_daemon --pid=$PID $USER_TIMER
	wait_until dumped_samples 10 " $(sed -n 1p said) event"
	wait_until dumped_samples 10 " $(sed -n 2p said) event"
	control --shutdown
	report
	assert_between "$(share spin)" 80 100 'what ran before we came'
	records $CURRENT tasks >events
	assert_grep "^cgroup [0-9]+ $PID $PID /" events

	assert_error "is a thread of process $(tail -n 1 said); use --tid" operf --pid="$(head -n 1 said)"
	record_samples 100 --tid="$(head -n 1 said)"
	assert_equal "$(sampled 4)" "$(head -n 1 said)" threads
}

test_follows_children_that_never_exec() {
	need_perf
	operf $USER_TIMER "$WORKLOADS/tasks" forks 30 </dev/null
	assert_between "$(sampled 3 | wc -l)" 25 31 processes
	report
	assert_between "$(share spin)" 60 100
}

test_ends_with_a_signal_its_duration_or_its_target() {
	local target

	need_perf
	spawn "$WORKLOADS/split" 60
	target=$PID
	record_samples 1 --pid=$target
	assert_json '.runs[0].closed' $MANIFEST

	operf --pid=$target --duration=100ms
	assert_json '.runs[0] | .closed and .end_ns - .start_ns >= 100e6' $MANIFEST

	rm -r oprofile_data
	spawn operf --pid=$target
	wait_until has_samples 1
	kill $target
	wait $PID
	report
	assert_json '.trust.complete' report.json
}

test_filters_by_cpu_and_address() {
	local cpu address

	need_perf
	cpu=$(first_cpu)
	operf $USER_TIMER --cpu="$cpu" taskset -c "$cpu" "$WORKLOADS/split" 0.05
	has_samples 20 || fail "no samples on the chosen CPU"
	if (($(nproc) > 1)); then
		taskset -c "$cpu" operf --cpu=$((cpu + 1)) "$WORKLOADS/split" 0.05
		assert_equal "$(count_samples)" 0 'samples on another CPU'
	fi

	spawn "$WORKLOADS/split" 60
	record_samples 100 --pid=$PID $USER_TIMER
	address=$(records $CURRENT samples | grep -o 'ip=[0-9a-f]*' | sort | uniq -c | sort -n |
		sed -n '$s/.*=//p')
	start_daemon --pid=$PID $USER_TIMER --address-range="$address-$(printf %x $((0x$address + 1)))"
	control --reset
	wait_until dumped_samples 5
	assert_equal "$(sampled 7)" "ip=$address"
}

test_keeps_values_with_each_sample() {
	need_perf
	taskset -c "$(first_cpu)" operf -e page-faults:1000:0:0:1 --values=minor-faults:0:0:1,RIP \
		"$WORKLOADS/tasks" faults 20000 </dev/null
	assert_json '.events[0].values == "rip,minor-faults"' $MANIFEST
	assert_equal "$(count_samples 'ip=([0-9a-f]+) .*values=\1,')" "$(count_samples)" 'rip is the ip'
	has_samples 15 ',3e8$' || fail "a reading is not the 1000 faults since the last sample"
}

test_traces_without_samples() {
	need_trace
	assert_error 'add --trace' operf --event=none true
	assert_status 0 operf --event=none --trace true
	assert_grep ' 0 samples and [1-9][0-9]* trace records' err
	assert_json '.events == []' $MANIFEST
}

test_works_in_a_pid_namespace() {
	need_root
	need_perf
	unshare --pid --fork --mount-proc true || skip "cannot make a PID namespace"
	unshare --pid --fork --mount-proc operf $USER_TIMER "$WORKLOADS/split" 0.3
	assert_between "$(sampled 3)" 2 9 pid
	report
	assert_between "$(share hot)" 45 75
}

test_keeps_programs_that_vanish() {
	need_perf
	cp "$WORKLOADS/split" program
	# Larger than what is copied at once, so this one is only held open.
	truncate -s 5M program
	operf $USER_TIMER sh -c "./program 0.3
		until records $CURRENT tasks | grep -q /program; do sleep 0.05; done
		rm program"
	report '*/program'
	assert_between "$(share hot)" 45 75
	assert_equal "$(find $CURRENT/binaries -size +4M | wc -l)" 1 copies
}

run_tests "$@"
