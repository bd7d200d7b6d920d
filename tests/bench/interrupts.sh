#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# What sampling takes from a program that only computes. Timing each interruption resolves a tenth
# of a per cent, which whole runs cannot on a shared machine.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
set -e

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

loop=(taskset -c "$(first_cpu)" "$WORKLOADS/interrupted" 1)
recorders=('perf record -q -N -B -F 999 -o perf.data' operf 'operf --frequency=499' 'operf --frequency=249'
	'operf -g --unwind=fp' 'operf -g')

for ((round = 0; round < ${RUNS:-11}; round++)); do
	for i in "${!recorders[@]}"; do
		read -ra recorder <<<"${recorders[i]}"
		jq -n "$("${recorder[@]}" "${loop[@]}" 2>/dev/null) - $("${loop[@]}")" >>"$i.added"
	done
done
echo "Per cent of a loop's time that goes to added interruptions (target for operf: at most 1):"
for i in "${!recorders[@]}"; do
	printf '  %-30s %5.2f\n' "${recorders[i]}" "$(jq -s 'sort | .[length / 2 | floor]' "$i.added")"
done
