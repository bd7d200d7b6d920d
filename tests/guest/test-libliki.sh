#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# libliki and likitop on the driver, and system-wide, which the host's tests may not be.

# shellcheck source=tests/guest/lib.sh
. "$(dirname "$0")/lib.sh"

GUEST_KERNELS=6.12

test_streams_and_filters_on_the_driver() {
	load_driver
	hide_kernel_symbols
	export LIKI_BACKEND=driver
	liki-user filters
	liki-user global
}

test_cpu_and_device_filters_on_bpf() {
	hide_kernel_symbols
	LIKI_BACKEND=builtin liki-user global
}

test_likitop_sees_the_whole_machine() {
	load_driver
	hide_kernel_symbols
	"$WORKLOADS/traced" getppid 1000000000 &
	defer kill $!
	assert_status 0 likitop -n 1 --trace=sched,hardclock
	assert_grep 'back end driver' out
	assert_grep ' traced$' <(grep -A1 TID out)
}

guest_tests "$@"
