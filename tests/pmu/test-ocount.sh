#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# ocount on hardware events. The simulator's rates are in tests/sim/sim.h: for each microsecond,
# 2000 cycles, 3000 instructions, 400 branches, 20 mispredictions, and 100 + code of the others.
# shellcheck source=tests/pmu/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/guest/driver.sh
. "$TOP/tests/guest/driver.sh"

# shellcheck disable=SC2016
HELPERS='
	def near($want; $share): . > $want * (1 - $share) and . < $want * (1 + $share);
	def event($name): .events[] | select(.name == $name);
	def figure($name): .derived[] | select(.name == $name) | .value;'

# Eight events of Golden Cove and Skylake alike, for general counters only.
MANY=L2_RQSTS.MISS,L2_RQSTS.REFERENCES,L1D.REPLACEMENT,LD_BLOCKS.NO_SR,MACHINE_CLEARS.SMC
MANY+=,BR_INST_RETIRED.NEAR_CALL,BR_INST_RETIRED.NEAR_RETURN,L2_LINES_IN.ALL

test_the_default_set_and_its_figures() {
	ocount --json -f counts.json "$WORKLOADS/split" 0.3
	assert_json "$HELPERS"'
		(figure("ipc") | near(1.5; 0.03)) and (figure("branch_miss_percent") | near(5; 0.03)) and
		(figure("clock_ghz") | near(2; 0.25)) and .warnings == [] and
		all(.events[]; .percent_counted == 100 and .count == .scaled)' counts.json
}

test_more_events_than_counters_take_turns() {
	ocount --json -f counts.json -e "task-clock,$MANY" "$WORKLOADS/split" 0.6
	assert_json "$HELPERS"'
		(event("task-clock").count / 1000) as $us |
		all(.events[1:][]; .percent_counted > 10 and .percent_counted < 90 and
			(.scaled * .percent_counted / 100 / .count | near(1; 0.01))) and
		(event("L1D.REPLACEMENT").scaled / $us | near(100 + 81; 0.25)) and
		(event("L2_RQSTS.MISS").scaled / $us | near(100 + 36; 0.25))' counts.json

	ocount --all-events -b -f all.csv "$WORKLOADS/split" 0.3
	assert_between "$(wc -l <all.csv)" 90 400 events
	assert_grep '^instructions,[1-9][0-9]*,[0-9]{1,2}\.[0-9]+$' all.csv
	assert_grep '^L1D,([1-9][0-9]*|not counted),' all.csv
}

# On a busy host, the kernel takes a good part of a second to start a program.
test_user_and_kernel_add_up() {
	ocount --json -f counts.json -g -e instructions,INST_RETIRED:0:1:0,inst_retired.any_p:u \
		"$WORKLOADS/split" 2
	assert_json "$HELPERS"'
		[.events[].count] as [$all, $kernel, $user] |
		$kernel > 0 and $user > $kernel and ($kernel + $user | near($all; 0.01))' counts.json
}

# With the watchdog on the fixed counter for cycles, one more cycles event takes a general one.
test_a_group_that_needs_the_watchdogs_counter_is_not_counted() {
	local group=cycles,L2_RQSTS.MISS,L1D.REPLACEMENT,LD_BLOCKS.NO_SR,L2_LINES_IN.ALL

	assert_status 0 ocount --group --json -e "page-faults,$group" "$WORKLOADS/split" 0.1
	assert_json '.events[0].count > 0 and all(.events[1:][]; .count == null)' out
	assert_grep 'never got a counter, and the NMI watchdog holds one' err
	assert_error 'conflict: between them' ocount --group -e "$MANY" true

	watchdog_off
	ocount --group -b -e "$group" "$WORKLOADS/split" 0.1 >rows
	assert_equal "$(grep -c ',100.00$' rows)" 5 "events counted without the watchdog"
}

test_cpus_and_the_whole_system() {
	ocount -s -c --duration=300ms --json -e cpu-clock,instructions >all.json
	assert_json "$HELPERS"'
		[.cpus[].cpu] == [0, 1] and
		([.cpus[] | event("instructions").count] | add) == event("instructions").count and
		event("instructions").count > 0 and all(.cpus[]; event("cpu-clock").count > 2e8)' all.json
	ocount -C 1 -c -b -i 100:2 -e cycles >rows
	assert_equal "$(sed -E 's/^(timestamp),[0-9.]+$/\1/; s/,[1-9][0-9]*,100.00$//' rows | xargs)" \
		"timestamp 1,cycles timestamp 1,cycles"
}

# CPU 0 is the big core, and the small one runs a third as many instructions. Time on one kind of
# core must not scale up the count of the other.
test_one_name_counts_on_both_kinds_of_core() {
	ocount --json -f counts.json -e task-clock,instructions,BR_INST_RETIRED.ALL_BRANCHES,cycles \
		sh -c "taskset -c 0 $WORKLOADS/split 0.2; taskset -c 1 $WORKLOADS/split 0.2"
	assert_json "$HELPERS"'
		[event("instructions")] as [$big, $small] |
		[$big.core, $small.core] == ["cpu_core", "cpu_atom"] and
		($big.scaled / 3 + $small.scaled) / event("task-clock").count < 1.05 and
		all(.events[]; .count > 0 and .percent_counted > 99) and
		([event("BR_INST_RETIRED.ALL_BRANCHES")] | length == 2) and
		([figure("ipc")] | (.[0] | near(1.5; 0.03)) and (.[1] | near(0.5; 0.03)))' counts.json
	ocount -b -e cpu_atom/instructions/,L1D.REPLACEMENT true | cut -d, -f1 >names
	assert_equal "$(xargs <names)" "cpu_atom/instructions/ cpu_core/L1D.REPLACEMENT/"
}

test_topdown_has_a_tree_for_both_kinds_of_core() {
	sim_rates 0x0400=12000 0x10ad=1 0x8000=3600 0x8100=1200 0x8200=1200 0x8300=6000 \
		0x0071=5000 0x0074=1000 0x00c2=3000
	ocount --topdown --json -f counts.json \
		sh -c "taskset -c 0 $WORKLOADS/split 0.2; taskset -c 1 $WORKLOADS/split 0.2"
	assert_json '
		[.metrics[] | [.core, (.value * 10 | round)]] ==
			([1, 1, 5, 3] | map(["cpu_core", .])) + ([5, 1, 1, 3] | map(["cpu_atom", .])) and
		[.verdicts[] | [.core, .metric]] ==
			[["cpu_core", "backend_bound"], ["cpu_atom", "frontend_bound"]] and
		(.verdicts[1].text | test("in its [0-9.]+ m?s on cpu_atom,"))' counts.json
}

# Each part runs only the tests that are about it.
for name in $(compgen -A function test_); do
	[[ ${PMU-} != skylake || $name != *both_kinds* ]] || unset -f "$name"
	[[ ${PMU-} != alderlake || $name == *both_kinds* ]] || unset -f "$name"
done
pmu_tests 'skylake alderlake' "$@"
