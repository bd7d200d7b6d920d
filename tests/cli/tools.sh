#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# What several tools must do alike.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/recorder.sh
. "$TOP/tests/recorder.sh"

unpack_recording() { tar -xf "$TOP/tests/recordings/v1/recording.tar.xz" --no-same-owner; }

test_strict_counts_lost_task_events() {
	unpack_recording
	assert_status 0 opexport --strict --format=folded recording
	jq '.lost_task_events = 3' recording/manifest.json >changed
	mv changed recording/manifest.json
	assert_status 2 opreport --strict recording
	assert_status 2 oparchive --strict --list-files recording
	assert_status 2 opexport --strict --format=folded recording
}

test_help_is_not_missing_data() {
	for tool in opreport opannotate oparchive opexport likireport likitrace likimerge likitop; do
		assert_status 0 $tool --strict --help
	done
}

test_output_that_cannot_be_written_is_an_error() {
	assert_error 'cannot write standard output' sh -c 'ophelp --help >/dev/full'
	assert_error 'cannot write standard output' \
		sh -c "opevents check '$TOP/events/linux.xml' >/dev/full"
}

test_json_of_a_cut_trace_comes_with_a_warning() {
	unpack_recording
	truncate -s -100 recording/ki.bin.001.*
	for tool in likireport likitrace likitop; do
		assert_status 2 $tool --strict --json recording
		assert_grep "^$tool: warning: .*ki.bin.001" err
	done
}

test_a_replaced_output_keeps_its_mode() {
	unpack_recording
	umask 022
	install -m 660 /dev/null shared
	opreport -o shared recording
	opreport -o new recording
	assert_equal "$(stat -c %a shared new | xargs)" '660 644'
}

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
