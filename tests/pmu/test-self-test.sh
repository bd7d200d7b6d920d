#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# opcontrol --self-test on parts that work, and on parts that do not.

# shellcheck source=tests/pmu/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/guest/driver.sh
. "$TOP/tests/guest/driver.sh"

# The simulator counts by time, at the rates of tests/sim/sim.h.
export OPKI_SELF_TEST_RATES=3000,400

# self_test STATUS: leaves the report in ./out.
self_test() {
	local status=0

	opcontrol --self-test >out 2>err || status=$?
	((status == $1)) || fail "status $status, want $1: $(cat out err)"
}

# assert_checks RESULT NAME...
assert_checks() {
	local name

	for name in "${@:2}"; do
		assert_grep "^$name +$1 " out
	done
}

prepare() {
	hide_kernel_symbols
	defer sh -c 'echo 10 >/proc/sys/kernel/watchdog_thresh'
	echo 0 >/proc/sys/kernel/soft_watchdog
	echo 1 >/proc/sys/kernel/watchdog_thresh
}

test_it_passes_beside_the_watchdog() {
	prepare
	load_driver
	self_test 0
	assert_checks passed 'Built-in, '{timer,counting,sampling} 'Driver, '{timer,lease} \
		'NMI watchdog'
	assert_grep '^Driver, direct +not run .*NMI watchdog holds the counters' out
	if [[ $PMU == zen* ]]; then
		assert_checks passed {Built-in,Driver}', precise'
	else
		assert_checks 'not run' {Built-in,Driver}', precise'
	fi
	assert_grep '^Verdict: PASSED' out
}

test_it_passes_in_direct_mode() {
	prepare
	load_driver
	watchdog_off
	self_test 0
	assert_checks passed 'Driver, direct'
	assert_grep '^NMI watchdog +not run +it is off' out
}

test_it_fails_on_a_part_that_miscounts() {
	prepare
	load_driver
	watchdog_off
	sim_rates 0xc0=4500
	self_test 1
	assert_checks FAILED 'Built-in, '{counting,sampling} 'Driver, '{direct,lease}
	assert_checks passed {Built-in,Driver}', timer'
	assert_grep '^Verdict: FAILED' out
	assert_grep 'bug report' err
}

# A daemon that dies before it has made way leaves the watchdog on, and without a counter.
test_it_fails_on_a_dead_watchdog() {
	prepare
	load_driver
	watchdog_off
	start_collection --pmu=direct
	kill -STOP "$(<session/lock)"
	set_watchdog 1
	kill -9 "$(<session/lock)"
	wait_until driver_is_idle
	rmmod opki
	self_test 1
	assert_checks FAILED 'NMI watchdog'
	assert_checks passed 'Built-in, counting'
	[[ ! -e /sys/module/opki ]] || fail "it loaded the driver"
	dmesg -C
	set_watchdog 0
}

if (($#)); then
	pmu_tests 'skylake zen4' "$@"
else
	status=0
	pmu_tests skylake it_passes_in_direct_mode it_fails_on_a_part_that_miscounts || status=1
	pmu_tests zen4 it_passes_beside_the_watchdog it_fails_on_a_dead_watchdog || status=1
	((status == 0))
fi
