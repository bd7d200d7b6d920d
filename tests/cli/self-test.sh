#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# opcontrol --self-test on this machine, whatever it has. tests/pmu/test-self-test.sh gives it a PMU.

# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

test_it_runs_what_it_can_and_leaves_nothing_behind() {
	[[ ! -e /dev/opki ]] || skip "the driver is loaded, and would sample the whole host"
	opcontrol --check >check
	assert_status 0 opcontrol --self-test
	assert_grep "^Kernel +$(uname -r)" out
	assert_grep '^Built-in, timer +passed +CPU time [-+][0-9.]+ %' out
	assert_equal "$(grep -c '^Driver, .* not run  it needs the driver' out)" 4
	assert_grep '^Verdict: PASSED' out
	if grep -q '^Hardware counters (PMU) *no' check; then
		assert_grep '^Built-in, counting +not run +it needs a PMU' out
		assert_grep 'No hardware counter was tested' out
	else
		assert_no_grep 'No hardware counter was tested' out
	fi
	[[ ! -e /dev/opki && ! -s err ]] || fail "it loaded the driver, or complained: $(<err)"
	assert_equal "$(ls -A)" "$(printf '%s\n' check err out)" "the files in HOME"
}

test_bad_calls_are_refused() {
	local rates

	assert_error 'two actions' opcontrol --self-test --check
	assert_error 'settings cannot go with --self-test' opcontrol --self-test --event=cycles
	for rates in '' 3000 '3000,' 0,400 3000,400,1; do
		OPKI_SELF_TEST_RATES=$rates assert_error 'is not INSTRUCTIONS,BRANCHES' \
			opcontrol --self-test
	done
}

run_tests "$@"
