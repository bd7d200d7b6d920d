#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck source=tests/guest/lib.sh
. "$(dirname "$0")/../guest/lib.sh"

test_the_driver_gives_whole_stacks() {
	load_driver
	hide_kernel_symbols
	operf --backend=driver -g -e cpu-clock:4000000:0:0:1 "$WORKLOADS/shapes" sort 1.5 2>err ||
		fail "$(cat err)"
	opreport -c --no-inline --json >out
	# Under emulation the loader takes a while, so the measure is what ran below qsort's caller.
	assert_json '.trust.backend == "driver" and (.events[0].symbols | INDEX(.symbol) |
		.by_value.samples > 10 and .sort.inclusive_samples > .by_value.samples and
		.main.inclusive_samples >= .sort.inclusive_samples) and
		.truncated <= 0.05 * .trust.samples' out
}

test_kernel_modules_have_names() {
	mount_scratch_disk virtio disk
	operf -e cpu-clock:2000000 dd if=/dev/zero of=disk/file bs=64 count=20000 2>err || fail "$(cat err)"
	opreport -l --json ext4 >out
	assert_json '.trust.samples > 5 and .trust.unresolved < .trust.samples / 5 and
		any(.events[0].symbols[]; .image == "[ext4]" and (.symbol | startswith("ext4_")))' out
}

GUEST_KERNELS=${GUEST_KERNELS:-6.12} guest_tests "$@"
