#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# How much sampling and tracing slow three real programs, beside perf with the same events.
# Each program times itself, so a recorder's starting and saving do not count.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
set -e

seconds_of() {
	local start=$EPOCHREALTIME

	"$@" >/dev/null
	awk -v start="$start" -v end="$EPOCHREALTIME" 'BEGIN { print end - start }'
}

run_fio() {
	fio --name=read --filename=data --size=64M --rw=randread --bs=4k --direct=1 --ioengine=psync \
		--output-format=json | jq '.jobs[0].read.runtime / 1000'
}

run_redis() {
	local port=$((20000 + $$ % 10000))

	# One program under two names; Debian's redis-server package would also start a service.
	(exec -a redis-server redis-check-rdb --bind 127.0.0.1 --port $port --save '' >/dev/null) &
	wait_until redis-cli -p $port ping >/dev/null 2>&1
	seconds_of redis-benchmark -p $port -n 20000 -t set,get -q
	kill $!
	wait
}

run_compile() {
	printf '%s\0' "$TOP"/lib/base/*.c | seconds_of xargs -0 -n1 -P"$(nproc)" \
		gcc -O2 -c -D_GNU_SOURCE -DOPKI_VERSION='""' -I"$TOP/include" -I"$TOP/lib"
}

if (($#)); then
	"run_$1"
	exit
fi
if ((EUID != 0)); then
	echo "skipped: needs root"
	exit
fi
# perf needs tracefs, which only this script should see.
if [[ ! -d /sys/kernel/tracing/events ]]; then
	exec unshare --mount sh -c 'mount -t tracefs tracefs /sys/kernel/tracing && exec bash "$0"' "$0"
fi

self=$(realpath "$0")
work=$(mktemp -d -p "$BUILD")
trap 'rm -rf "$work"' EXIT
cd "$work"

perf_sample=(perf record -q -N -B -e cpu-clock/freq=1000/)
perf_trace=("${perf_sample[@]}" -m 16M -e 'sched:sched_switch/call-graph=fp/' -e sched:sched_wakeup
	-e 'raw_syscalls:*' -e 'block:block_rq_insert,block:block_rq_issue,block:block_rq_complete'
	-e 'irq:irq_handler_*,irq:softirq_entry,irq:softirq_exit,irq_vectors:call_function*')

# The median, over the rounds, of the per cent by which the times in $1 exceed the plain ones.
slowdown() {
	paste "$1" plain | awk '{ print 100 * ($1 / $2 - 1) }' | sort -g |
		awk '{ v[NR] = $1 } END { print v[int((NR + 1) / 2)] }'
}

echo "Slowdown in per cent. Targets: sampling at most 1; tracing at most 0.5 of perf's."
printf '%-8s %8s %8s %8s %14s %8s %6s\n' '' noise operf perf 'operf --trace' perf ratio
for program in fio redis compile; do
	command=(bash "$self" "$program")
	"${command[@]}" >/dev/null
	rm -f ./*.times plain
	for ((round = 0; round < ${RUNS:-11}; round++)); do
		operf "${command[@]}" >>sampled.times 2>/dev/null
		"${command[@]}" >>plain
		"${perf_sample[@]}" "${command[@]}" >>perf-sampled.times
		"${command[@]}" >>again.times
		operf --trace "${command[@]}" >>traced.times 2>/dev/null
		"${perf_trace[@]}" "${command[@]}" >>perf-traced.times
		rm -rf oprofile_data perf.data*
	done
	ours=$(slowdown traced.times) peer=$(slowdown perf-traced.times)
	printf '%-8s %8.1f %8.1f %8.1f %14.1f %8.1f %6.2f\n' $program "$(slowdown again.times)" \
		"$(slowdown sampled.times)" "$(slowdown perf-sampled.times)" "$ours" "$peer" \
		"$(jq -n "$ours / $peer")"
done
