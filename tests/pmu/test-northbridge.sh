#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Before family 15h, a northbridge event counts for the whole node on whichever core asks for it.

# shellcheck source=tests/pmu/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/guest/driver.sh
. "$TOP/tests/guest/driver.sh"

GUEST_THREADS=single

test_only_the_first_core_leases_it() {
	hide_kernel_symbols
	load_driver
	record --pmu=lease --event=re0:500000,cycles:4000000 \
		sh -c "taskset -c 0 $WORKLOADS/split 0.3; taskset -c 1 $WORKLOADS/split 0.3"
	records session samples | grep -o ' event=[0-9]* cpu=[01]' | sort -u >seen
	assert_equal "$(xargs <seen)" 'event=0 cpu=0 event=1 cpu=0 event=1 cpu=1'
}

pmu_tests barcelona "$@"
