# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Sourced after lib.sh by the tests of the light trace, on the host and in a guest.

# record_light BACKEND: leaves a list of the records of a known workload in light.json.
record_light() {
	local traced=$WORKLOADS/traced

	rm -rf light && mkdir light
	operf --session-dir=light --backend="$1" --events=none --trace=light sh -c \
		"$traced queued 3; $traced queued 3 light.sock; $traced tcp 50; $traced thread-exec" 2>err
	assert_grep 'also in untraced tasks' err
	likitrace --json --no-stacks light | jq -s . >light.json
}

# shellcheck disable=SC2016
assert_light_trace() {
	assert_json 'all(.[]; .type | test("syscall|irq|hardclock") | not)' light.json
	# A request's wait runs from its first byte, which for the first comes before the accept.
	assert_json 'def server($local): map(select(.type == "socket_transfer" and .comm == "traced" and
			.side == "server" and (.local | test($local))));
		all(server("^127"), server("light.sock");
			(map(select(.op == "send") | .bytes) == [7, 7, 7]) and
			(map(select(.op == "receive") | .bytes) | add == 15) and
			(map(select(.queue_ns >= 19e6)) | length == 3) and
			(map(.inode) | unique | length == 1))' light.json
	assert_json 'map(select(.side == "client" and .op == "receive" and .bytes == 7)) | length == 6' \
		light.json
	assert_json 'map(select(.type == "socket_transfer" and .comm == "server" and .bytes == 1)) |
		length == 100' light.json
	assert_json 'any(.[]; .type == "sleep_call" and .name == "read" and .args.count == 1)' light.json
	assert_json 'any(.[]; .source == "timer") and any(.[]; .source == "network")' light.json
	assert_json 'any(.[]; .type == "task_exec" and .old_tid != .tid and .tid == .pid)' light.json
}
