#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# What the driver reads beside a sample's address, and how it keeps and leaves its counters.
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

test_a_timer_period_is_no_shorter_than_perfs() {
	hide_kernel_symbols
	load_driver
	record --event=cpu-clock:10000 "$WORKLOADS/split" 0.1
	records session samples | sed -n 's/.* period=\([0-9]*\) .*/\1/p' | sort -n >periods
	assert_equal "$(head -n 1 periods)" 10000 "the shortest period"
}

test_sampling_survives_a_cleared_status() {
	hide_kernel_symbols
	load_driver
	watchdog_off
	sim_set status_cleared 1
	record --pmu=direct --event=cycles:4000000:0:0:1 "$WORKLOADS/split" 0.5
	assert_profile 'samples("hot") > 10'
}

# The simulator has no PEBS, like most virtual machines.
test_precision_that_the_cpu_lacks_is_refused() {
	load_driver
	watchdog_off
	assert_error 'cannot sample it that precisely; .* fewer p' record --event=cycles:pp true
	assert_error 'driver takes precise samples' record --pmu=direct --event=cycles:p true
}

# The name puts it last: the collection is still running when the guest reboots.
test_zz_a_reboot_stops_the_counters() {
	insmod "$BUILD/driver/opki.ko"
	set_watchdog 0
	opcontrol --session-dir=/run/session --start --pmu=direct --event=cycles:100000000
	sim_write idle_at_exit 1
}

pmu_tests skylake:6.1 "$@"
