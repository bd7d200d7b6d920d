#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# What plain `make` says on a machine that lacks something, or that is not Debian.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

check_needs() { make -s -C "$TOP" BUILD="$PWD/build" "$PWD/build/packages.ok" "$@"; }

test_dpkg_is_not_asked() {
	mkdir bin
	printf '#!/bin/sh\ntouch %s/asked\n' "$PWD" | tee bin/dpkg >bin/dpkg-query
	chmod +x bin/*
	PATH=$PWD/bin:$PATH assert_status 0 check_needs
	[[ -e build/packages.ok && ! -e asked ]] || fail "the check failed, or asked dpkg"
}

test_all_that_is_missing_is_named_at_once() {
	mkdir -p modules include/Zydis
	printf 'Name: libbpf\nDescription: Too old\nVersion: 0.5.0\n' >modules/libbpf.pc
	echo '#error This header cannot be used.' >include/Zydis/Disassembler.h
	PKG_CONFIG_LIBDIR=$PWD/modules assert_status 2 check_needs CLANG=no-such-clang \
		CPPFLAGS="-I$PWD/include"
	assert_grep '^  the program no-such-clang$' err
	assert_grep '^  the header Zydis/Disassembler.h of version 4.0 or later$' err
	assert_grep '^  libbpf 1.0 or later; this machine has 0.5.0$' err
	assert_grep '^  libzstd [0-9.]+ or later, which pkg-config does not find$' err
	assert_grep 'apt-get install clang .*libzydis-dev .*libbpf-dev' err
	assert_no_grep 'libiberty|bpftool' err
	[[ ! -e build/packages.ok ]] || fail "the build would go on"
}

test_a_missing_tool_is_not_blamed_on_the_libraries() {
	assert_status 2 check_needs PKG_CONFIG=no-such-pkg-config CC=no-such-cc
	assert_grep 'apt-get install gcc pkgconf$' err
}

test_debian_control_has_every_need() {
	local package

	# shellcheck disable=SC2016
	make -s -C "$TOP" --eval 'print: ; @echo $(filter-out gcc libc6-dev,$(BUILD_PACKAGES))' \
		print >packages
	assert_grep libbpf-dev packages
	for package in $(<packages); do
		grep -q "^ ${package}[ ,]" "$TOP/debian/control" ||
			fail "$package is not in debian/control; run: make debian/control"
	done
}

run_tests "$@"
