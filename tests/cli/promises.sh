#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# What a release published is still there. The lists in tests/promises were taken from the build of
# commit 3abcdf0. Each release adds lines to them, and none removes one.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
. "$TOP/tests/promises/reports.sh"

PROMISED=$TOP/tests/promises

# assert_kept LIST FUNCTION: the function still prints every line of the list.
assert_kept() {
	"$2" | sort -u >now
	sort -u "$PROMISED/$1" | comm -23 - now >gone
	assert_no_grep . gone
	assert_between "$(wc -l <"$PROMISED/$1")" 10 100000 "lines in $1"
}

# A flag that takes a value takes the first --help, and may refuse it. Nothing is run either way.
test_flags() {
	while read -r tool flag; do
		"$tool" "$flag" --help --help 2>&1 >/dev/null </dev/null | grep 'unknown option' || true
	done <"$PROMISED/flags" >gone
	assert_no_grep . gone
	assert_error 'unknown option' opreport --no-such-flag --help --help
}

test_library_functions() { assert_kept functions public_functions; }

test_json_keys_of_reports() { assert_kept keys keys_of_stored_recording; }

test_json_keys_of_counts() {
	ocount -e page-faults true >/dev/null 2>&1 || skip "perf_event_open is forbidden"
	assert_kept keys-of-counts keys_of_counts
}

test_json_keys_that_need_the_reference_traces() {
	need_reference_data
	assert_kept keys-of-reference-traces keys_of_reference_traces
}

run_tests "$@"
