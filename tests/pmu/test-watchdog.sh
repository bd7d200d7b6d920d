#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The driver beside the other users of the PMU and of NMIs, and through hotplug and suspend.

# shellcheck source=tests/pmu/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/guest/driver.sh
. "$TOP/tests/guest/driver.sh"

# Changing the threshold restarts the watchdog, so this goes before whatever might kill it.
hasten_watchdog() {
	defer sh -c 'echo 10 >/proc/sys/kernel/watchdog_thresh'
	echo 0 >/proc/sys/kernel/soft_watchdog
	echo 1 >/proc/sys/kernel/watchdog_thresh
}

# The last thing in a test that may use the log, which it leaves empty.
assert_lockup_is_detected() {
	local ms

	for ms in 2800 6000 15000; do
		taskset -c 1 sh -c "echo $ms >$HELPER/lockup"
		dmesg -c | sed -n '/hard LOCKUP on cpu 1/,+40p' >report
		! grep -q set_lockup report || return 0
	done
	fail "the watchdog is dead"
}

test_lease_beside_the_watchdog() {
	load_driver
	load_helper
	hasten_watchdog
	assert_error 'NMI watchdog holds the counters' record --pmu=direct true
	start_collection
	"$WORKLOADS/split" 1
	assert_lockup_is_detected
	control --shutdown
	# Only an NMI can see code that runs with interrupts off.
	assert_profile '.trust.pmu == "lease" and samples("hot") > 10 and samples("delay_tsc") > 20'
	assert_grep 'NMI watchdog holds the counters' $MANIFEST
}

test_watchdog_switched_on_in_direct_mode() {
	hide_kernel_symbols
	load_driver
	load_helper
	hasten_watchdog
	watchdog_off
	start_collection
	assert_grep '"pmu": *"direct"' $MANIFEST
	set_watchdog 1
	wait_until grep -q 're-armed after sampling moved to lease mode' $MANIFEST
	"$WORKLOADS/split" 1
	control --shutdown
	assert_profile 'samples("hot") > 10 and warned("re-armed")'
	assert_lockup_is_detected
}

test_watchdog_keeps_a_counter() {
	local events=() code

	hide_kernel_symbols
	load_driver
	load_helper
	hasten_watchdog
	watchdog_off
	for code in 76 c0 c1 c2 c3 c4; do
		events+=("--event=r$code:100000000")
	done
	assert_error 'rc4 in lease mode: .* left for the NMI watchdog' start_collection --pmu=lease \
		"${events[@]}"
	start_collection --pmu=auto "${events[@]}"
	set_watchdog 1
	wait_until grep -q 'does not work until collection stops' $MANIFEST
	control --shutdown
	assert_grep 're-armed when collection stopped' $MANIFEST
	assert_lockup_is_detected
}

# An AMD core cannot count the last-level cache, or SMIs.
test_msr_beside_the_watchdog() {
	hide_kernel_symbols
	load_driver
	record --trace --msr "$WORKLOADS/split" $MSR_SECONDS
	assert_grep '"pmu": *"lease"' $MANIFEST
	assert_msr '(.ipc | near(1.5)) and .llc_references == null and .smis == null'
}

test_foreign_nmis_pass() {
	[[ $PMU != zen* ]] || skip "on AMD, any NMI soon after an overflow may be that overflow's"
	hide_kernel_symbols
	load_driver
	load_helper
	watchdog_off
	start_collection --pmu=direct --frequency=100
	echo 100 >$HELPER/nmis
	# Now and then one arrives together with one of ours, and the CPU makes them one.
	assert_between "$(<$HELPER/unclaimed)" 80 100
}

# QEMU emulates AMD's virtualization, but not Intel's.
test_kvm_guests_get_their_time_and_counters() {
	local guest=("$WORKLOADS/kvm-guest" 1)

	[[ $PMU == zen* ]] || skip "the emulator has no VMX"
	hide_kernel_symbols
	load_driver
	watchdog_off
	guest_modprobe kvm_amd
	record --pmu=timer --callgraph "${guest[@]}"
	assert_profile 'samples("[guest]") > .events[0].samples / 4'

	start_collection
	assert_grep '"pmu": *"direct"' $MANIFEST
	"$WORKLOADS/kvm-guest" 1000 &
	defer end_job $!
	wait_until grep -q "made way for KVM's guests" $MANIFEST
	control --shutdown
	record "${guest[@]}"
	assert_profile '.trust.pmu == "lease" and samples("[guest]") > 10'
	assert_grep "guests may need counters" $MANIFEST
}

test_hotplug_in_direct_mode() {
	local before

	hide_kernel_symbols
	load_driver
	load_helper
	watchdog_off
	# A CPU comes back with the registers of a reset, so compare with one that has.
	replug_cpu1
	before=$(<$HELPER/registers)
	start_collection --pmu=direct
	bounce_cpu1
	control --shutdown
	assert_equal "$(<$HELPER/registers)" "$before"
	assert_profile '.trust.pmu == "direct" and samples("wild") > 20 and warned("CPU 1 was offline")' cpu:1
}

# It goes no deeper than freezing tasks, because the guest's root would not survive more.
test_suspend_in_direct_mode() {
	local before

	hide_kernel_symbols
	load_driver
	load_helper
	watchdog_off
	before=$(<$HELPER/registers)
	start_collection --pmu=direct
	echo freezer >/sys/power/pm_test
	echo 0 >/sys/module/suspend/parameters/pm_test_delay
	echo freeze >/sys/power/state
	assert_equal "$(<$HELPER/registers_asleep)" "$before"
	taskset -c 0 "$WORKLOADS/split" 1
	control --shutdown
	assert_equal "$(<$HELPER/registers)" "$before"
	assert_profile '.trust.pmu == "direct" and samples("hot") > 10 and warned("CPU 0 went offline or slept")'
}

test_kill_cycles_restore_registers() {
	local before

	hide_kernel_symbols
	load_helper
	watchdog_off
	before=$(<$HELPER/registers)
	hog 1
	kill_cycles 2 --pmu=direct
	assert_equal "$(<$HELPER/registers)" "$before"
}

build_helper 6.12
build_helper 6.1
build_helper newest
if (($#)); then
	pmu_tests 'skylake zen4:6.1' "$@"
else
	# To fit the time, only the watchdog's tests run twice. Name a test to run it on both parts.
	status=0
	pmu_tests skylake lease_beside_the_watchdog foreign_nmis_pass hotplug_in_direct_mode \
		kill_cycles_restore_registers || status=1
	pmu_tests zen4:6.1 watchdog_switched_on_in_direct_mode watchdog_keeps_a_counter \
		suspend_in_direct_mode msr_beside_the_watchdog || status=1
	pmu_tests zen4:newest lease_beside_the_watchdog watchdog_switched_on_in_direct_mode \
		watchdog_keeps_a_counter kvm_guests_get_their_time_and_counters || status=1
	((status == 0))
fi
