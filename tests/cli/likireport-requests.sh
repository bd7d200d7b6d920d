#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# requests, stalls and critical-path on programs with planted causes. Real servers are in
# tests/heavy/servers.sh.
# shellcheck disable=SC2016 # jq has variables of its own
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

PLANTED=$WORKLOADS/planted
# Other work on this machine must not outweigh what is planted, and nice alone may not see to that.
URGENT=(chrt -r 1)
"${URGENT[@]}" true 2>/dev/null || URGENT=(nice -n -20)
PIN=()

# serve SHAPE CAUSE [CLIENT'S WORD]: records the server alone, and leaves client.json and report.json.
serve() {
	local recorder address server

	need_root
	rm -f listening socket
	operf -g "--trace${TYPES-}" "${URGENT[@]}" "${PIN[@]}" "$PLANTED" "$1" "$2" >listening 2>err &
	recorder=$!
	defer kill "$recorder"
	wait_until test -s listening
	read -r address server <listening
	"${URGENT[@]}" "$PLANTED" client "$address" "${@:3}" >client.json
	kill "$server"
	wait "$recorder" || true
	likireport findings requests --json >report.json 2>err
	assert_json "[.requests[].endpoint | test(\"^(tcp 127.0.0.1:|unix )$address\$\")] == [true]" report.json
}

# blames SHAPE CAUSE FILTER: the filter is true of the top cause, other than the wait behind this
# machine's other work. In it, has("f") looks for a frame.
blames() {
	serve "$1" "$2"
	assert_json "$(<client.json)"' as $client | .requests[0] | .count == $client.count and
		.max_ns > 0.05e9 and .max_ns < 1.1 * $client.max_ns and .doubt == null' report.json
	jq '[.requests[0].causes[] | select(.rival_comm != "")][:3]' report.json >causes.json
	assert_json 'def has($name): any(.stack[]; . == $name); .[0] | .excess_ns > 0.02e9 and '"$3" causes.json
	assert_json 'any(.findings[]; .kind == "tail")' report.json
}

# Runs the command that the report suggests.
explain_typical() {
	local command

	command=$(jq -r '.requests[0].typical.command' report.json)
	$command "$@"
}

test_a_loop_computes() {
	blames loop compute '.state == "run" and has("rehash_table")'
	assert_json '.findings[] | select(.kind == "tail").text | test("rehash_table")' report.json
	# The hottest function is not the cause.
	likireport profile --json >profile.json 2>err
	assert_json 'any(.functions[]; .function == "parse_request")' profile.json
	explain_typical >out 2>err
	assert_grep 'ran in rehash_table' out
}

test_a_loop_is_busy_with_something_else() {
	blames loop housekeeping '.cause == "loop" and has("expire_keys")'
}

test_a_thread_computes() { blames unix compute '.cause == null and has("rehash_table")'; }

test_page_faults() { blames threads faults '.cause == "fault" and has("grow_arena")'; }

test_the_disk() {
	[[ $(stat -fc %T .) != tmpfs ]] || skip "$PWD is on no disk"
	serve threads disk
	assert_json '[.requests[0].causes[] | select(.state == "sleep")][0] | .cause != "timer" and
		any(.stack[]; . == "save_journal")' report.json
}

test_a_lock_whose_holder_computes() {
	blames threads lock '.comm == "janitor" and has("compact_index")'
	explain_typical --json >why.json 2>err
	assert_json 'any(.chain[].waker_stack[]; . == "compute_under_lock" or . == "run_beside" or
		. == "take_lock" or . == "serve_connection")' why.json
	likireport >out 2>err
	assert_grep 'janitor \([0-9]+\) ran in compact_index' <(tr -s ' \n' ' ' <out)
}

# It is one slow request's own work, and what two others wait for.
test_one_function_is_one_cause() {
	blames threads compute-under-lock 'has("rehash_table")'
	assert_json 'map(select(.state == "run" and any(.stack[]; . == "rehash_table"))) | length == 1' \
		causes.json
}

test_readers_wait_for_a_writer_that_never_does() {
	blames threads rwlock '.comm == "janitor" and has("compact_index")'
	assert_json 'any(.findings[]; .kind == "lock" and (.text | test("for table_lock")) and
		(.evidence | test("^janitor .* held it")))' report.json
}

test_a_lock_whose_holder_sleeps() {
	blames loop sleep-under-lock '.comm == "replicator" and .cause == "timer" and
		has("wait_for_replica")'
}

test_a_collector() { blames pool gc '.cause == "gc" and .comm == "GC Thread#0"'; }

test_a_file_lock() { blames processes file-lock '.comm == "logrotate" and has("rotate_log")'; }

test_a_back_end() { blames processes backend '.comm == "database" and has("slow_query")'; }

test_a_back_end_behind_a_busy_loop() {
	blames proxy backend '.comm == "database" and has("slow_query")'
}

test_a_rival_for_the_cpu() {
	chrt -f 1 true 2>/dev/null || skip "real-time scheduling is not allowed here"
	PIN=(taskset -c "$(first_cpu)")
	blames threads rival '.state == "runq" and .rival_comm == "miner"'
}

test_a_pool_computes() { blames pool compute '.comm == "worker" and has("rehash_table")'; }

test_a_pool_is_busy_with_something_else() {
	blames pool housekeeping '.comm == "worker" and has("expire_keys")'
}

test_a_pool_hands_back_to_a_busy_loop() {
	blames pool-and-loop compute '.comm == "worker" and has("rehash_table")'
}

test_a_light_trace_is_enough() {
	TYPES='=light'
	blames loop housekeeping '.cause == "loop" and has("expire_keys")'
	blames threads lock '.comm == "janitor" and has("compact_index")'
}

# A tail is real if this machine paused the server, and the client then saw it too.
test_healthy_servers_have_no_tail() {
	local shape

	for shape in loop processes pool-and-loop; do
		serve $shape none
		assert_json "$(<client.json)"' as $client | .requests[0].count == $client.count and
			($client.max_ns > 0.01e9 or all(.findings[]; .kind != "tail" and .kind != "stall"))' \
			report.json
	done
}

test_pipelining_is_pointed_out() {
	serve threads none pipeline
	assert_json '.requests[0].doubt | test("pipelining")' report.json
	assert_grep 'pipelining' err
}

test_io_uring_is_pointed_out() {
	"$WORKLOADS/trouble" uring 0 file || (($? != 77)) || skip "this kernel refuses io_uring"
	for TYPES in '' '=light'; do
		serve uring none
		assert_json "$(<client.json)"' as $client | .requests[0] |
			.count == $client.count and (.doubt | test("io_uring"))' report.json
		assert_grep 'io_uring' err
	done
}

# stalls CAUSE
stalls() {
	need_root
	operf -g --trace "${URGENT[@]}" "$PLANTED" ticks "$1" >/dev/null 2>err
	likireport stalls --json --comm=planted >report.json 2>err
}

test_stalls_have_causes_and_idling_is_none() {
	stalls lock
	assert_json '.stalls[0] | .duration_ns > 0.04e9 and .causes[0].comm == "janitor" and
		any(.causes[0].stack[]; . == "compact_index")' report.json
	assert_json 'all(.stalls[]; ([.causes[].total_ns] | add) / .duration_ns - 1 | fabs < 1e-3)' report.json
	stalls compute
	assert_json '[.stalls[] | select(any(.causes[0].stack[]; . == "rehash_table"))] | length == 2' report.json
	assert_json 'all(.stalls[].causes[0]; .cause != "timer")' report.json
}

test_the_long_job_limits_a_parallel_build() {
	need_root
	printf 'all: long s1 s2 s3 s4 s5 s6\nlong: ; sleep 2\ns%%: ; sleep 0.3\n' >Makefile
	operf --trace --arguments "${URGENT[@]}" make -rs -j2 2>err
	likireport critical-path --json >report.json 2>err
	assert_json '([.critical_path[].total_ns] | add) == .wall_ns and (.critical_path[0] |
		.arguments == ["sleep", "2"] and .cause == "timer" and .sleep_ns > 1.99e9)' report.json
	# A short job is last only if this machine held the six of them up for 0.2 s.
	assert_json '.critical_path[0].percent > 95 or ([.critical_path[].runq_ns] | add) > 0.02e9' report.json
	likireport why --tid="$(jq '.critical_path[] | select(.comm == "make").tid' report.json | sort -n | head -1)" >out 2>err
	assert_grep "likireport critical-path" <(tr -s ' \n' ' ' <out)
}

test_what_is_missing_is_said() {
	need_root
	operf --trace=sched true 2>err
	assert_status 0 likireport requests
	assert_grep 'no socket_transfer records' err
	assert_error 'needs a recording' likireport --live stalls
}

run_tests "$@"
