#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The releases of each runtime between the oldest and the newest, which tests/heavy has.
# shellcheck source=tests/runtimes.sh
. "$(dirname "$0")/../runtimes.sh"

for release in 3.9 3.10 3.11 3.12 3.13; do
	eval "test_python_$release() {
		use_conda python=$release
		assert_python_release
		assert_agrees_with_py_spy
	}"
done

for release in 20 21 22 23 24; do
	eval "test_java_$release() {
		use_conda openjdk=$release
		assert_java_release
		assert_agrees_with_jfr
	}"
done

test_java_with_other_flags() {
	use_conda openjdk=21
	build_java
	for flag in PreserveFramePointer UseZGC UseSerialGC UseParallelGC; do
		assert_java_named "-XX:+$flag"
	done
	assert_java_named -XX:TieredStopAtLevel=1
	assert_java_named -XX:-TieredCompilation
}

run_tests "$@"
