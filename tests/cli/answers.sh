#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Reports on programs whose costs are known: weights, comparisons, windows, and the joined trace.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
. "$TOP/tests/recorder.sh"
. "$TOP/tests/agreement.sh"

COSTS=$WORKLOADS/costs

# percent_of NAME: its share in lines of "COST NAME" on standard input.
percent_of() { awk -v name="$1" '{ all += $1; own += $1 * ($2 == name) } END { print 100 * own / all }'; }

page_data() { sed -n 's|^.*<script id="data" type="application/json">\(.*\)</script>$|\1|p' "$1"; }

test_an_event_sampled_by_frequency_ranks_by_weight() {
	need_perf
	need_command node
	operf -g -e page-faults "$COSTS" faults
	opreport -l --json >report.json
	assert_json '.events[0].symbols[0] | .symbol == "burst" and .percent > 90' report.json
	for reader in samples_folded samples_callgrind samples_html samples_firefox; do
		assert_between "$($reader | percent_of burst)" 90 100 $reader
	done
	opexport --format=oprofile -o exported
	assert_between "$(samples_opreport exported | percent_of burst)" 90 100 oprofile
	opreport -l --xml >report.xml
	assert_grep "<count>$(jq '.events[0].symbols[0].event_count' report.json)</count>" report.xml

	# Equal work has equal weights, however differently the kernel spread the samples.
	operf -g -e page-faults "$COSTS" faults
	opreport -l --json '{' session:previous '}' '{' session:current '}' >change.json
	assert_json '.events[0].symbols[0] | .verdict == "same" and (.significant | not)' change.json
}

test_a_comparison_is_of_costs() {
	local sides=('{' session:previous '}' '{' session:current '}')

	need_perf
	operf $USER_TIMER "$COSTS" work 400 100 0
	operf $USER_TIMER "$COSTS" work 100 100 0
	opreport -l --json "${sides[@]}" >out
	assert_json '.events[0] | .per == "run" and .verdict == "better" and
		(.change_percent + 60 | fabs < 10)' out
	assert_json '.events[0].symbols | map({key: .symbol, value: .}) | from_entries |
		(.parse | .verdict == "better" and (.change_percent + 75 | fabs < 10) and
			(.old_cost_ns / 4e8 - 1 | fabs < 0.2)) and
		(.render | .verdict == "same" and .significant and .diff_percent > 100)' out
	opreport -l "${sides[@]}" >out
	assert_grep '^Total cost for a run: .* ms, and now .* ms \(-[56].\..%, better\)' out
	assert_grep ' same +costs +render$' out
	opreport -l --json --per=second "${sides[@]}" >out
	assert_json '.events[0] | .per == "second" and .new_cost_ns < 1.1e9' out
	assert_error 'is for a comparison' opreport --per=run
}

test_a_comparison_of_time_off_the_cpu() {
	need_trace
	operf -g --trace "$COSTS" work 50 0 100
	operf -g --trace "$COSTS" work 50 0 400
	opreport -l --json --time=off-cpu '{' session:previous '}' '{' session:current '}' >out
	assert_json '.events[0].symbols | max_by(.time_ns * (if .symbol == "[run queue]" then 0 else 1 end)) |
		.verdict == "worse" and .new_cost_ns - .old_cost_ns > 2e8' out
}

test_requests_reach_every_export_and_divide_a_comparison() {
	local count

	need_trace
	need_command sqlite3
	operf -g --trace=light $USER_TIMER "$WORKLOADS/demo"
	count=$(likireport requests --json | jq '.requests[0].count')
	assert_between "$count" 1700 1800 requests
	assert_equal "$(opexport --format=jsonl | grep -c '^{"type":"request"')" "$count" jsonl
	assert_equal "$(query 'SELECT count(*) FROM requests')" "$count" sqlite
	assert_equal "$(opexport --format=firefox | jq '[.threads[].markers.data[] | select(.endpoint)] | length')" \
		"$count" firefox
	opreport -l --json --per=request '{' session:current '}' '{' session:current '}' >out
	assert_json ".events[0] | .per == \"request\" and .verdict == \"same\" and
		(.new_cost_ns * $count / .time_ns - 1 | fabs < 0.02)" out
	operf $USER_TIMER true
	assert_error 'shows no request' opreport --per=request '{' session:previous '}' '{' session:current '}'
}

test_a_time_from_a_log_opens_that_moment() {
	local from to

	need_trace
	operf -g --trace $USER_TIMER "$COSTS" phases >log
	{ read -r from && read -r to; } <log
	for reader in samples_opreport samples_likireport samples_folded; do
		assert_between "$($reader --from="$from" --to="$to" | percent_of render)" 90 100 $reader
	done
	samples_opreport --from="$from" --to="$to" >want
	samples_opreport --from="${from#*T}" --to="${to#*T}" | cmp want -
	TZ=UTC0 samples_opreport --from="$(tr -d Z <<<"${from/T/ }")" --to="$to" | cmp want -
	TZ=EAST-2 samples_opreport --from="$(TZ=EAST-2 date -d "$from" +%T.%6N)" --to="$to" | cmp want -
	assert_equal "$(samples_opreport --from="$to" --to=1h | percent_of render)" 0
	opreport --json --from="$from" >out
	assert_json ".trust.filter == \"--from=$from\"" out
	assert_error 'starts at .* and lasts only' opreport --from=2001-01-01T00:00:00Z --to=2001-01-02T00:00:00Z
	assert_error "'2030-13-01' is not a time" likireport --from=2030-13-01
	for tool in opreport 'opannotate -a' 'opexport --format=html' likireport; do
		# shellcheck disable=SC2086
		assert_error 'no task of .* matches --comm=nobody' $tool --comm=nobody
	done
}

test_every_reader_takes_an_archive() {
	need_trace
	cp "$COSTS" app
	operf -g --trace $USER_TIMER ./app work 60 0 20
	oparchive -o case
	mkdir elsewhere
	mv app elsewhere
	for source in case archive:case '-p elsewhere'; do
		# shellcheck disable=SC2086
		assert_between "$(samples_likireport $source | percent_of parse)" 80 100 "$source"
	done
	assert_status 0 likitrace --json --types=hardclock archive:case
	assert_grep '"parse"' out
}

test_why_names_the_code_that_ran() {
	need_trace
	operf -g --trace sh -c "'$COSTS' work 200 30 0; true"
	likireport why --json --tid="$(likireport tasks --json | jq '.tasks[] | select(.comm == "sh").tid')" >out
	assert_json '[.causes[] | select(.state == "run")][0] |
		.comm == "costs" and .stack[0] == "parse" and .stack[1] == "main"' out
	assert_json 'any(.chain[]; .hop == 1 and .state == "run" and .stack[0] == "parse")' out
	likireport tasks --json --comm=costs >out
	assert_json '[.tasks[0].functions[].percent] | add - 100 | fabs < 0.1' out
}

test_page_faults_are_system_time() {
	local user system TIMEFORMAT='%U %S'

	need_trace
	for stacks in --callgraph --unwind=auto; do
		operf --trace $stacks bash -c "TIMEFORMAT='$TIMEFORMAT'; time '$WORKLOADS/faults' 100000" 2>err
		read -r user system < <(grep -E '^[0-9.]+ [0-9.]+$' err)
		likireport tasks --json --comm=faults >out
		assert_json ".tasks[0] | (.user_ns / .run_ns - $user / ($user + $system) | fabs < 0.25) and
			.fault_ns > 0.3 * .run_ns and .fault_ns <= .system_ns" out
	done
	operf --trace $USER_TIMER "$WORKLOADS/faults" 1000
	likireport tasks >out
	assert_grep 'USER includes page faults' out
}

test_a_library_mapped_where_another_was_has_its_own_names() {
	need_trace
	for name in first other; do
		cc -O1 -fno-omit-frame-pointer -shared -fPIC -o $name.so -x c - <<-END
			long nap_in_$name(void)
			{
				long wait[2] = { 0, 5000000 }, result;

				asm volatile("syscall" : "=a"(result) : "a"(35), "D"(wait), "S"(0) : "rcx", "r11", "memory");
				return result;
			}
			void entry(void) { for (int i = 0; i < 10; i++) nap_in_$name(); }
		END
	done
	operf --trace "$COSTS" reload ./first.so ./other.so >addresses
	assert_equal "$(sort -u addresses | wc -l)" 1 "places where the libraries were mapped"
	for reader in waits_likireport waits_folded waits_chrome; do
		$reader >waits
		for name in first other; do
			assert_between "$(awk "/nap_in_$name/ { sum += \$1 } END { print sum }" waits)" 30000 1e9 "$reader $name"
		done
	done
}

test_the_heading_is_the_worst_thing_known() {
	need_trace
	operf --trace "$COSTS" work 20 0 0
	jq '.lost_records = 100000' "$MANIFEST" >changed
	cat changed >"$MANIFEST"
	assert_status 2 likireport --strict
	assert_grep '^Trust: 9.* % of the trace records were lost' out
	assert_no_grep '; complete|None: no' out
	opexport --format=html -o page.html 2>err
	page_data page.html >page.json
	assert_json '.trust | .grave and (.worst | test("trace records were lost"))' page.json

	jq '.lost_records = 0 | .lost_task_events = 3' "$MANIFEST" >changed
	cat changed >"$MANIFEST"
	assert_status 2 likireport --strict
	assert_grep '^Trust: 3 task and mapping events were lost' out

	jq '.lost_task_events = 0 | .runs[0].user_ns += 2000000000' "$MANIFEST" >changed
	cat changed >"$MANIFEST"
	for tool in opreport likireport; do
		assert_status 2 $tool --strict --json
		assert_json '.trust | .complete and (.unseen_cpu_ns - 2e9 | fabs < 1e8)' out
	done
}

test_a_flight_recorders_span_is_stated() {
	need_trace
	operf --trace --flight-recorder=1M dd if=/dev/zero of=/dev/null bs=1 count=300000
	assert_status 0 opreport --time=wall --json
	assert_grep 'flight recorder kept the trace of only the last' err
	assert_between "$(jq '.events[0].time_ns' out)" 1 "$(likireport cpus --json | jq '.trace.span_ns')"
}

test_each_export_opens_the_recording_once() {
	need_trace
	need_command strace
	[[ ! ${SANITIZED-} ]] || skip "LeakSanitizer does not work under strace"
	operf -g --trace "$COSTS" work 20 0 20
	for format in folded 'folded --time=wall' pprof callgrind chrome html jsonl oprofile firefox sqlite; do
		# shellcheck disable=SC2086
		strace -f -o opened -e trace=openat,openat2 opexport --format=$format -o "output $format"
		grep -v O_CREAT opened | grep -oE '"(manifest\.json|ki\.bin\.[^"]*|tasks\.[^"]*|samples\.[^"]*)"' |
			sort | uniq -d >twice
		assert_grep '"manifest.json"' opened
		[[ ! -s twice ]] || fail "$format opens these twice: $(xargs <twice)"
	done
}

test_running_out_of_memory_is_one_message() {
	local limit refused=0

	[[ ! ${SANITIZED-} ]] || skip "the sanitizers need more address space than the limit"
	{
		echo "event cycles 1000"
		for tid in {1..60000}; do
			echo "samples 1 5 $tid $tid 0 0 1000 $tid $tid $tid $tid"
		done
	} | make-profile recording host
	for ((limit = 8000; limit < 1000000; limit += 4000)); do
		(ulimit -v $limit && opreport --version) >/dev/null 2>&1 || continue
		if (ulimit -v $limit && opreport -c --tasks recording) >out 2>err; then
			break
		fi
		assert_status 1 bash -c "ulimit -v $limit && exec opreport -c --tasks recording"
		assert_grep 'out of memory' err
		# GLib's slice allocator and its threads print a line of their own, which nothing can catch.
		assert_equal "$(grep -cvE '^$|GSlice: failed|^GLib [(]gthread' err)" 1 "messages in: $(cat err)"
		refused=$((refused + 1))
	done
	assert_between $refused 2 1000 "limits that were too low"
}

run_tests "$@"
