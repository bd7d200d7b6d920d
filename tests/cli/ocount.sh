#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# ocount on software events. tests/pmu/test-ocount.sh has the hardware ones.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

test_page_faults_of_a_process_tree_agree_with_perf() {
	local tree=(sh -c "$WORKLOADS/faults 2000; $WORKLOADS/faults 1000") theirs

	need_command perf
	perf stat -x, -o perf.csv -e page-faults "${tree[@]}"
	theirs=$(awk -F, '/page-faults/ { print $1 }' perf.csv)
	ocount --json --output-file=counts.json -e page-faults "${tree[@]}"
	assert_json ".schema == 1 and (.events[0] | .name == \"page-faults\" and .count > 18000 and
		(.count - $theirs | fabs) < $theirs / 100 and .scaled == .count and
		.percent_counted == 100)" counts.json
}

test_each_thread_of_a_command_has_its_own_count() {
	ocount -t --json -e faults "$WORKLOADS/faults" 2000 >counts.json
	assert_json '[.threads[].events[0].count] as $counts |
		($counts | map(. / 1000 | floor) | .[0] == 2 and sort == [2, 4, 6]) and
		($counts | add) == .events[0].count' counts.json
}

test_cpus_add_up_and_levels_are_apart() {
	need_root
	ocount -c --json -e faults,faults:0:1:0,faults:u "$WORKLOADS/faults" 500 >counts.json
	assert_json '([.cpus[].events[0].count] | add) == .events[0].count and
		all(.cpus[].events[]; .percent_counted == 100) and
		([.events[].count] | .[0] == .[1] + .[2] and .[2] > 3000 and .[1] < 100)' counts.json
	ocount -b -e faults:0:0:1,cs true >rows
	assert_grep '^page-faults:0:0:1,[0-9]+,100.00$' rows
}

# attach OPTION: counts a running workload, which begins once the counters are there.
attach() {
	local workload counter

	mkfifo gate
	"$WORKLOADS/faults" 1000 wait <gate &
	workload=$!
	defer kill "$workload"
	exec 3>gate
	wait_until grep -q '(faults) S' "/proc/$workload/stat"
	ocount "$1" "$workload" --json -f counts.json -e faults 3>&- &
	counter=$!
	defer kill "$counter"
	wait_until test -e counts.json
	echo >&3
	wait "$counter"
}

test_a_process_is_counted_with_what_it_starts_until_it_ends() {
	attach --process-list
	assert_between "$(jq '.events[0].count' counts.json)" 6000 6300
}

test_a_thread_is_counted_alone() {
	attach --thread-list
	assert_between "$(jq '.events[0].count' counts.json)" 1000 1200
}

test_intervals_count_from_zero_and_add_up() {
	# shellcheck disable=SC2016 # the command's own shell expands it
	ocount -i 20 --json -f counts.json -e task-clock \
		sh -c 'until [ "$(grep -c wall_time_ns counts.json)" -ge 3 ]; do sleep 0.01; done'
	assert_json '(.intervals | length > 2) and
		([.intervals[].events[0].count] | add) == .events[0].count' counts.json

	sleep 60 &
	defer kill $!
	ocount -p $! -t -b -i 100:2 -e cs >rows
	assert_equal "$(sed -E 's/^(timestamp),[0-9]+\.[0-9]$/\1/; s/,[0-9]+,100.00$//' rows | xargs)" \
		"timestamp $!,context-switches timestamp $!,context-switches"
}

test_the_heading_names_every_process() {
	sleep 60 &
	defer kill $!
	ocount -p $! -p $$ -e faults --duration=10ms >counts
	assert_grep "^Event counts for process $!,$$, over " counts
}

test_a_signal_ends_counting_with_a_report() {
	local counter signal status

	# A job in the background ignores SIGINT, so the command gets SIGTERM for it.
	for signal in TERM INT; do
		rm -f started counts
		status=0
		ocount -f counts -e task-clock sh -c 'touch started; exec sleep 60' &
		counter=$!
		defer kill "$counter"
		wait_until test -e started
		kill -$signal "$counter"
		wait "$counter" || status=$?
		assert_equal "$status" 143 "the command's status after SIG$signal"
		assert_grep 'task-clock +[0-9,]+ ' counts
	done
}

test_the_default_set_says_when_it_is_software_only() {
	assert_status 7 ocount --json sh -c 'exit 7'
	if compgen -G '/sys/bus/event_source/devices/cpu*' >/dev/null; then
		assert_json 'any(.events[]; .name == "cycles")' out
		return
	fi
	assert_json '[.events[].name] == ["task-clock", "context-switches", "cpu-migrations",
		"page-faults"] and (.warnings[0] | test("software events only.*no PMU"))' out
	assert_error 'cycles: there is no PMU.*such as cpu-clock' ocount -e cycles touch ran
	[[ ! -e ran ]]
	assert_status 0 ocount --all-events -b true
	assert_grep '^major-faults,' out
}

test_an_event_from_sysfs() {
	need_root
	[[ -e /sys/bus/event_source/devices/msr/events/tsc ]] || skip "the kernel has no msr/tsc/"
	ocount -b -e msr/tsc/,TSC,msr/event=0/ true >rows
	assert_equal "$(grep -cE ',[1-9][0-9]{4,},100.00$' rows)" 3
}

test_an_ordinary_user_is_told_what_is_left_out() {
	need_root
	(($(</proc/sys/kernel/perf_event_paranoid) == 2)) || skip "perf_event_paranoid is not 2"
	mkdir -p bin share/opki
	cp "$BUILD/bin/ocount" bin
	cp -r "$BUILD/share/opki/events" share/opki
	assert_status 0 setpriv --reuid=65534 --regid=65534 --clear-groups bin/ocount --json \
		-e faults,cs true
	assert_json '.events | .[0].count > 0 and (.[0].kernel | not) and .[1].count == null' out
	assert_grep 'user mode only' err
}

test_mistakes_get_one_message_and_run_nothing() {
	echo precious >kept
	assert_error 'did you mean page-faults' ocount -f kept -e page-fault touch ran
	assert_error "cannot run 'no-such-program'" ocount -f kept -e cs no-such-program
	assert_error 'cannot write missing/file' ocount -f missing/file -e cs touch ran
	assert_error 'exactly one of' ocount -p $$ touch ran
	assert_error 'exactly one of' ocount
	assert_error 'no process 4194305' ocount -e cs -p 4194305
	assert_error 'CPU 65000 is not online' ocount -e cs -C 65000
	assert_error 'bad interval' ocount -i 0 touch ran
	assert_error 'only one of' ocount -t -c touch ran
	assert_error 'cannot write' ocount -f /dev/full -e cs true
	[[ ! -e ran && $(<kept) == precious ]]
}

run_tests "$@"
