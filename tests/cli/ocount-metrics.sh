#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# ocount --metrics and --topdown, on formulas of software events. tests/pmu has those of counters.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

# shellcheck disable=SC2016
HELPERS='
	def near($want): (. - $want | fabs) <= 1e-6 * ($want | fabs);
	def metric($name): .metrics[] | select(.name == $name);
	def count($name): .events[] | select(.name == $name) | .count;'

import_metrics() {
	mkdir -p .oprofile/events
	opevents import --cpu-type=native -o .oprofile/events/mine.xml \
		"$TOP/tests/fuzz/event-import/linux-metrics.json"
}

# write_metrics NAME=FORMULA...
write_metrics() {
	local pair

	mkdir -p .oprofile/events
	{
		echo '<help_events version="1"><header name="mine"/>'
		for pair; do
			echo "<metric name=\"${pair%%=*}\" formula=\"${pair#*=}\"/>"
		done
		echo '</help_events>'
	} >.oprofile/events/mine.xml
}

test_imported_metrics_follow_from_the_counts() {
	import_metrics
	assert_status 3 ocount --json --metrics=paging,FAULTS -e page-faults sh -c 'exit 3'
	assert_json "$HELPERS"'
		count("page-faults") as $faults | .elapsed_ns as $ns | count("minor-faults") as $minor |
		[.events[].name] == ["page-faults", "minor-faults"] and
		[.metrics[].name] == ["fault_rate", "minor_share", "faults"] and
		$faults > 0 and metric("faults").value == $faults and
		(metric("fault_rate") | .unit == "K/sec" and (.value | near($faults / $ns * 1e6))) and
		(metric("minor_share") | .unit == "fraction" and (.value | near($minor / $faults))) and
		all(.metrics[]; .percent_counted == 100 and .level == 0) and (has("verdicts") | not)' out

	ocount --metrics=minor_share,fault_rate true >text
	assert_grep '^  minor_share +[0-9.]+ % +100.00$' text
	assert_grep '^  fault_rate +[0-9.]+ +100.00  K/sec$' text
	ocount -b --metrics=faults true >rows
	assert_grep '^faults,[1-9][0-9]*,100.00$' rows
	ophelp --metrics --search=paging >listing
	assert_grep 'Page faults a second' listing
	assert_no_grep socket_clock listing
}

test_a_figure_that_is_not_known_says_so() {
	import_metrics
	assert_status 0 ocount --json --metrics=Rates,per_emulation true
	assert_json "$HELPERS"'
		metric("fault_rate").value > 0 and
		(metric("socket_clock") | .value == null and .percent_counted == 0) and
		(metric("per_emulation") | .value == null and .percent_counted == 100) and
		any(.warnings[]; test("socket_clock is not counted: unknown event .UNC_CLOCK"))' out
	assert_status 0 ocount --metrics=Rates,per_emulation true
	assert_grep '^  socket_clock +not counted$' out
	assert_grep '^  per_emulation +undefined$' out

	write_metrics 'known=faults' 'optional=absent / faults if has_event(absent) else 0'
	assert_status 0 ocount --metrics=known,optional true
	assert_grep '^  optional +not counted$' out
}

test_what_cannot_be_computed_is_refused_before_the_command_runs() {
	import_metrics
	assert_error "unknown metric 'fault_rat'.*did you mean fault_rate" \
		ocount --metrics=fault_rat touch ran
	assert_error "cannot compute socket_clock: unknown event" ocount --metrics=socket_clock touch ran
	assert_error 'end at level 2; ask for that' ocount --topdown=7 touch ran
	assert_error 'bad --topdown' ocount --topdown=0 touch ran
	assert_error 'no metric is named' ocount --metrics=, touch ran
	assert_error 'cannot go with' ocount --topdown --all-events touch ran
	write_metrics 'a=b + 1' 'b=2 * a' 'c=#num_cpu'
	assert_error 'the metric a depends on itself; fix the list mine' ocount --metrics=a touch ran
	assert_error 'there is no constant #num_cpu' ocount --metrics=c touch ran
	[[ ! -e ran ]] || fail "the command ran"
}

test_a_name_is_listed_once_for_its_cpu() {
	ophelp --cpu-type=zen4 --metrics --json >out
	assert_json '[.metrics[] | select(.name == "total_slots").formula] == ["6 * ls_not_halted_cyc"]' out
}

test_topdown_without_a_pmu_gives_the_reason() {
	! ophelp -d --json | jq -e '.timer | not' >/dev/null || skip "this machine has a PMU"
	assert_error 'there is no PMU' ocount --topdown true
}

test_constants_describe_this_machine() {
	write_metrics 'cpus=#num_cpus_online' 'cores=#num_cores' 'packages=#num_packages' \
		'hz=#system_tsc_freq' 'seconds=duration_time'
	ocount --json --metrics=cpus,cores,packages,hz,seconds sleep 0.1 >out
	assert_json "$HELPERS"'
		metric("cpus").value == '"$(getconf _NPROCESSORS_ONLN)"' and
		metric("cores").value == '"$(lscpu -p=CORE | grep -v '#' | sort -u | wc -l)"' and
		metric("packages").value == '"$(lscpu -p=SOCKET | grep -v '#' | sort -u | wc -l)"' and
		(metric("hz").value | . > 1e8 and . < 1e10) and
		(.elapsed_ns as $ns | metric("seconds").value | near($ns / 1e9))' out
}

test_each_thread_and_interval_has_its_own_figures() {
	import_metrics
	ocount --json -t --metrics=faults sh -c '/bin/true; /bin/true' >threads.json
	assert_json "$HELPERS"'(.threads | length > 1) and
		all(.threads[]; metric("faults").value == count("page-faults"))' threads.json
	ocount --json -i 50 --metrics=faults sleep 0.2 >intervals.json
	assert_json "$HELPERS"'
		([.intervals[] | metric("faults").value] | add) == metric("faults").value' intervals.json
}

test_topdown_ends_with_the_limit_and_a_command_that_runs() {
	import_metrics
	ocount --topdown=2 --json -f counts.json sh -c 'echo "a b" >>ran'
	assert_json '
		[.metrics[] | [.name, .level, (.value * 100 | round)]] == [["backend_bound", 1, 60],
			["core_bound", 2, 15], ["memory_bound", 2, 45], ["retiring", 1, 40]] and
		[.verdicts[].metric] == ["memory_bound"]' counts.json
	eval "$(jq -r '.verdicts[0].command | sub("cycles"; "default")' counts.json)"
	assert_equal "$(xargs <ran)" "a b a b" "what the two runs wrote"

	ocount --topdown true | tail -n 3 | xargs >end
	assert_grep '^The limit on true is the back end.* backend_bound takes 60 % of the slots\. To find where, run: operf -g -e cycles true$' end
}

run_tests "$@"
