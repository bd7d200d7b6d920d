#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

test_as_root_it_shows_time_on_and_off_the_cpu() {
	need_root
	assert_status 0 bash "$TOP/tests/demo/run.sh" "$BUILD" demo
	for name in checksum indexer handler journal; do
		assert_grep "$name" out
	done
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
