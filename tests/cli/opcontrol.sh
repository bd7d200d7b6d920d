#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# opcontrol's actions and settings, and the daemon behind them.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/recorder.sh
. "$TOP/tests/recorder.sh"

RC=.oprofile/daemonrc

test_without_a_daemon() {
	assert_status 0 opcontrol
	assert_grep '^Usage: opcontrol' out
	for action in --stop -t --shutdown -h; do
		assert_status 0 control $action
		assert_equal "$(<out)" 'Daemon not running'
	done
	assert_error 'no daemon is running' control --dump
	assert_status 0 control --reset
	assert_status 0 control --save=nothing
	assert_status 0 control --status
	assert_equal "$(<out)" "Daemon not running
Session-dir: $PWD/oprofile_data
Separate options: none
vmlinux file: none
Image filter: none
Call-graph depth: 0"
	assert_equal "$(entries .)" 'err out'
	assert_equal "$(opcontrol -l)" "$(ophelp)"
}

test_refuses_bad_calls() {
	assert_error 'two actions' control --start --stop
	assert_error 'settings cannot go with --dump' control --dump --callgraph=3
	assert_error 'nothing to set' opcontrol --setup
	assert_error 'not remembered' control --pid=$$
	assert_error 'goes with --start' control --verbose
	assert_error "unexpected 'start'" control start
	assert_error "bad --separate 'libs'" control --separate=libs
	assert_error 'cpu-clok' control --event=cpu-clok
	assert_error 'kernel image' control --vmlinux=missing
	assert_error 'too small' control --flight-recorder=1K
	assert_error 'no process' control --start --pid=4194303 --callgraph=9
	[[ ! -e $RC && ! -e oprofile_data/lock ]] || fail "a refused call left something behind"
}

test_remembers_settings() {
	mkdir .oprofile
	echo "SESSION_DIR=$PWD/oprofile_data" >$RC
	opcontrol --setup -e cpu-clock:200000 -e page-faults:50:0:0 -p kernel,cpu -c 0x10 \
		--image=/bin/a,/bin/b --no-vmlinux --buffer-size=64K --trace=sched --compress
	assert_equal "$(stat -c %a $RC)" 644
	assert_equal "$(<$RC)" "SESSION_DIR=$PWD/oprofile_data
CHOSEN_EVENTS_0=cpu-clock:200000:0:1:1
CHOSEN_EVENTS_1=page-faults:50:0:0:1
NR_CHOSEN=2
SEPARATE_LIB=1
SEPARATE_KERNEL=1
SEPARATE_THREAD=0
SEPARATE_CPU=1
VMLINUX=none
IMAGE_FILTER=/bin/a,/bin/b
CPU_BUF_SIZE=0
CALLGRAPH=16
BUF_SIZE=65536
TRACE=sched
COMPRESS=1"
	opcontrol --event=default --separate=thread --image=all --trace=none --status >out
	assert_no_grep '^Event|TRACE' out
	assert_grep '^Separate options: thread$' out
	assert_grep '^Buffer size: 65536$' out
	assert_grep '^IMAGE_FILTER=$' $RC
}

test_reads_daemonrc_as_people_save_it() {
	mkdir .oprofile
	printf '%s\n' "SESSION_DIR=$PWD/my data" CHOSEN_EVENTS_0=cpu-clock:200000:0:1:1 NR_CHOSEN=1 \
		SEPARATE_LIB=1 CALLGRAPH=5 XENIMAGE=none >clean
	cp clean $RC
	opcontrol --status >want
	assert_grep '^Call-graph depth: 5$' want
	for change in 'sed s/$/\r/' 'tr \n \r' 'sed 1s/^/\xef\xbb\xbf/' 'iconv -t UTF-16' \
		'iconv -t UTF-16BE' 'sed s/^[A-Z_]*/\L&/' 'sed s/=/\t=\x20/;s/^/\x20/;s/$/\x20\x20/' \
		'sed s/$/\x20#\x20why/;1i#\x20mine' 'sed s/=\(.*\)/=\x22\1\x22/' \
		'sed s/^/export\x20/'; do
		(set -f && $change) <clean >$RC
		assert_equal "$(opcontrol --status)" "$(<want)" "$change"
	done

	printf '# mine\nCALGRAPH=2\nCALLGRAPH=many\n' | cat - <(head -n 1 clean) >$RC
	assert_error "daemonrc:3: .*'many'" opcontrol --separate=cpu
	assert_status 0 opcontrol --callgraph=2
	assert_grep "'CALGRAPH=2' is not a setting" err
	assert_status 0 opcontrol --status
	assert_grep "'CALGRAPH=2' is not a setting" err
	spawn opkid 2>opkid.err
	wait_until grep -q "'CALGRAPH=2' is not a setting" opkid.err
	kill -9 $PID
	assert_grep '^# mine$' $RC
	echo "touch ran; \$(touch ran)" >>$RC
	assert_error 'daemonrc:[0-9]+: .*is not a setting' opcontrol --status
	[[ ! -e ran ]] || fail "a line was run"
}

test_cycles_add_up_until_saved_or_reset() {
	local first second

	need_perf
	spawn "$WORKLOADS/split" 60
	defer control --shutdown
	assert_equal "$(control --start-daemon --pid=$PID)" 'Daemon started.'
	is_paused
	[[ ! -e $CURRENT ]] || fail "--start-daemon collects"
	assert_equal "$(control --start)" 'Profiler running.'
	assert_equal "$(control --status | sed -n 1p)" "Daemon running: pid $(<oprofile_data/lock)"
	wait_until dumped_samples 20
	control --start
	assert_equal "$(control --stop)" 'Stopping profiling.'
	assert_json '[.runs[].closed] == [true]' $MANIFEST
	first=$(count_samples)

	control --start
	wait_until dumped_samples $((first + 20))
	assert_equal "$(control --shutdown)" $'Stopping profiling.\nKilling daemon.'
	second=$(count_samples)
	start_daemon --pid=$PID
	wait_until dumped_samples $((second + 20))
	assert_equal "$(sampled 3)" $PID processes

	control --save=kept
	opreport --session-dir=oprofile_data -l --json session:kept >report.json
	assert_json ".trust | .complete and .samples >= $second + 20 and .unresolved <= .samples / 20" report.json
	assert_json '.runs | length == 1' $MANIFEST
	assert_error 'already exists' control --save=kept
	assert_error 'bad session name' control --save=../outside
	wait_until dumped_samples 5
	control --shutdown
	control --reset
	assert_equal "$(entries oprofile_data/samples)" 'kept oprofiled.log'
	assert_equal "$(ls -A oprofile_data)" samples
}

test_changes_wait_for_the_next_daemon() {
	need_perf
	spawn sleep 60
	start_daemon --pid=$PID --frequency=100
	assert_status 0 opcontrol --frequency=200
	assert_grep 'after opcontrol --shutdown' err
	assert_grep FREQUENCY=100 $RC
	assert_grep FREQUENCY=200 ${RC}_new
	assert_no_grep PID $RC
	opcontrol --shutdown
	opcontrol --status >out
	assert_grep 'FREQUENCY: 200' out
	[[ ! -e ${RC}_new ]] || fail "daemonrc_new is still there"
}

test_a_vanished_target_is_never_widened() {
	need_perf
	spawn sleep 60
	start_daemon --pid=$PID
	kill $PID
	wait $PID || true
	wait_until is_paused
	control --dump
	assert_error "no process $PID" control --start
	spawn "$WORKLOADS/split" 60
	control --start --pid=$PID --duration=100ms
	wait_until is_paused
	assert_json '.runs[1] | .closed and .end_ns - .start_ns >= 100e6' $MANIFEST
	control --start
	wait_until dumped_samples $(($(count_samples) + 300))
}

test_concurrent_calls() {
	local calls=() call

	need_perf
	spawn "$WORKLOADS/split" 60
	defer control --shutdown
	for call in 1 2 3 4 5 6; do
		HOME=$PWD/home$((call % 3)) control --start --pid=$PID >out$call &
		calls+=($!)
	done
	for call in "${calls[@]}"; do wait "$call"; done
	assert_equal "$(cat out? | grep -c 'Daemon started')" 1 daemons
	calls=()
	for call in --dump --stop --save=a --dump --reset --status; do
		HOME=$PWD/home$call control $call &
		calls+=($!)
	done
	for call in "${calls[@]}"; do wait "$call"; done
	control --start
	wait_until dumped_samples 5
}

test_runs_as_a_service() {
	local target

	need_perf
	spawn "$WORKLOADS/split" 60
	target=$PID
	spawn opkid --start --session-dir=oprofile_data --pid=$target
	wait_until has_samples 5
	assert_error 'another recorder' opkid --session-dir=oprofile_data
	kill -USR2 $PID
	wait_until is_paused
	kill -USR1 $PID
	wait_until dumped_samples $(($(count_samples) + 5))
	kill -HUP $PID
	kill -TERM $PID
	wait $PID
	assert_json '[.runs[].closed] == [true, true]' $MANIFEST
	assert_equal "$(ls -A oprofile_data)" samples
}

test_check_gives_a_remedy_for_each_no() {
	assert_status 0 opcontrol --check
	assert_grep '^Hardware counters' out
	assert_grep '^Trace through BPF' out
	assert_no_grep ' no: [^;]*$' out
}

run_tests "$@"
