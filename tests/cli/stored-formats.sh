#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# What each release stored must open, whole, in every later one. Never remake these files.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

V1=$TOP/tests/recordings/v1

# Made in a guest: operf --backend=driver -g --trace --compress --values=rbx demo
test_version_1_recording() {
	tar -xf "$V1/recording.tar.xz" --no-same-owner

	opreport --strict -l --json recording >profile.json
	assert_json '.trust | .samples == 82 and .complete and .backend == "driver"' profile.json
	assert_json 'any(.events[0].symbols[]; .symbol == "checksum" and .samples == 5)' profile.json
	opexport --format=folded recording >folded
	assert_grep '^handler;.*;handler;update_table;checksum 5$' folded
	opreport --values --json recording >values.json
	assert_json '.events[0].values[0] | .name == "rbx" and .frequent[0].count == 8' values.json

	likireport --strict --json recording >trace.json
	assert_json '.trust.records == 1192 and .record_types.sched_switch == 189' trace.json
	assert_json 'any(.tasks[]; .comm == "indexer" and .span_ns == 230333588)' trace.json
	assert_json 'any(.files[]; .path == "/tmp/journal" and .writes == 88)' trace.json
}

# Made in a guest: operf --backend=driver --events=none --trace --trace-format=compact, on `traced
# queued 3` and `traced copies`.
test_version_1_compact_trace() {
	tar -xf "$TOP/tests/recordings/compact-1/recording.tar.xz" --no-same-owner

	likireport --strict --json recording >trace.json
	assert_json '.trust.records == 1831 and
		(.record_types | .sched_switch == 311 and .socket_transfer == 16 and .task_exec == 3)' trace.json
	assert_json 'any(.files[]; .path == "/tmp/to.data" and .writes == 2)' trace.json
	likitrace --json --types=socket recording | jq -s . >sockets.json
	assert_json '.[2] | .queue_ns == 35426536 and .local == "127.0.0.1:51151"' sockets.json
}

# Made in a guest: operf -g --trace=light --arguments --probe=libc.so.6:getppid python3 serve.py.
# Native frames depend on this machine's copy of Python, so only the stored names are checked.
test_version_1_named_frames_waits_and_probes() {
	tar -xf "$TOP/tests/recordings/frames-1/recording.tar.xz" --no-same-owner

	opexport --format=folded recording >folded
	assert_grep ';<module>;count;.*;count.<locals>.<genexpr> 9$' folded
	likireport waits probes --json recording >trace.json
	assert_json '.trust | .records == 761 and .complete' trace.json
	assert_json '.waits[0] | .total_ns == 149338175 and (.stack | index("nap"))' trace.json
	assert_json '.probes[0] | .name == "getppid" and .total_ns == 18752202 and .with_stacks == 3' trace.json
	records recording tasks >events
	assert_grep '^arguments .* </usr/bin/python3> <-IS> <serve.py>$' events
}

test_version_1_settings() {
	install -D "$V1/daemonrc" .oprofile/daemonrc
	assert_status 0 opcontrol --status --session-dir=session
	for line in 'Event 0: cpu-clock:2000000:0:1:1' 'Separate options: thread' \
		'Call-graph depth: 8' 'TRACE: default'; do
		assert_grep "^$line$" out
	done
}

test_version_1_event_list() {
	opevents check "$V1/events.xml"
	OPKI_EVENTS_DIR=$V1 ophelp --cpu-type=GenuineIntel-6-5e --encode=MISS_BURSTS --json >event.json
	assert_json '.event == 72 and .umask == 1 and .cmask == 4 and .edge' event.json
}

run_tests "$@"
