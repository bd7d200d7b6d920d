#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# What several tools must do alike.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/recorder.sh
. "$TOP/tests/recorder.sh"

has_lines() { (($(wc -l <lines) >= $1)); }

# COMMAND prints a few lines at each interval.
assert_outlives_hangup() {
	touch lines
	spawn nohup "$@" >lines
	wait_until has_lines 1
	kill -HUP $PID
	wait_until has_lines $(($(wc -l <lines) + 50))
	kill -TERM $PID
	wait $PID
}

test_ocount_under_nohup() {
	spawn sleep 600
	assert_outlives_hangup ocount -b -i 10 -e faults -p $PID
}

test_likitop_under_nohup() {
	need_trace
	spawn sleep 600
	assert_outlives_hangup likitop -d 10ms --pid=$PID
}

run_tests "$@"
