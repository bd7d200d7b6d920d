#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Plain `make` with the compilers and libraries of later Debian releases, unpacked into the cache.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

builds_without_warnings() {
	local build=$BUILD/distributions/$1 packages root list

	# shellcheck disable=SC2016
	read -ra packages < <(make -s -C "$TOP" --eval 'print: ; @echo $(BUILD_PACKAGES)' print)
	root=$("$TOP/tests/guest/root" "$1" make "${packages[@]}")
	"$TOP/tests/guest/enter" "$root" make -s -k -C "$TOP" BUILD="$build" CFLAGS='-O2 -Werror' \
		>log 2>&1 || fail "$(grep -vE '^  [A-Z]+ +[^ ]+$' log)"
	assert_no_grep 'warning|WARNING' log

	# libxml2 changes how it decodes text, and what is left when its parser is stopped.
	sed 's/UTF-8/UTF-16/; 1i\ ' "$TOP/tests/fuzz/event-list/small.xml" >wrong-declaration.xml
	iconv -f UTF-8 -t UTF-16 "$TOP/tests/fuzz/event-list/small.xml" >utf16.xml
	iconv -f UTF-8 -t UTF-16BE "$TOP/tests/fuzz/event-list/small.xml" >utf16be-without-mark.xml
	iconv -f UTF-8 -t ISO-8859-1 "$TOP/tests/fuzz/event-list/small.xml" >latin1.xml
	for list in *.xml; do
		"$TOP/tests/guest/enter" "$root" "$build/bin/ophelp" -c "$list" --json >events.json
		assert_grep "café's" events.json
	done
	head -n 8 latin1.xml >cut.xml
	assert_error 'cut.xml:[89]: ' "$TOP/tests/guest/enter" "$root" "$build/bin/opevents" check cut.xml
}

test_trixie() { builds_without_warnings trixie; }

test_sid() { builds_without_warnings sid; }

run_tests "$@"
