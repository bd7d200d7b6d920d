#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# libibs as a library. It samples whole CPUs, so tests/pmu/test-ibs.sh runs it in a guest.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

export PKG_CONFIG_PATH=$BUILD/lib/pkgconfig LD_LIBRARY_PATH=$BUILD/lib

test_it_exports_only_its_functions_and_cannot_exit() {
	nm -D --defined-only "$BUILD/lib/libibs.so" | awk '$2 == "T" { print $3 }' | xargs >symbols
	assert_equal "$(sed 's/@@LIBIBS_1//g' symbols)" "$(printf 'ibs_%s\n' disable_all disable_cpu \
		enable_all enable_cpu finalize initialize sample set_option | xargs)"
	nm -D --undefined-only "$BUILD/lib/libibs.so" >needed
	assert_no_grep ' (exit|abort|g_[a-z_]*)(@|$)' needed
}

test_the_example_builds_with_pkg_config() {
	local flags

	[[ -z ${SANITIZED-} ]] || skip "a plain program cannot load a sanitized library"
	read -ra flags < <(pkg-config --cflags --libs libibs)
	cc -std=c99 -pedantic -Wall -Wextra -Werror -o example "$TOP/lib/ibs/example.c" "${flags[@]}"
	echo '#include <ibs.h>
		int main() { return ibs_enable_all() != -1; }' >program.cc
	c++ -pedantic -Wall -Werror -o program program.cc "${flags[@]}"
	./program
	[[ ! -e /sys/bus/event_source/devices/ibs_op ]] || return 0
	assert_error '^cannot start IBS: No such device$' ./example
}

run_tests "$@"
