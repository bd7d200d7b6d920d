#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The oldest and the newest release of each runtime, and each against a profiler of its own.
# shellcheck source=tests/runtimes.sh
. "$(dirname "$0")/../runtimes.sh"

# Both watch one run. Go's profiler takes only 100 samples a second, so the run has to be long.
assert_agrees_with_go() {
	need_root
	go_build app -ldflags='-s -w'
	operf -g -e cpu-clock:1000000 ./app 1200 go.prof 2>operf.err
	GOCACHE=$OPKI_CACHE/go go tool pprof -top -cum -nodefraction=0 go.prof >theirs 2>pprof.err
	# Go's profiler sees neither the runtime's monitor thread nor its own signal handler.
	opexport --format=folded | grep -v 'runtime[.]\(sysmon\|sigtramp\|sigreturn\)' >folded
	for function in main.outer main.hot main.mix main.shuffle sort.Ints; do
		theirs=$(awk -v name="$function" '$6 == name { print $5 + 0 }' theirs)
		ours=$(awk -v name="$function" '{ all += $NF }
			index($0, ";" name ";") || index($0, ";" name " ") { part += $NF }
			END { print 100 * part / all }' folded)
		echo "$function: $ours % against Go's $theirs %"
		assert_between "$(awk "BEGIN { print $ours - $theirs }")" -3 3 "the difference"
	done
}

test_go_agrees_with_its_own_profiler() {
	need_command go
	assert_agrees_with_go
}

test_go_position_independent_and_with_c() {
	need_command go
	assert_go_named -buildmode=pie -ldflags='-s -w'
	assert_go_named -buildmode=pie -ldflags='-s -w -linkmode=external'
}

test_the_newest_go() {
	use_conda go-nocgo=1.26
	assert_go_named
	assert_go_named -ldflags='-s -w'
	assert_agrees_with_go
}

test_the_oldest_python() {
	use_conda python=3.8
	assert_python_release
}

test_the_newest_python() {
	use_conda python=3.14
	assert_python_release
}

test_python_agrees_with_py_spy() {
	use_debian python3
	assert_agrees_with_py_spy
}

test_python_trampolines() {
	use_conda python=3.14
	for option in perf perf_jit; do
		# shellcheck disable=SC2016
		record -g sh -c 'echo $$; exec python3 -X "$0" "$1"' "$option" "$SOURCES/spin.py"
		rm -f "/tmp/perf-$(cat recorded).map" "/tmp/jit-$(cat recorded).dump"
		assert_stacks '^python3;_start;.*;py::<module>:.*;py::outer:.*;py::hot:' 85
	done
}

test_the_oldest_java() {
	use_debian javac
	assert_java_release
	assert_agrees_with_jfr
}

test_the_newest_java() {
	use_conda openjdk=25
	assert_java_release
	assert_agrees_with_jfr
}

test_java_in_a_container() {
	use_debian javac
	build_java
	record -g unshare --pid --fork --mount-proc java demo.Chain spin 1
	assert_stacks ';demo.Chain.main;demo.Chain.outer;' 50
}

run_tests "$@"
