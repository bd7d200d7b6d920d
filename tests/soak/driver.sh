#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Load, start, kill the daemon and unload, 200 times under load, owning the simulated PMU.

# shellcheck source=tests/pmu/lib.sh
. "$(dirname "$0")/../pmu/lib.sh"
# shellcheck source=tests/guest/driver.sh
. "$TOP/tests/guest/driver.sh"

CYCLES=${CYCLES:-200}
WARM_UP=$((CYCLES / 10))

kernel_kilobytes() {
	echo 3 >/proc/sys/vm/drop_caches
	awk '/^(SUnreclaim|VmallocUsed|Percpu):/ { sum += $2 } END { print sum }' /proc/meminfo
}

test_kill_cycles() {
	local registers memory options=(--pmu=direct --trace --msr --frequency=200)
	options+=(--callgraph=16 --unwind=fp)

	hide_kernel_symbols
	load_helper
	watchdog_off
	registers=$(<$HELPER/registers)
	hog 1
	kill_cycles $WARM_UP "${options[@]}"
	memory=$(kernel_kilobytes)
	kill_cycles $((CYCLES - WARM_UP)) "${options[@]}"
	assert_equal "$(<$HELPER/registers)" "$registers"
	assert_between $(($(kernel_kilobytes) - memory)) -100000 1000 "the kernel's growth in KB"
}

build_helper 6.12
# So many switches of tracepoints are sure to meet the stale int3 of an emulator with two threads.
GUEST_THREADS=single GUEST_TIMEOUT=7000 GUEST_EXPORT=CYCLES pmu_tests skylake "$@"
