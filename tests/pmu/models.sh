# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The tests that every simulated part gets, in one boot. The margins allow for a host that takes
# the CPU away while the guest's clock, and so its counters, run on.

# shellcheck source=tests/pmu/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"
# shellcheck source=tests/guest/driver.sh
. "$TOP/tests/guest/driver.sh"

# Only one CPU is busy here, so the counters lose little by sharing a thread.
GUEST_THREADS=single

# CPU 1 is the second hyper-thread of a Pentium 4, and the small core of a hybrid.
WORKLOAD=(taskset -c 1 "$WORKLOADS/split" 1)

# Linux's own drivers are the outside check on the simulator.
test_perf_counts() {
	local stat=(taskset -c 0 perf stat -x ' ' -o counts -C 1 -e '{cycles:u,instructions:u}')
	local cycles instructions rate=1.5

	if [[ $PMU == alderlake ]]; then
		stat[-1]='{cpu_atom/cycles/u,cpu_atom/instructions/u}' rate=0.5
	fi
	watchdog_off
	# Linux loads a Pentium 4's counter with the period that it had the time before.
	[[ $PMU != p4* ]] || "${stat[@]}" true
	"${stat[@]}" "${WORKLOAD[@]}"

	read -r cycles instructions < <(awk '/^[0-9]/ { printf "%s ", $1 } END { print "" }' counts)
	assert_between "$cycles" 2e8 2e10 cycles
	assert_between "$(awk "BEGIN { print $instructions / $cycles / $rate }")" 0.9 1.1 \
		"instructions a cycle, over the simulator's rate"
	if [[ $PMU == p4 ]]; then
		assert_status 0 ocount --events=cycles true
		assert_grep 'hardware counts may be wrong' err
	fi
}

# Those of CPU 1 that direct mode writes.
print_controls() {
	local msr msrs

	case $PMU in
	ppro | pentium-m | yonah) msrs=(0x186 0x187) ;;
	p4*) msrs=(0x360 0x362 0x370 0x371 0x3a2 0x3a3 0x3b8 0x3b9) ;;
	athlon | barcelona) msrs=(0xc0010000 0xc0010001) ;;
	bulldozer | zen) msrs=(0xc0010200 0xc0010202) ;;
	zen4) msrs=(0xc0010200 0xc0010202 0xc0000301) ;;
	*) msrs=(0x186 0x38d 0x38f) ;;
	esac
	for msr in "${msrs[@]}"; do
		dd if=/dev/cpu/1/msr bs=8 count=1 skip=$((msr)) iflag=skip_bytes status=none
	done | od -An -v -tx8
}

test_direct_mode_finds_the_hot_function() {
	local before

	[[ $PMU != alderlake ]] || skip "a hybrid CPU is always leased"
	load_driver
	hide_kernel_symbols
	guest_modprobe msr
	watchdog_off
	before=$(print_controls)
	record --pmu=direct \
		--events=cycles:4000000:0:0:1,instructions:9000000:0:0:1 "${WORKLOAD[@]}"
	assert_equal "$(print_controls)" "$before" "the registers"
	assert_profile '.trust.pmu == "direct" and .trust.lost == 0 and
		[.events[].symbols | max_by(.samples).symbol] == ["hot", "hot"] and
		(.events[1].event_count / .events[0].event_count | . > 1.2 and . < 1.9)'
}

# Here Linux drives the registers, with the encoding that the model gives it.
test_lease_mode_finds_the_hot_function() {
	load_driver
	hide_kernel_symbols
	record --pmu=lease --events=instructions:6000000:0:0:1 "${WORKLOAD[@]}"
	assert_profile '.trust.pmu == "lease" and hot_first'
}
