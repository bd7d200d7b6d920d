#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Installs from a clone, by `make install` and by package, and then deletes the clone.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

records_and_reports() {
	local bin=$1/bin

	rm -rf oprofile_data
	"$bin/operf" --callgraph --trace ./split 0.3
	"$bin/opexport" --format=folded >folded
	assert_grep '^split;_start;.*;main;hot' folded
	"$bin/likireport" --json >trace.json
	assert_json '.trust.complete and any(.tasks[]; .comm == "split")' trace.json
	"$bin/ophelp" --cpu-type=GenuineIntel-6-55 --encode=L1D.REPLACEMENT --json >event.json
	assert_json '.event == 81' event.json
}

builds_against_the_libraries() {
	local flags

	printf '%s\n' '#include <ibs.h>' '#include <liki.h>' \
		'int main(void) { ibs_finalize(); liki_end_merge(); return 0; }' >user.c
	read -ra flags < <(PKG_CONFIG_PATH=$1/lib/pkgconfig pkg-config --cflags --libs libliki libibs)
	cc -o user user.c "${flags[@]}"
	LD_LIBRARY_PATH=$1/lib ./user
}

test_installed_tools_work_without_the_checkout() {
	need_root
	git -C "$TOP" rev-parse HEAD >/dev/null || skip "this is not a git checkout"
	git clone -q "file://$TOP" clone
	cp "$WORKLOADS/split" .

	# Unoptimised, as this builds everything twice.
	make -s -C clone install PREFIX="$PWD/prefix" CFLAGS=-O0 >/dev/null
	make -s -C clone install PREFIX=/usr DESTDIR="$PWD/staged" >/dev/null
	for tool in prefix/bin/*; do
		[[ -s staged/usr/share/man/man1/${tool##*/}.1 ]] || fail "$tool has no manual page"
	done
	make -s -C clone uninstall PREFIX=/usr DESTDIR="$PWD/staged" >/dev/null
	assert_equal "$(find staged ! -type d)" "" "files left by uninstall"
	DEB_BUILD_OPTIONS="noopt noautodbgsym parallel=$(nproc)" make -s -C clone deb >deb.log 2>&1 ||
		fail "$(tail -n 40 deb.log)"
	for package in clone/build/deb/*.deb; do
		dpkg-deb -x "$package" unpacked
	done
	rm -rf clone

	for prefix in "$PWD/prefix" "$PWD/unpacked/usr"; do
		records_and_reports "$prefix"
		builds_against_the_libraries "$prefix"
	done
	assert_grep '^ExecStart=/usr/bin/opkid --start --prefer-daemonrc ' unpacked/lib/systemd/system/opki.service

	# The packaged sources are enough to build the driver, by the command that DKMS runs.
	kernel_source_dir=$("$TOP/tests/guest/kernel" 6.12)/build
	cd unpacked/usr/src/opki-*
	# shellcheck source=/dev/null
	. ./dkms.conf
	[[ ${MAKE[0]} == *"$kernel_source_dir" ]] || fail "dkms.conf does not name the kernel"
	${MAKE[0]} -j"$(nproc)" >/dev/null
	[[ -s ${BUILT_MODULE_LOCATION[0]}/${BUILT_MODULE_NAME[0]}.ko ]] || fail "no module was built"
}

run_tests "$@"
