#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Kernels for which the module must not build.

# shellcheck source=tests/guest/lib.sh
. "$(dirname "$0")/../guest/lib.sh"

test_an_older_kernel_is_refused_in_one_line() {
	local version=old/include/generated/uapi/linux/version.h

	mkdir -p ${version%/*}
	touch old/Makefile
	echo "#define LINUX_VERSION_CODE $((5 << 16 | 9 << 8 | 16))" >$version
	assert_status 2 make -s -f "$TOP/driver/Makefile" KDIR=old MODULE_DIR=module
	assert_grep 'needs Linux 5.10 or later.* those of 5.9\. ' err
	assert_equal "$(wc -l <err)" 1 'lines of error'
}

# The change is one that no compiler would warn of, and that control-flow integrity traps.
test_a_changed_prototype_fails_the_build() {
	local kernel header=include/trace/events/sched.h

	kernel=$("$TOP/tests/guest/kernel" newest)
	cp -a "$(guest_module "$kernel")" module
	mkdir -p ${header%/*}
	sed 's/struct task_struct \*p, int dest_cpu/struct task_struct *p, unsigned int dest_cpu/' \
		"$kernel"/usr/src/*-common*/$header >$header
	assert_status 2 "$kernel/make" -s -C "$kernel/build" M="$PWD/module" OPKI_TOP="$TOP" \
		NOSTDINC_FLAGS="-nostdinc -I$PWD/include" driver/trace_probes.o
	assert_grep 'sched_migrate_task has a prototype that opki does not know' err
	assert_equal "$(grep -c 'error:' err)" 1 errors
}

run_tests "$@"
