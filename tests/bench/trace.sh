#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The time that tracing adds to a system call, beside perf's and beside empty BPF programs'.

# shellcheck source=tests/bench.sh
. "$(dirname "$0")/../bench.sh"

need_tracefs

enter_scratch
loop=("$WORKLOADS/traced" getppid 1000000)
lost=0

for ((round = 0; round < ${RUNS:-11}; round++)); do
	"${loop[@]}" >>plain
	bpf-floor "${loop[@]}" >>floor
	operf --backend=builtin --trace "${loop[@]}" >>ours 2>/dev/null
	lost=$((lost + $(jq .lost_records oprofile_data/samples/current/manifest.json)))
	perf record -q -e raw_syscalls:sys_enter,raw_syscalls:sys_exit "${loop[@]}" >>peer
	rm -rf oprofile_data perf.data
done

median() { sort -n "$1" | awk '{ v[NR] = $1 } END { print v[int((NR + 1) / 2)] }'; }
least() { sort -n "$1" | head -n 1; }

# Other machines on the same host only ever add time, so the least run is the steadier figure.
for pick in median least; do
	awk -v pick=$pick -v plain="$($pick plain)" -v floor="$($pick floor)" \
		-v ours="$($pick ours)" -v perf="$($pick peer)" 'BEGIN {
		printf "By the %s run, getppid takes %.0f ns. Added ns, and the ratio to perf:\n", pick, plain
		printf "  %-30s %6.0f\n", "perf record -e raw_syscalls", perf - plain
		printf "  %-30s %6.0f  %.2f  (the floor)\n", "empty BPF programs", floor - plain,
			(floor - plain) / (perf - plain)
		printf "  %-30s %6.0f  %.2f  (target: at most 0.25)\n", "operf --trace", ours - plain,
			(ours - plain) / (perf - plain)
	}'
done
echo "Records lost, at 1,000,000 calls a run: $lost  (target: 0)"
