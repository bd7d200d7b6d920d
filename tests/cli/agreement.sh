#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# One recording gives one answer: every tool and export agrees, under random windows and filters.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
. "$TOP/tests/recorder.sh"
. "$TOP/tests/agreement.sh"

test_a_pipeline_of_stripped_programs() {
	need_trace
	operf -g --trace -e cpu-clock sh -c 'seq 300000 | sort -r | gzip | wc -c; sleep 0.05'
	check_agreement oprofile_data
}

test_threads_with_stacks_from_their_switches() {
	need_trace
	operf -g --trace -e cpu-clock,context-switches:1 "$WORKLOADS/spin-sleep" 200 200
	check_agreement oprofile_data
	likireport waits --json >waits.json
	assert_json '.waits[0].stack | index("rest") and last == "_start"' waits.json
}

test_a_recording_of_the_driver() {
	tar -xf "$TOP/tests/recordings/v1/recording.tar.xz" --no-same-owner
	check_agreement recording
}

run_tests "$@"
