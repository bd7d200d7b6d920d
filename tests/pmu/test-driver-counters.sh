#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# What the driver reads beside a sample's address: --msr, --values and the period.
# The simulator counts 3 instructions in 2 cycles, and 1 cache miss in 5 references.

# shellcheck source=tests/pmu/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/guest/driver.sh
. "$TOP/tests/guest/driver.sh"

test_msr_owned() {
	hide_kernel_symbols
	load_driver
	watchdog_off
	record --pmu=direct --trace --msr "$WORKLOADS/split" $MSR_SECONDS
	assert_msr '(.ipc | near(1.5)) and (.llc_hit_percent | near(80)) and
		(.aperf / .mperf | near(0.8)) and .smis > 0'
}

# Each sample's period is its own, so the instructions beside it must be 1.5 times that.
assert_periods_and_values() {
	local period instructions periods=() count=0 near=0

	hide_kernel_symbols
	load_driver
	record "--pmu=$1" --event=cycles:4000000 --values=instructions,rbx "$WORKLOADS/wild-frames"
	records session samples >listing
	sed -n 's/.* period=\([0-9]*\) .* values=5eed,\(.*\)/\1 0x\2/p' listing >pairs
	while read -r period instructions; do
		periods[period]=1
		count=$((count + 1))
		near=$((near + (10 * instructions > 14 * period && 10 * instructions < 16 * period)))
	done <pairs
	((count > 10 && near > count / 2 && ${#periods[@]} > count / 2)) || fail "$(cat listing)"
}

test_values_owned() {
	watchdog_off
	assert_periods_and_values direct
}

test_values_leased() { assert_periods_and_values lease; }

test_storm_is_throttled() {
	hide_kernel_symbols
	load_driver
	watchdog_off
	record --pmu=direct --event=cycles:6000 "$WORKLOADS/split" 0.1 2>err
	assert_grep 'sampling was throttled' err
}

pmu_tests skylake:6.1 "$@"
