#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# What the stacks of waits add to a trace's cost for a pipe ping-pong on one CPU.
# shellcheck source=tests/bench.sh
. "$(dirname "$0")/../bench.sh"

enter_scratch

# round_trips FILE RECORDER...: adds the microseconds of a round trip in each of many short runs.
round_trips() {
	"${@:2}" taskset -c "$(first_cpu)" bash -c \
		'for _ in {1..10}; do perf bench sched pipe -l 3000; done' 2>err |
		awk '$2 == "usecs/op" { print $1 }' >>"$1"
}

for ((round = 0; round < ${RUNS:-15}; round++)); do
	round_trips plain env
	round_trips traced operf --trace --event=none
	round_trips stacks operf -g --trace --event=none
done

least() { sort -g "$1" | head -n 1; }

awk -v plain="$(least plain)" -v traced="$(least traced)" -v stacks="$(least stacks)" 'BEGIN {
	printf "A round trip of %.2f us is slowed by %.0f %% under --trace, and by %.0f %% with -g:\n",
		plain, 100 * (traced / plain - 1), 100 * (stacks / plain - 1)
	printf "  %.1f points (target: at most 5), or %.0f ns a switch\n",
		100 * (stacks - traced) / plain, (stacks - traced) * 1000 / 2
}'
