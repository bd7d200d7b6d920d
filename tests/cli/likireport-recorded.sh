#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# likireport on real runs. Other work may crowd this machine, so findings about its CPUs are tested
# in a guest.
# shellcheck disable=SC2016 # jq has variables of its own
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

BALANCED='all(.tasks[]; .span_ns == .run_ns + .runq_ns + .sleep_ns + .unknown_ns)'

# record MODE SECONDS [FILE]: leaves the report in report.json.
record() {
	need_root
	operf --session-dir=session --trace "$WORKLOADS/trouble" "$@" 2>err || fail "$(cat err)"
	likireport --session-dir=session --json --strict >report.json
	assert_json "$BALANCED" report.json
}

finds() { assert_json "any(.findings[]; .kind == \"$1\")" report.json; }
does_not_find() { assert_json "all(.findings[]; .kind != \"$1\")" report.json; }

# Sets $sleeper to a process that sleeps in short turns until the test ends.
start_sleeper() {
	"$WORKLOADS/trouble" convoy 100 &
	sleeper=$!
	defer kill "$sleeper"
}

test_spinning_and_sleeping_add_up() {
	record spin-then-sleep 0.2
	assert_json '.tasks | length == 1' report.json
	assert_json '.tasks[0] | .comm == "trouble" and .dead and
		.run_ns + .runq_ns > 0.15e9 and .sleep_ns > 0.3e9 and
		(.syscalls[] | select(.name == "clock_nanosleep").sleep_ns) > 0.3e9' report.json
}

test_calls_that_were_not_traced_have_no_count() {
	record look-up 0.1 .
	assert_json '[.tasks[], .containers[] | .calls > 0] | unique == [true]' report.json
	operf --trace=sched "$WORKLOADS/trouble" look-up 0.1 .
	likireport --json >report.json
	assert_json '[.tasks[], .containers[] | .calls] | unique == [null]' report.json
}

test_a_convoy_is_found_and_explained() {
	local command

	record convoy 0.5
	finds lock
	command=$(jq -r '.findings[] | select(.kind == "lock").command' report.json)
	$command --json >why.json
	assert_json '.tid as $tid | any(.chain[]; .hop == 0 and .cause == "task" and
		any(.stack[]; test("futex"))) and
		any(.chain[]; .hop == 1 and .tid != $tid and any(.stack[]; test("nanosleep")))' why.json
}

test_an_idle_pool_is_no_convoy() {
	record pool 0.3
	assert_json '.futexes[0].total_ns > 0.1e9' report.json
	does_not_find lock
}

test_failing_calls_are_found() {
	record look-up 0.1 missing
	finds errors
	record look-up 0.1 .
	does_not_find errors
}

test_resolving_paths_is_no_failure() {
	need_root
	operf --trace realpath /usr/bin{,,,,,,,,,}{,,,,,,,,,}{,,,,} >/dev/null
	likireport --json >report.json
	assert_json 'any(.tasks[].syscalls[]; .name == "readlink" and .errors >= 1000)' report.json
	does_not_find errors
}

test_the_time_between_two_runs_is_unknown() {
	local run

	need_root
	start_sleeper
	defer opcontrol --session-dir="$PWD/session" --shutdown
	for run in 1 2; do
		opcontrol --session-dir="$PWD/session" --start --trace --pid="$sleeper" >"log.$run" 2>&1
		sleep 0.1
		opcontrol --session-dir="$PWD/session" --stop >"log.$run" 2>&1
	done
	likireport --session-dir=session --json >report.json
	assert_json "$BALANCED" report.json
	assert_json "$(jq '.runs[1].start_ns - .runs[0].end_ns' session/samples/current/manifest.json) as
		\$pause | .tasks[] | select(.tid == $sleeper) |
		.unknown_ns >= \$pause and .span_ns - .unknown_ns > 0.1e9" report.json
}

test_one_thread_is_reported_without_its_siblings() {
	need_root
	start_sleeper
	wait_until grep -q "^Threads:.3" "/proc/$sleeper/status"
	operf --session-dir=session --trace --tid="$sleeper" --duration=200ms 2>err
	likireport --session-dir=session --json >report.json
	assert_json "[.tasks[].tid] == [$sleeper]" report.json
}

test_live_reports_each_interval() {
	need_root
	start_sleeper
	likireport --live --pid="$sleeper" --interval=100ms --duration=500ms --json |
		jq -s . >reports.json
	assert_json "length >= 2 and all(.[]; $BALANCED)" reports.json
	assert_json "all(.[]; .trace.span_ns as \$span |
		all(.tasks[]; .pid == $sleeper and .span_ns <= \$span))" reports.json
	assert_json '[.[].trace.start_ns][1:] == [.[].trace.end_ns][:-1] and
		([.[].futexes[].waits] | add) > 0' reports.json
}

test_live_ends_on_a_signal() {
	local viewer

	need_root
	start_sleeper
	likireport --live --pid="$sleeper" --interval=50ms tasks >out &
	viewer=$!
	defer kill "$viewer"
	wait_until grep -q trouble out
	kill -TERM "$viewer"
	wait "$viewer"
	assert_error 'add --live' likireport --interval=1s
	assert_error 'reads no recording' likireport --live --pid="$sleeper" .
}

run_tests "$@"
