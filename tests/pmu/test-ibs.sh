#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Linux's IBS driver on the simulator, which plants the values in tests/sim/ibs.c.
# shellcheck source=tests/pmu/lib.sh
. "$(dirname "$0")/lib.sh"

# Of every eight ops, two miss to DRAM in 200 cycles and one to a cache in 40.
assert_planted() {
	# shellcheck disable=SC2016
	assert_json '
		def share($n; $want): (. - $n * $want | fabs) <= 2 * ($n | sqrt);
		def source($name): .data_sources[] | select(.source == $name);
		.ops.samples as $n | .fetches.samples as $fetches | $n >= 16 and .all_ops and
		(.ops.loads | share($n; 4 / 8)) and (.ops.cache_misses | share($n; 3 / 8)) and
		(.ops.mispredicts | . > 0 and share($n; 1 / 8)) and
		(.ops | .tag_to_retire_cycles == 30 * $n and .l2_tlb_misses == .dram and
			.latency_cycles == 200 * .dram + 40 * .loads_from.l3) and
		source("dram").mean_latency_cycles == 200 and source("l3").mean_latency_cycles == 40 and
		[.data_addresses[:2][].address] == ["0x70001000", "0x70002000"] and
		([.op_instructions[].latency_cycles] | . == (sort | reverse) and .[0] > 0) and
		any(.op_functions[]; .symbol == "hot") and any(.fetch_functions[]; .symbol == "hot") and
		(.fetches.tlb_misses | . > 0 and share($fetches; 1 / 4)) and
		.fetches.latency_cycles == 5 * $fetches + 95 * .fetches.cache_misses' "$1"
}

record() {
	hide_kernel_symbols
	operf "$@" -e IBS_OP_ALL:2000000,IBS_OP_LOAD:2000000,ibs_fetch_all:1000000 \
		"$WORKLOADS/split" 1
	opreport --ibs --json >ibs.json
	assert_planted ibs.json
}

test_opreport_ranks_the_planted_values() {
	record --backend=builtin
	opreport --ibs=mispredicts >text
	assert_grep 'Ranked by mispredicts' text
	assert_grep '200[.0]* +0x70001000' text

	# A derived event has its share of the same samples.
	opreport -l --json >plain.json
	assert_equal "$(jq -c '[.events[:2][].samples]' plain.json)" \
		"$(jq -c '[.ops.samples, .ops.loads]' ibs.json)"
	opcontrol --check >check
	assert_grep '^AMD IBS +yes' check
}

test_the_driver_records_the_same() {
	load_driver
	record --backend=driver
	records oprofile_data samples >listing
	assert_equal "$(grep -c ' exact' listing)" "$(grep -c '^sample' listing)" "exact samples"
}

# Linux hands precise cycles to IBS. It knows no levels, and takes only multiples of 16.
test_precise_cycles_through_a_lease() {
	local spin=("$WORKLOADS/split" 1)

	hide_kernel_symbols
	load_driver
	operf --backend=driver --callgraph --unwind=fp \
		-e cycles:4000001:0:0:1:pp,instructions:9000000 "${spin[@]}"
	opreport -l --json >profile.json
	assert_json '.trust.pmu == "lease" and (.events[0] |
		(.symbols | max_by(.samples).symbol) == "hot" and
		(.event_count / .samples | . > 3.8e6 and . < 4.2e6))' profile.json
	records oprofile_data samples >listing
	grep ' event=0 ' listing >precise
	grep ' event=1 ' listing >plain
	assert_equal "$(grep -c ' user.* exact' precise)" "$(wc -l <precise)" "exact user samples"
	assert_no_grep ' exact' plain

	assert_error 'only cycles and retired ops' operf --backend=driver -e instructions:p true
	assert_error 'only cycles and retired ops' operf --backend=driver -e cycles:ppp true
}

# The registers that perf passes with a tagged instruction cannot be unwound.
test_precise_samples_have_whole_kernel_stacks() {
	load_driver
	operf --backend=driver --callgraph --unwind=fp -e cycles:6000000:p \
		dd if=/dev/urandom of=/dev/null bs=1M count=30
	opexport --format=folded >stacks
	assert_grep 'do_syscall_64.*;vfs_read.*;.*chacha' stacks
}

test_the_libibs_example_reports_the_planted_values() {
	"$BUILD/tests/ibs-example" >out
	assert_grep '^256 ops, 1[1-4][0-9] loads, (8[0-9]|9[0-9]|10[0-9]) misses' out
	assert_grep '^slowest: 200 cycles for address 0x70001000' out
}

test_every_function_and_option_of_libibs() {
	assert_status 0 "$BUILD/tests/ibs-client"
	[[ ! -s out && ! -s err ]] || fail "libibs printed unasked"
	assert_grep "^IBS OP    samples: $(grep -c '^Got IBS OP sample on cpu' op.ibs)\$" op.ibs
	assert_grep '^Got IBS FETCH sample on cpu 1$' fetch.ibs
	assert_grep '^op 200 0x70001000 on 0$' ops.txt
	assert_no_grep ' on 1$' ops.txt
	assert_grep "^IBS FETCH samples: $(grep -cE '^fetch (5|100)$' fetches.txt)\$" fetches.txt
}

pmu_tests zen4 "$@"
