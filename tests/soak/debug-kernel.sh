#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The driver under lockdep, KASAN, DEBUG_ATOMIC_SLEEP and kCFI: see tests/guest/debug.config.

# shellcheck source=tests/guest/lib.sh
. "$(dirname "$0")/../guest/lib.sh"
# shellcheck source=tests/guest/driver.sh
. "$TOP/tests/guest/driver.sh"

CYCLES=${CYCLES:-200}

# Lockdep switches itself off at its first complaint, and when one of its tables fills.
assert_lockdep_is_on() { assert_grep 'debug_locks: +1' /proc/lockdep_stats; }

test_load_cycles() {
	scratch_disk scsi
	assert_equal "$(driver-cycles "$BUILD/driver/opki.ko" "$CYCLES")" "$CYCLES cycles"
	assert_no_grep '\[opki\]' /proc/vmallocinfo
	assert_lockdep_is_on
}

test_every_type_with_samples_across_hotplug() {
	local disk type

	hide_kernel_symbols
	load_driver
	disk=$(scratch_disk scsi)
	echo mq-deadline >/sys/block/sda/queue/scheduler
	start_collection --trace=all,listen_overflow,tasklet_enqueue --msr --callgraph=32 \
		--frequency=100
	"$WORKLOADS/traced" direct 5 "$disk"
	"$WORKLOADS/traced" overflow 4
	dd if=/dev/zero of="$disk" bs=1k count=64 conv=fsync
	replug_cpu1
	bounce_cpu1
	control --shutdown
	assert_profile 'samples("wild") > 0 and warned("CPU 1 was offline")'
	likireport --session-dir=session --json | jq -r '.record_types | keys[]' >types
	for type in sched_{switch,wakeup,migrate_task} block_rq_{insert,issue,complete} hardclock \
		syscall_{enter,exit} power_{start,end} irq_handler_{entry,exit} \
		softirq_{entry,exit,raise} scsi_dispatch_cmd_{start,done} listen_overflow \
		call_function_{entry,exit} workqueue_{enqueue,execute} cache_{insert,evict} \
		mm_page_{alloc,free}; do
		assert_grep "^$type$" types
	done
	assert_lockdep_is_on
}

GUEST_KERNELS=debug GUEST_TIMEOUT=7000 GUEST_MEMORY=2048 GUEST_EXPORT=CYCLES
# By the host's clock this kernel would do little but serve its timer. So its clock counts
# instructions, at one a nanosecond.
GUEST_OPTIONS='-icount shift=0' GUEST_APPEND=tsc_early_khz=1000000

hazards=0
[[ -z $IN_GUEST || $1 ]] || bash "$TOP/tests/kernels/hazards.sh" || hazards=1
(guest_tests "$@")
own=$?
((own == 0 && hazards == 0))
