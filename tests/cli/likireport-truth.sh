#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# likireport's figures on real runs, against the kernel's own counts and the programs' known deeds.
# Disks are checked in a guest: see tests/guest/test-disks.sh.
# shellcheck disable=SC2016 # jq has variables of its own
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

# record COMMAND...: leaves its output in ./counts, and the report in report.json.
record() {
	need_root
	operf --trace "$@" >counts 2>err || fail "$(cat err)"
	likireport --json >report.json 2>err
}

# Prints the kernel's counts for each thread, with likireport's row as of that moment in .ours.
beside_counts() {
	local line

	while read -r line; do
		likireport tasks --json 2>err --tid="$(jq .tid <<<"$line")" \
			--to="mono:$(jq -r '.at_ns / 1e9' <<<"$line")" |
			jq -c --argjson kernel "$line" '$kernel + { ours: .tasks[0] | del(.[] | arrays) }'
	done <counts | jq -s . >both.json
}

# The kernel may or may not count interrupts and steal as the task's, and what we call unknown was
# something.
NEAR='def near($key; $share; $ns): (.[$key] - .ours[$key] | fabs) <= $share * .run_ns + $ns +
	(.ours | .unknown_ns + .undivided_ns + .irq_ns + .steal_ns);'

hog_first_cpu() {
	taskset -c "$(first_cpu)" "$WORKLOADS/trouble" spin 300 &
	defer kill $!
}

# Within 3 % of the run time and 10 ms: schedstat lags by up to a tick. getrusage divides the time
# by what each tick finds, so it is good only to 20 %.
test_times_agree_with_schedstat_and_getrusage() {
	[[ -e /proc/self/schedstat ]] || skip "this kernel has no schedstat"
	record taskset -c "$(first_cpu)" "$WORKLOADS/accounts" mix
	beside_counts
	assert_json 'length == 3 and all(.[]; .ours.unknown_ns < 0.5 * .ours.span_ns)' both.json
	assert_json "$NEAR"'all(.[]; near("run_ns"; 0.03; 1e7) and near("runq_ns"; 0.03; 1e7))' both.json
	assert_json "$NEAR"'all(.[]; near("user_ns"; 0.2; 2e7) and near("system_ns"; 0.2; 2e7))' both.json
	assert_json 'any(.[].ours; .user_ns > 2 * .system_ns) and
		any(.[].ours; .system_ns > 2 * .user_ns)' both.json
}

test_rivals_add_up_to_the_wait() {
	record taskset -c "$(first_cpu)" "$WORKLOADS/accounts" mix
	assert_json '(.tasks | map({ key: "\(.tid)", value: .run_ns }) | from_entries) as $ran |
		[.tasks[] | select(.run_ns > 0.3e9)] | length == 2 and all(.[];
			([.queued_behind[].total_ns] | add) <= .runq_ns and
			any(.queued_behind[]; $ran["\(.tid)"] and .total_ns > 0.1e9) and
			all(.queued_behind[]; .total_ns <= 1.1 * ($ran["\(.tid)"] // 1e18) + 1e7))' report.json
}

test_the_wait_before_the_command_starts_is_not_run_time() {
	[[ -e /proc/self/schedstat ]] || skip "this kernel has no schedstat"
	need_root
	hog_first_cpu
	hog_first_cpu
	taskset -c "$(first_cpu)" nice operf --trace "$WORKLOADS/accounts" brief >counts 2>err
	beside_counts
	assert_json '.[0] | .ours.run_ns > 2e6 and
		.ours.run_ns - .ours.irq_ns - .ours.steal_ns < 1.1 * .run_ns + 5e6' both.json
}

test_an_exec_from_a_second_thread_leaves_one_task() {
	record "$WORKLOADS/accounts" exec-from-thread
	assert_json '(.tasks | length) == 2 and (.syscalls[] | select(.name == "execve").count) == 1 and
		(.tasks[] | select(.tid == .pid)) as $first | (.tasks[] | select(.tid != .pid)) |
		.dead and .start_ns + .span_ns + 0.07e9 < $first.start_ns + $first.span_ns' report.json
}

# The time of one task's sleeps, by what ended them.
sleeps_by_cause() {
	likireport why --json --tid="$(jq '.tasks[0].tid' report.json)" 2>err |
		jq '[.causes[] | select(.state == "sleep") | { key: (.cause // "none"),
			value: .total_ns }] | from_entries' >causes.json
}

test_a_time_out_is_a_timer() {
	record "$WORKLOADS/accounts" time-out
	sleeps_by_cause
	assert_json '.timer > 0.05e9 and (.interrupt // 0) < 0.015e9 and .network == null' causes.json
}

test_an_untraced_client_is_the_network() {
	local recorder i

	need_root
	operf --trace "$WORKLOADS/accounts" receive >port 2>err &
	recorder=$!
	defer kill "$recorder"
	wait_until test -s port
	for i in {1..5}; do
		sleep 0.05
		echo "$i"
	done >"/dev/tcp/127.0.0.1/$(cat port)"
	wait "$recorder"
	likireport --json >report.json 2>err
	sleeps_by_cause
	assert_json '.network > 0.05e9 and (.interrupt // 0) < 0.015e9 and .timer == null' causes.json
}

test_both_ends_of_every_copy_are_identified() {
	record "$WORKLOADS/accounts" copy
	assert_json '[.sockets[] | [.protocol, .read_bytes, .write_bytes]] | sort ==
		[["tcp", 0, 4096], ["tcp", 4096, 0]]' report.json
	assert_json '[.files[] | select(.write_bytes > 0) |
		[(.path | sub(".*/|:.*"; "")), .read_bytes, .write_bytes]] | sort ==
		[["copy", 0, 4096], ["pipe", 4096, 4096], ["sink", 8192, 4096], ["source", 4096, 4096]]' \
		report.json
}

test_a_file_has_one_row_whatever_its_names() {
	record "$WORKLOADS/accounts" two-names
	assert_json '[.files[] | (.path | sub(".*/"; "")) as $name |
		select($name | test("^(file|link|first|second)$")) | [$name, .reads, .writes]] | sort ==
		[["file", 200, 1], ["first", 0, 1], ["second", 0, 1]]' report.json
}

run_tests "$@"
