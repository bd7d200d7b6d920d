#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# What sampling takes from a program that only computes. Timing each interruption is much steadier
# than timing whole runs, but misses what they do to the caches.
# shellcheck source=tests/bench.sh
. "$(dirname "$0")/../bench.sh"

enter_scratch

loop=(taskset -c "$(first_cpu)" "$WORKLOADS/interrupted" 0.3)
recorders=('perf record -q -N -B -F 999 -o perf.data' operf 'operf --frequency=499'
	'operf -g --unwind=fp' 'operf -g')

for ((round = 0; round < ${RUNS:-31}; round++)); do
	for i in "${!recorders[@]}"; do
		read -ra recorder <<<"${recorders[i]}"
		jq -n "$("${recorder[@]}" "${loop[@]}" 2>/dev/null) - $("${loop[@]}")" >>"$i.added"
	done
done
echo "Per cent of a loop's time that goes to added interruptions (target for operf: at most 1):"
for i in "${!recorders[@]}"; do
	printf '  %-30s %5.2f\n' "${recorders[i]}" "$(jq -s 'sort | .[length / 2 | floor]' "$i.added")"
done
