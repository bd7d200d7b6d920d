#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Findings about locks, syncs and serial stretches, and I/O without read or write, on real runs.
# shellcheck disable=SC2016 # jq has variables of its own
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

# Other work on this machine must not outweigh what is planted, and nice alone may not see to that.
URGENT=(chrt -r 1)
"${URGENT[@]}" true 2>/dev/null || URGENT=(nice -n -20)
LOCKS='[.findings[] | select(.kind | IN("lock", "gil", "file_lock", "semaphore"))]'

# record MODE SECONDS [FILE]: leaves the report in report.json.
record() {
	need_root
	operf -g "--trace${TYPES-}" "${URGENT[@]}" "$WORKLOADS/trouble" "$@" 2>err || fail "$(cat err)"
	likireport findings locks futexes files processes --json >report.json 2>err
}

need_disk() { [[ $(stat -fc %T .) != tmpfs ]] || skip "$PWD is on no disk"; }

# one_lock KIND NAME: it is the only finding about locks, and names the holder and what that did.
one_lock() {
	assert_json "$LOCKS"' | length == 1 and (.[0] | .kind == "'"$1"'" and
		(.text | test("for '"$2"'.* holder .* timer .* wait_for_replica")) and
		(.evidence | test("^holder .* held it")))' report.json
	assert_json '.locks[0] | .holder_comm == "holder" and
		(([.causes[].total_ns] | add) / .total_ns - 1 | fabs) < 0.01' report.json
}

test_a_mutex_is_named_by_its_symbol() {
	record convoy 0.3
	assert_json '.futexes[0].symbol == "lock" and .locks[0].symbol == "lock"' report.json
	assert_json "$LOCKS"' | length == 1 and (.[0].text | test("for lock:"))' report.json
}

test_a_lock_on_the_heap_is_named_by_its_callers() {
	for TYPES in '' '=light'; do
		record heap-lock 0.3
		one_lock lock 'the lock taken in change_heap_lock'
	done
}

test_a_file_lock() {
	record file-lock 0.3 "$PWD/guard"
	one_lock file_lock 'the lock on /.*/guard:'
	TYPES='=light' record file-lock 0.3 guard
	assert_json "$LOCKS"' | length > 0 and all(.[]; .kind == "file_lock")' report.json
}

test_semaphores() {
	record gate 0.3
	one_lock semaphore 'gate:'
	TYPES='=light' record semaphore 0.3
	one_lock semaphore 'System V semaphore set'
}

test_waiting_for_work_is_no_contention() {
	record semaphore-pool 0.2
	assert_json "$LOCKS == []" report.json
	record followers 0.2
	assert_json "$LOCKS == [] and .locks[0].total_ns > 0.1e9" report.json
}

test_waits_for_fsync() {
	need_disk
	for TYPES in '=light' ''; do
		record commit 0.3 "$PWD/log"
		assert_json 'any(.findings[]; .kind == "fsync" and (.evidence | test("in commit")))' report.json
	done
	assert_json 'any(.findings[].evidence; test("on /.*/log"))' report.json
}

test_a_serial_stretch() {
	(($(nproc) > 1)) || skip "there is only one CPU"
	[[ ${URGENT[0]} == chrt ]] || skip "real-time scheduling is not allowed here"
	TYPES='=light' record then-serial 0.7
	assert_json 'any(.findings[]; .kind == "serial" and (.text | test("merge_results")))' report.json
	record spin 0.3
	assert_json 'all(.findings[]; .kind != "serial")' report.json
}

test_io_uring_is_charged_to_its_file() {
	"$WORKLOADS/trouble" uring 0 other || (($? != 77)) || skip "this kernel refuses io_uring"
	record uring 0 "$PWD/data"
	assert_json '.files[] | select(.path | endswith("/data")) | .total_ns > 0 and
		[.writes, .write_bytes, .reads, .read_bytes, .calls] == [64, 262144, 32, 131072, 97]' report.json
	likitrace --types=uring_io >out 2>err
	assert_grep 'op=sync .*file=.*/data.* result=0' out
}

# Writeback may clean a large page while it is being changed, which then counts again.
test_a_mapping_is_charged_to_its_file() {
	need_disk
	head -c 4M /dev/zero >data
	record mapping 0 data
	assert_json '.files[] | select(.path | endswith("data")) | .read_bytes == 4194304 and
		.write_bytes >= 4194304 and .write_bytes <= 8388608' report.json
}

test_the_tree_of_processes() {
	need_root
	operf --trace sh -c "sh -c '$WORKLOADS/trouble spread 0.1; true'; sleep 0; true" 2>err
	likireport processes --json >report.json
	assert_json '.processes | map([.comm, .depth, .threads, .descendants]) ==
		[["sh", 0, 1, 3], ["sh", 1, 1, 1], ["trouble", 2, 2, 0], ["sleep", 1, 1, 0]] and
		.[0].tree_run_ns == (map(.run_ns) | add)' report.json
}

run_tests "$@"
