#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# ocount --topdown beside Debian's newest perf, on simulated parts that are given plausible rates.
# shellcheck source=tests/pmu/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/guest/driver.sh
. "$TOP/tests/guest/driver.sh"

WORKLOAD=(taskset -c 0 "$WORKLOADS/split" 1)

# Events a microsecond, beside 2000 cycles. On each part, waits for memory take most of the slots.
set_rates() {
	case $PMU in
	skylake)
		sim_rates 0x019c=1600 0x400019c=300 0x010e=3000 0x02c2=2400 0x010d=50 0xc5=30 \
			0x10401c3=10 0x140014a3=560 0x40a6=40 0x40004a3=640 0x02a6=200 0x04a6=400 \
			0x04c2=200 0xc0=2200 0x023c=25 0x013c=25
		;;
	sapphirerapids)
		sim_rates 0x0400=12000 0x10ad=240 0x8000=3600 0x8100=960 0x8200=2640 0x8300=4800 \
			0x8400=600 0x8500=840 0x8600=1680 0x8700=3000
		;;
	zen4)
		sim_rates 0x1000001a0=2400 0x1060001a0=240 0x100001ea0=4200 0x1000060a0=600 \
			0xc1=3600 0x07aa=4800 0xc3=30 0x96=10 0xa2d6=600 0x02d6=1000 0x1000000c2=360
		;;
	esac
}

# Prints an object of perf's figures, in percent.
perf_figures() {
	local groups=TopdownL1,TopdownL2

	[[ $PMU != zen4 ]] || groups=PipelineL1,PipelineL2
	"$PERF_ROOT/usr/lib64/ld-linux-x86-64.so.2" --library-path "$PERF_ROOT/usr/lib/x86_64-linux-gnu" \
		"$PERF_ROOT/usr/bin/perf" stat --json-output -o perf.out -M "$groups" "${WORKLOAD[@]}" >&2
	grep '^{' perf.out | jq -s 'map(select(."metric-unit" // "" | startswith("%")) |
		{key: (."metric-unit" | split(" ") | last), value: (."metric-value" | tonumber)}) |
		from_entries'
}

test_both_levels_are_within_two_points_of_perf() {
	local name

	set_rates
	watchdog_off
	perf_figures >perf.json
	assert_between "$(jq length perf.json)" 12 13 "perf's figures"
	ocount --topdown=2 --json -f ours.json "${WORKLOAD[@]}"
	assert_json '[.verdicts[].metric] == ["memory_bound"]' ours.json
	assert_equal "$(jq '.metrics | length' ours.json)" "$(jq length perf.json)" "our figures"

	# perf's names are aliases of ours, which --metrics takes in the order given.
	ocount --metrics="$(jq -r 'keys | join(",")' perf.json)" --json -f aliases.json true
	jq -rs '.[0] as $perf | (.[1].metrics | INDEX(.name)) as $ours | [$perf | keys[]] as $theirs |
		.[2].metrics | to_entries[] |
		"\(.value.name) \($perf[$theirs[.key]]) \($ours[.value.name].value * 100)"' \
		perf.json ours.json aliases.json | tee "$GUEST_RESULTS/topdown-$PMU" >pairs
	while read -r name theirs ours; do
		assert_between "$(awk "BEGIN { print $ours - $theirs }")" -2 2 "$name: $ours less $theirs"
	done <pairs
}

# The watchdog leaves Skylake and Zen 4 one counter short for the first level.
test_multiplexed_figures_say_so() {
	set_rates
	assert_status 0 ocount --topdown "${WORKLOAD[@]}"
	if [[ $PMU == sapphirerapids ]]; then
		assert_grep '^  backend_bound +(39|40)\.[0-9] % +100\.00$' out
		assert_no_grep . err
		return
	fi
	assert_grep '^  backend_bound +[0-9.]+ % +[0-9]{2}\.[0-9]+  \(estimated\)$' out
	assert_grep 'multiplexed \(the NMI watchdog holds a counter\)' err
	xargs <out >joined
	assert_grep 'The limit on taskset is the back end.*estimated from [0-9]+ % of the time' joined

	assert_status 0 ocount --topdown --group --json "${WORKLOAD[@]}"
	assert_json 'all(.metrics[]; .value == null and .percent_counted == 0) and .verdicts == []' out

	watchdog_off
	assert_status 0 ocount --topdown --json "${WORKLOAD[@]}"
	assert_json 'all(.metrics[]; .percent_counted == 100) and .warnings == []' out
}

test_the_command_at_the_end_finds_the_hot_function() {
	set_rates
	hide_kernel_symbols
	ocount --topdown=2 --json -f ours.json "${WORKLOAD[@]}"
	eval "$(jq -r '.verdicts[0].command' ours.json)"
	opreport -l --json >profile.json
	assert_json '[.events[0].symbols[] | select(.image | endswith("/split"))] |
		max_by(.samples).symbol == "hot"' profile.json
}

test_shares_of_the_slots_are_counted_in_their_group() {
	set_rates
	ocount --json -f counts.json -t -e topdown-retiring,instructions "${WORKLOAD[@]}"
	assert_json '[.events[].name] == ["topdown-retiring", "instructions", "slots"] and
		(.events[0].count / .events[2].count | . > 0.28 and . < 0.32)' counts.json

	taskset -c 1 sh -c 'while :; do :; done' &
	defer kill $!
	ocount --topdown --group -C 1 --json -i 1000:2 >cpu.json
	assert_json '.metrics[3] | .name == "retiring" and (.value - 0.3 | fabs < 0.03)' cpu.json
	assert_json '.verdicts[0].command | endswith(" --system-wide --cpu=1")' cpu.json
}

[[ ${PMU-} == sapphirerapids ]] || unset -f test_shares_of_the_slots_are_counted_in_their_group
if [[ -z ${IN_GUEST-} ]]; then
	PERF_ROOT=$("$TOP/tests/guest/root" newest linux-perf) || exit
	GUEST_EXPORT+=' PERF_ROOT'
fi
pmu_tests 'skylake zen4 sapphirerapids' "$@"
