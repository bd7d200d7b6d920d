#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

# sum_folded FILE [PATTERN]
sum_folded() { awk -v p="${2-}" '$0 ~ p { sum += $NF } END { print sum + 0 }' "$1"; }

percent_folded() { echo $((100 * $(sum_folded "$1" "$2") / $(sum_folded "$1"))); }

record_split() {
	need_root
	operf --callgraph $USER_TIMER "$@" "$WORKLOADS/split" 0.4
	opreport -l --json >report.json
}

test_folded_holds_every_sample() {
	record_split
	opexport --format=folded >folded
	assert_equal "$(sum_folded folded)" "$(jq .trust.samples report.json)" samples
	assert_grep '^split;_start;.*;main;hot;spin_until [0-9]+$' folded
	opexport --format=folded --no-inline >folded
	assert_equal "$(sum_folded folded ';hot [0-9]+$')" \
		"$(jq '.events[0].symbols[] | select(.symbol == "hot") | .samples' report.json)" hot
}

test_one_second_of_spinning_and_three_asleep() {
	need_root
	operf --callgraph --trace "$WORKLOADS/spin-sleep" 1000 3000
	opexport --format=folded --time=wall >wall
	assert_between "$(percent_folded wall 'nanosleep')" 72 77 "per cent asleep"
	assert_between "$(percent_folded wall '=spin')" 22 27 "per cent spinning"

	# The three kinds of time agree with each other, and with the trace's own books.
	opexport --format=folded --time=cpu >cpu
	opexport --format=folded --time=off-cpu >off
	likireport tasks --json >tasks.json
	assert_between "$(($(sum_folded wall) - $(jq '[.tasks[].span_ns] | add / 1000 | floor' tasks.json)))" -500 500
	assert_between "$(($(sum_folded cpu) - $(jq '[.tasks[].run_ns] | add / 1000 | floor' tasks.json)))" -500 500
	assert_between "$(($(sum_folded off) - $(jq '[.tasks[] | .runq_ns + .sleep_ns] | add / 1000 | floor' tasks.json)))" -500 500

	opreport --time=wall -l --json >report.json
	assert_json '.events[0] | .symbols[0].samples / .samples | . > 0.72 and . < 0.77' report.json

	opreport --time=off-cpu -l spin-sleep >report
	assert_grep do_nanosleep report
	assert_error 'no samples in a binary of that name' opreport --time=wall nomatch
	assert_error 'no event of .* matches' opreport --time=wall event:nomatch
}

test_sampled_switches_give_whole_stacks_off_the_cpu() {
	need_root
	operf --callgraph --trace --events=cpu-clock,context-switches:1 "$WORKLOADS/spin-sleep" 10 500
	opexport --format=folded --time=off-cpu >off
	assert_between "$(percent_folded off ';_start;.*;main;rest;.*;do_nanosleep ')" 60 100
}

test_protoc_reads_pprof() {
	need_command protoc
	record_split
	opexport --format=pprof -o profile.pb.gz
	gzip -dc profile.pb.gz |
		protoc --decode=pprof.Profile -I"$TOP/lib/render/export" pprof.proto >decoded
	assert_equal "$(awk '/^sample \{/ { first = 1 } /^  value:/ && first { sum += $2; first = 0 }
		END { print sum }' decoded)" "$(jq .trust.samples report.json)" samples
	assert_equal "$(grep -m1 ^string_table decoded)" 'string_table: ""' "first string"
	for text in hot host "$(uname -n)" nanoseconds; do
		assert_grep "^string_table: \"$text\"" decoded
	done
}

test_jsonl_adds_up() {
	record_split --trace
	opexport --format=jsonl oprofile_data oprofile_data/samples/current >rows
	jq -s --slurpfile report report.json '{rows: ., samples: $report[0].trust.samples}' rows >all.json
	assert_json '([.rows[].samples] | add) == 2 * .samples' all.json
	assert_json "all(.rows[]; .host == \"$(uname -n)\" and .time_ns >= .recording)" all.json
	assert_json '[.rows[] | select(.type == "task")] | length > 0 and
		all(.span_ns == .run_ns + .runq_ns + .sleep_ns + .unknown_ns)' all.json
}

test_chrome_draws_an_arrow_for_each_wakeup() {
	need_reference_data
	trace=$(reference_data traces/pingpong)
	opexport --format=chrome --tid=162 "$trace" >events.json
	wakeups=$(likireport tasks --tid=162 --json "$trace" |
		jq '.tasks[0].woken_by[] | select(.tid == 163) | .count')
	assert_between "$(jq '[.traceEvents[] | select(.ph == "s" and .tid == 163)] | length' events.json)" \
		$((wakeups * 9 / 10)) "$wakeups" arrows
	assert_json '[.traceEvents[] | select(.ph == "s").id] == [.traceEvents[] | select(.ph == "f").id]' events.json
	assert_json '[.traceEvents[] | select(.cat == "syscall" and .name == "read")] | length == 2000' events.json
	assert_json 'any(.traceEvents[]; .name == "thread_name" and .args.name == "ping")' events.json
	assert_json 'all(.traceEvents[] | select(.cat == "state"); .tid == 162)' events.json

	opexport --format=chrome --from=1s --to=1100ms "$trace" >events.json
	assert_json '[.traceEvents[] | select(.cat == "state")] | (map(.ts + .dur) | max) - (map(.ts) | min) |
		. > 99000 and . < 100001' events.json
}

test_linuxki_and_oprofile_files_can_be_exported() {
	need_reference_data
	opexport --format=folded --time=cpu --tid=164 "$(reference_data traces/pingpong)" >folded
	assert_between "$(percent_folded folded 'spinner;spin_leaf')" 90 100
	data=$(reference_data oprofile/oprofile-samples)
	opexport --format=folded --root="$data/root" "$data/v13-timer-callgraph" >folded
	assert_equal "$(sum_folded folded)" \
		"$(opreport --json --session-dir="$data/v13-timer-callgraph" | jq .trust.samples)" samples
}

test_the_time_of_each_cpu_adds_up() {
	need_reference_data
	trace=$(reference_data traces/diskio)
	opexport --format=folded --time=cpu "$trace" >whole
	opexport --format=folded --time=cpu --cpu=0 "$trace" >parts
	opexport --format=folded --time=cpu --cpu=1 "$trace" >>parts
	assert_between "$(($(sum_folded parts) - $(sum_folded whole)))" -500 500 "microseconds too many"
}

test_chrome_gives_each_call_and_request_to_one_cpu() {
	need_reference_data
	trace=$(reference_data traces/diskio)
	list() {
		opexport --format=chrome "$@" "$trace" |
			jq -c '.traceEvents[] | select(.cat == "syscall" or .cat == "disk") | del(.id, .pid)' | sort
	}
	list >whole
	list --cpu=0 >first
	list --cpu=1 >second
	sort -m first second | cmp whole -
	assert_grep '"cat":"disk"' whole
	assert_grep '"cat":"syscall"' first
	assert_grep '"cat":"syscall"' second
}

test_a_task_must_match_both_pid_and_tid() {
	need_reference_data
	trace=$(reference_data traces/diskio)
	opexport --format=jsonl --pid=212 --tid=202,214 "$trace" | jq -s . >rows.json
	assert_json 'map(select(.type == "task").tid) == [214]' rows.json
}

test_names_stay_text() {
	need_root
	operf --callgraph --trace "$WORKLOADS/spin-sleep" 100 10 $'<i>"\e[m;\n\xff'
	opexport --format=folded >folded
	assert_grep '^<i>"\\x1b\[m:\\x0a\\xff;.*;main;=spin</script><b id=x>:& [0-9]+$' folded
	opexport --format=jsonl >rows
	jq -s . rows >rows.json
	assert_json 'any(.[]; .comm == "<i>\"\u001b[m;\n\\xff" and .symbol == "=spin</script><b id=x>;&")' rows.json
	opexport --format=chrome >events.json
	assert_json 'any(.traceEvents[]; .args.name == "<i>\"\u001b[m;\n\\xff")' events.json
	opexport --format=html >page.html
	assert_no_grep '<b id=x>|<i>"' page.html
}

test_mistakes_get_one_message_and_spare_the_output() {
	echo kept >output
	assert_error 'no format' opexport
	assert_error 'choose folded' opexport --format=svg
	assert_error 'nowhere' opexport --format=folded --session-dir=nowhere -o output
	record_split
	assert_error 'record with --trace' opexport --format=folded --time=wall -o output
	assert_error 'only html compares' opexport --format=chrome -o output '{' cpu:0 '}' '{' cpu:1 '}'
	assert_error 'lasts only' opexport --format=html --from=1h -o output
	assert_error 'matches --pid=1;' opexport --format=html --pid=1 -o output
	assert_error 'no event of .* matches' opreport event:nomatch
	sed s/^opreport/opexport/ err >want
	for format in folded pprof callgrind html jsonl; do
		assert_status 1 opexport --format=$format event:nomatch -o output
		cmp want err
	done
	for format in folded pprof callgrind html jsonl oprofile; do
		assert_error 'no samples in a binary of that name' \
			opexport --format=$format nomatch -o output
	done
	assert_error 'cannot write' opexport --format=folded -o /dev/full
	assert_error 'cannot write' opexport --format=pprof -o /dev/full
	assert_equal "$(cat output)" kept output

	truncate -s -1 oprofile_data/samples/current/samples.0
	assert_status 0 opexport --format=folded
	assert_grep 'warning: .*samples.0 is cut short' err
	assert_status 2 opexport --format=folded --strict
}

run_tests "$@"
