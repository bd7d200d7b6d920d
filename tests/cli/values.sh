#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Value profiling. tests/unit/analysis/sketch.c checks the error bounds.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

test_a_constant_in_rbx_is_reported() {
	local tid

	operf -e cpu-clock --values=rbx,rcx "$WORKLOADS/registers"
	opreport --values --json >values.json
	assert_json '.events[0].threads[0].symbols[0] | .symbol == "hold" and .samples > 100 and
		all(., .instructions[]; .samples as $samples | .values[0] | .name == "rbx" and
			(.frequent[0] | .value == "0x5ca1ab1e" and .error == 0 and
				.count >= $samples - 2)) and
		(.samples as $samples | .values[1] | (.frequent | length) == 32 and
			.unlisted_at_most > 0 and .unlisted_at_most <= $samples / 32)' values.json
	opreport --values >text
	assert_grep '^    rbx: 0x5ca1ab1e (100\.0|9[89]\.[0-9])% ' text
	assert_grep '^    rcx: no value above [0-9]+$' text

	tid=$(jq '.events[0].threads[0].tid' values.json)
	assert_error 'no task .* matches --tid' opreport --values --json --tid="$((tid + 1))"
	opreport --values --json --kernel-only --min-samples=1 >kernel.json
	assert_json 'all(.events[].threads[].symbols[]; .symbol != "hold")' kernel.json
	opreport --values --json --min-samples=100000 >few.json
	assert_json '.events[0] | .samples > 100 and .threads == []' few.json
	opreport --values --json -e hold --min-samples=1 >rest.json
	assert_json 'all(.events[].threads[].symbols[]; .symbol != "hold")' rest.json
}

test_another_counter_as_a_value() {
	operf -e page-faults:10 --values=minor-faults "$WORKLOADS/faults" 2000
	opreport --values --json >values.json
	assert_json '.events[0] | .samples as $samples | .values[0] | .name == "minor-faults" and
		.frequent[0].value == "0xa" and .frequent[0].count > 0.9 * $samples' values.json
}

test_a_recording_without_them_says_how_to_get_them() {
	operf true
	assert_error 'has no values; record with' opreport --values
	assert_error 'has no IBS samples; record IBS_OP_ALL' opreport --ibs
	assert_error 'bad --ibs' opreport --ibs=colour
	assert_error 'layout of its own' opreport --values --xml
}

run_tests "$@"
