#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# libliki.so, through the checks in tests/liki/user.c.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

# The library prints nothing, so neither does a check that passes.
passes() {
	assert_status 0 liki-user "$@"
	assert_equal "$(cat out err)" "" "output of $1"
}

test_live_stream_holds_exactly_the_workload() { need_root && passes live; }

test_filters_and_ignored_calls() { need_root && passes filters; }

test_samples_end_on_time() { need_root && passes samples; }

test_backtrace_throttling() { need_root && passes throttling; }

test_merged_rings_hold_exactly_the_workload() { need_root && passes rings; }

test_return_conventions() {
	passes before_init
	need_root
	passes returns
}

test_a_refusal_is_silent_unless_asked_for() {
	LIKI_BACKEND=other passes refused
	LIKI_BACKEND=other LIKI_VERBOSE=1 assert_status 0 liki-user refused
	assert_grep '^libliki: .*LIKI_BACKEND' err
}

test_dumped_rings_are_a_whole_trace() {
	need_root
	passes dump
	assert_status 0 likitrace --strict --types=syscall_exit .
	assert_equal "$(grep -c 'getpgid ret=-3 error=ESRCH' out)" 7500
}

test_merge_and_count_linuxki_files() {
	local data

	need_reference_data
	data=$(reference_data traces/alltraces)
	liki-user merge "$data"/ki.bin.00?.* >merged
	assert_equal "$(liki-user count merged)" "0 4 12576 -1"
	cp "$data/ki.bin.0101_0000" theirs
	cmp <(likitrace --strict merged) <(likitrace theirs)
	cmp -i 786432 merged theirs
	assert_equal "$(liki-user count "$(reference_data traces/busy)/ki.bin.000.0101_0000")" \
		"0 205 687686 3395"

	head -c 300000 "$data/ki.bin.000.0101_0000" >short
	assert_grep '^-1 ' <(liki-user count short)
	assert_status 3 liki-user merge short "$data/ki.bin.001.0101_0000"
}

test_exports_the_header_and_nothing_else() {
	nm -D --defined-only "$BUILD/lib/libliki.so" | sed -n 's/.* [TDBR] \([^@]*\).*/\1/p' | sort >got
	grep -oE '\bliki_[a-z0-9_]+\(' "$TOP/include/liki.h" | tr -d '(' | sort -u | diff got -
	readelf -d "$BUILD/lib/libliki.so" >dynamic
	assert_grep 'SONAME.*libliki.so.1' dynamic
	assert_no_grep glib dynamic
}

test_example() {
	local flags

	[[ -z ${SANITIZED:-} ]] || skip "the example is built without the sanitizers' run time"
	read -ra flags < <(PKG_CONFIG_PATH=$BUILD/lib/pkgconfig pkg-config --cflags --libs libliki)
	cc -Wall -Wextra -Wpedantic -Werror -o syscount "$TOP/lib/liki/example.c" "${flags[@]}"
	need_root
	LD_LIBRARY_PATH=$BUILD/lib assert_status 0 \
		./syscount sh -c "'$WORKLOADS/traced' getppid 5000; :"
	# The shell may ask for its own parent.
	assert_grep '^call 110: 500[01]$' out
}

run_tests "$@"
