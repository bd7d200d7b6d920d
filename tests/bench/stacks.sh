#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Stacks through qsort without frame pointers: how many are whole, their size, and what they cost.
# shellcheck source=tests/bench.sh
. "$(dirname "$0")/../bench.sh"

enter_scratch

operf -g -e cpu-clock:1000000 "$WORKLOADS/shapes" sort 3 2>/dev/null
perf record -q -o perf.data --call-graph dwarf -e cpu-clock -c 1000000 "$WORKLOADS/shapes" sort 3
opreport -c --json | jq -r '.events[0] | .samples as $all | .symbols[] | select(.symbol == "main") |
	"stacks that reach main: \(.inclusive_samples) of \($all) (target: at least 99 %)"'
ours=$(du -sb oprofile_data/samples/current | cut -f1) peer=$(stat -c %s perf.data)
printf 'whole recording / perf --call-graph dwarf: %d / %d bytes = %.4f (target: at most 0.1)\n' \
	"$ours" "$peer" "$(jq -n "$ours / $peer")"

median() { jq -s 'sort | .[length / 2 | floor]' "$1"; }

# The workload times itself, so starting and saving do not count. The runs take turns.
slowdown() {
	local method=$1 period=$((1000000000 / $2)) command=("$WORKLOADS/shapes" timed 0.3)

	rm -f ./*.ratios
	for ((i = 0; i < ${RUNS:-15}; i++)); do
		bare=$("${command[@]}")
		ours=$(operf -g --unwind="$method" -e "cpu-clock:$period" "${command[@]}" 2>/dev/null)
		peer=$(perf record -q -o perf.data -N -B --call-graph "$method" -e cpu-clock \
			-c "$period" "${command[@]}")
		jq -n "$ours / $bare" >>operf.ratios
		jq -n "$peer / $bare" >>perf.ratios
	done
	printf 'workload time, %-5s at %5d Hz: operf %.3f, perf %.3f of unsampled (target: no more than perf)\n' \
		"$method" "$2" "$(median operf.ratios)" "$(median perf.ratios)"
}

for rate in 1000 10000; do
	slowdown fp $rate
	slowdown dwarf $rate
done
