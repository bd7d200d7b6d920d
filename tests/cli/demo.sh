#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

test_as_root_it_names_the_code_at_fault_on_one_screen() {
	local urgent=(chrt -r 1)

	need_root
	# Other work on this machine would be the true cause.
	"${urgent[@]}" true || urgent=(nice -n -20)
	assert_status 0 "${urgent[@]}" bash "$TOP/tests/demo/run.sh" "$BUILD" demo
	for name in checksum p99 'janitor .* in compact_index'; do
		assert_grep "$name" out
	done
	assert_between "$(wc -l <out)" 10 70 lines
	assert_grep '"traced":true' demo/report.html
}

test_without_privilege_it_says_what_root_would_add() {
	need_root
	# The checkout may be closed to other users.
	mkdir -p build/tests/workloads home
	cp -R "$BUILD"/{bin,libexec,share} build
	cp "$WORKLOADS/demo" build/tests/workloads
	cp "$TOP/tests/demo/run.sh" .
	chmod -R a+rX .
	chown nobody home
	assert_status 0 setpriv --reuid=nobody --regid=nogroup --clear-groups \
		env HOME="$PWD/home" bash run.sh build home/demo
	assert_grep '^As root \(sudo make demo\)' out
	assert_grep 'checksum|may not record at all' out
}

run_tests "$@"
