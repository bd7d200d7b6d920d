#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# --probe, likireport probes and requests --span.
# shellcheck source=tests/symbols.sh
. "$(dirname "$0")/../symbols.sh"
# shellcheck source=tests/recorder.sh
. "$TOP/tests/recorder.sh"

# A copy, so that no other test runs the file that is probed.
need_probes() {
	need_trace
	[[ -d /sys/bus/event_source/devices/uprobe ]] || skip "this kernel has no uprobes"
	cp "$WORKLOADS/probed" 'my program'
}

probes() { likireport probes --json "$@" >probes.json; }

definitions() {
	unshare --mount sh -c 'mount -t tracefs none /sys/kernel/tracing 2>/dev/null
		cat /sys/kernel/tracing/uprobe_events'
}

test_calls_in_threads_and_children() {
	need_probes
	operf -g --probe='my program:handle' --probe='my program:compact' './my program' calls 100 >longest
	probes
	assert_json '[.probes[] | [.name, .count, .unfinished]] == [["handle", 300, 0], ["compact", 6, 0]]' \
		probes.json
	assert_json ".probes[0] | .p50_ns > 2e5 and .p50_ns < 2e7 and .p99_ns > 2.7e7 and
		.max_ns > 0.9 * $(<longest)" probes.json
	assert_json '[.probes[0].stacks[] | select(.stack[1] == "rare")] |
		(map(.count) | add == 6) and all(.total_ns >= .count * 3e7)' probes.json
	# The return probe on handle() must not cut the stacks that pass through it.
	assert_json 'all(.probes[1].stacks[].stack; .[:4] == ["compact", "handle", "rare", "serve"])' \
		probes.json
	opexport --format=folded --time=wall >folded
	assert_grep ';main;.*serve;rare;handle;compact' folded
	assert_grep ';main;.*serve;usual;handle;usleep' folded
	assert_no_grep 'truncated.;handle;compact' folded

	likireport requests --span=handle --json >requests.json
	assert_json '.requests | length == 1 and (.[0] | .endpoint == "span handle" and .count == 300 and
		any(.causes[:2][]; .stack | index("compact")))' requests.json
	probes --tid="$(jq '.requests[0].slowest[0].tid' requests.json)"
	assert_json '.probes[0].count == 100' probes.json
	assert_error "'serve', which was not probed; choose among handle, compact" likireport --span=serve
	assert_status 0 likireport probes
	assert_grep '^ +handle +300 ' out
}

test_recursion_and_long_jumps() {
	need_probes
	operf --probe='my program:descend' './my program' jumps 100
	probes
	assert_json '.probes[0] | .count == 300 and .unfinished == 150' probes.json
	likireport --span=descend --json >requests.json
	assert_json '.requests[0].count == 50' requests.json
}

test_other_processes_are_left_alone() {
	need_probes
	spawn './my program' flood 100000000000
	operf --probe='my program:descend' sh -c "'./my program' flood 7; cp /proc/$PID/maps theirs"
	probes
	assert_json '.probes[0].count == 7' probes.json
	assert_no_grep uprobes theirs
}

test_lost_hits_are_counted_and_make_no_long_call() {
	need_probes
	spawn './my program' flood 100000000000
	start_daemon --pid=$PID --probe='my program:descend' --buffer-size=64K
	kill -STOP "$DAEMON"
	sleep 0.3
	kill -CONT "$DAEMON"
	control --shutdown
	probes 2>err
	assert_grep 'entries and returns of probes were lost' err
	assert_json '.trust.lost > 0 and .probes[0].count > 100 and .probes[0].max_ns < 2.5e8' probes.json
}

test_a_killed_daemon_leaves_nothing_for_long() {
	need_probes
	spawn sleep 100
	start_daemon --pid=$PID --probe='my program:handle'
	definitions >defined
	assert_grep "_$DAEMON/r0 " defined
	kill -9 "$DAEMON"
	wait_until test ! -e "/proc/$DAEMON"
	operf --probe='my program:handle' true
	definitions >defined
	assert_no_grep "_$DAEMON/" defined
}

# Python counts its own collections. Its markers are off until a semaphore is raised.
test_markers_of_python() {
	need_probes
	readelf -n /usr/bin/python3 | grep -c gc__start >/dev/null || skip "Python has no markers"
	operf --probe=usdt:/usr/bin/python3:python:gc__start,usdt:/usr/bin/python3:python:gc__done \
		/usr/bin/python3 -IS -c 'import gc, os
kept = [[] for _ in range(50000)]
print(sum(one["collections"] for one in gc.get_stats()), flush=True)
os._exit(0)' >theirs
	probes
	assert_json "[.probes[] | [.name, .count]] ==
		[[\"python:gc__start\", $(<theirs)], [\"python:gc__done\", $(<theirs)]]" probes.json
	likireport requests --span=gc__start,gc__done --json >requests.json
	assert_json ".requests[0] | .count == $(<theirs) and .p50_ns > 0" requests.json
	assert_error 'takes no time' likireport --span=gc__start
}

test_cplusplus_by_its_plain_name() {
	need_probes
	echo '#include <string>
namespace shop { [[gnu::noipa]] int sell(int n) { return std::to_string(n).append(n, 0).append(n, 1)[0]; }
[[gnu::noipa]] int sell(char) { return 0; } }
int main() { shop::sell(1); shop::sell(2); return shop::sell(char()); }' | g++ -O1 -xc++ -o shop -
	operf --probe=shop:shop::sell ./shop 2>err
	assert_grep 'an exception that passes through shop::sell' err
	probes
	assert_json '.probes[0] | .name == "shop::sell" and .count == 3' probes.json
}

test_refusals() {
	need_probes
	assert_error 'write FILE:FUNCTION' operf --probe=handle true
	assert_error 'cannot probe absent' operf --probe=absent:handle true
	assert_error 'has no function handel' operf --probe='my program:handel' true
	assert_error 'nothing calls _start' operf --probe='my program:_start' true
	assert_error 'has no USDT markers' operf --probe='usdt:my program:a:b' true
	assert_error 'only chooses among functions' operf --probe=libc.so.6:strlen true
	assert_error 'not an ELF file' operf --probe=/etc/passwd:main true
	need_command go
	go_build app -ldflags='-s -w'
	assert_error 'Go program, which a return probe would crash' operf --probe=app:main.hot ./app 1
}

run_tests "$@"
