#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# What the stacks of waits add to a trace's cost for a pipe ping-pong, in the workload's CPU time.
# shellcheck source=tests/bench.sh
. "$(dirname "$0")/../bench.sh"

enter_scratch

# cpu_seconds FILE RECORDER...: adds the time of one run to the file.
cpu_seconds() {
	# shellcheck disable=SC2016 # the inner shell expands it
	"${@:2}" taskset -c "$(first_cpu)" bash -c \
		'TIMEFORMAT="%U %S"; { time perf bench sched pipe -l 100000 >/dev/null; } 2>used' 2>err
	awk '{ print $1 + $2 }' used >>"$1"
}

for ((round = 0; round < ${RUNS:-7}; round++)); do
	cpu_seconds plain env
	cpu_seconds traced operf --trace --event=none
	cpu_seconds stacks operf -g --trace --event=none
done

least() { sort -n "$1" | head -n 1; }

awk -v plain="$(least plain)" -v traced="$(least traced)" -v stacks="$(least stacks)" 'BEGIN {
	printf "A pipe ping-pong is slowed by %.0f %% under --trace, and by %.0f %% with -g:\n",
		100 * (traced / plain - 1), 100 * (stacks / plain - 1)
	printf "  %.1f points (target: at most 5), or %.0f ns a switch\n",
		100 * (stacks - traced) / plain, (stacks - traced) * 1e9 / 200000
}'
