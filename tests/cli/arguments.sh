#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# --arguments: what it keeps, and that nothing is kept without it.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/recorder.sh
. "$TOP/tests/recorder.sh"

has_arguments() {
	[[ -e $MANIFEST ]] && records $CURRENT tasks >events && grep -qE "^arguments .*$1" events
}

test_execs_and_titles_are_kept() {
	need_perf
	need_command perl
	mkfifo gate
	exec 8<>gate
	cat >script <<-'END'
		perl -e '<STDIN>; $0 = "worker: busy"; <STDIN>' 'two words' '' last
		sh -c 'read -r _' "$(printf '%40000s' '')"
	END
	spawn operf --arguments $USER_TIMER sh script <gate
	wait_until has_arguments '<perl> <-e> <.*> <two words> <> <last>$'
	release
	wait_until has_arguments ' <worker: busy>$'
	release
	wait_until has_arguments '<read -r _> < +> cut$'
	release
	wait $PID
	# A child that is seen before its exec has the same arguments.
	assert_equal "$(awk '/^arguments .* <sh> <script>$/ && ++seen[$3] > most { most = seen[$3] }
		END { print most }' events)" 1 'records of the shell'
	assert_json .has_arguments $MANIFEST
}

test_a_flight_recorder_keeps_those_of_running_processes() {
	need_perf
	spawn "$WORKLOADS/split" 600
	start_daemon --pid=$PID --arguments --flight-recorder=64K --event=cpu-clock:100000:0:0:1
	wait_until grep -q '"kept_since_ns": *[1-9]' $MANIFEST
	control --stop
	has_arguments " $PID <.*/split> <600>$" || fail "they went with the oldest data: $(cat events)"
}

test_none_are_kept_unasked() {
	need_trace
	echo 'sleep 0.1234567' >script
	operf --trace sh script
	{ cat $CURRENT/*.* && records $CURRENT tasks; } >stored
	assert_grep ' sleep$' stored
	assert_no_grep '0\.1234567' stored
	assert_json '.has_arguments == false' $MANIFEST
}

run_tests "$@"
