#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# How much sampling and tracing slow three real programs, beside perf with the same events.
# Each program times itself, so a recorder's starting and saving do not count.
# shellcheck source=tests/bench.sh
. "$(dirname "$0")/../bench.sh"

seconds_of() {
	local start=$EPOCHREALTIME

	"$@" >/dev/null
	awk -v start="$start" -v end="$EPOCHREALTIME" 'BEGIN { print end - start }'
}

# Each process keeps to a CPU: where the scheduler puts it would move its time more than we do.
run_fio() {
	taskset -c 1 fio --name=read --filename=data --size=64M --rw=randread --bs=4k --direct=1 \
		--ioengine=psync --output-format=json | jq '.jobs[0].read.runtime / 1000'
}

run_redis() {
	local port=$((20000 + $$ % 10000))

	# One program under two names; Debian's redis-server package would also start a service.
	taskset -c 0 bash -c "exec -a redis-server redis-check-rdb --bind 127.0.0.1 --port $port --save ''" \
		>/dev/null &
	wait_until redis-cli -p $port ping >/dev/null 2>&1
	seconds_of taskset -c 1 redis-benchmark -p $port -n 30000 -t set,get -q
	kill $!
	wait
}

run_compile() {
	printf '%s\0' "$TOP"/{lib/base,models}/*.c | seconds_of xargs -0 -n1 -P"$(nproc)" \
		gcc -O2 -c -D_GNU_SOURCE -DOPKI_VERSION='""' -I"$TOP" -I"$TOP/include" -I"$TOP/lib"
}

if (($#)); then
	"run_$1"
	exit
fi
(($(nproc) > 1)) || skip "needs two CPUs"
need_tracefs

self=$(realpath "$0")
enter_scratch

perf_sample=(perf record -q -N -B -e cpu-clock/freq=999/)
perf_trace=("${perf_sample[@]}" -m 16M -e 'sched:sched_switch/call-graph=fp/' -e sched:sched_wakeup
	-e 'raw_syscalls:*' -e 'block:block_rq_insert,block:block_rq_issue,block:block_rq_complete'
	-e 'irq:irq_handler_*,irq:softirq_entry,irq:softirq_exit,irq_vectors:call_function*')

# time_under WAY COMMAND...
time_under() {
	case $1 in
	plain | again) "${@:2}" ;;
	operf) operf "${@:2}" ;;
	perf) "${perf_sample[@]}" "${@:2}" ;;
	operf-trace) operf --trace "${@:2}" ;;
	perf-trace) "${perf_trace[@]}" "${@:2}" ;;
	esac >>"$1.times" 2>errors || fail "$(<errors)"
	# A recorder that drops records looks cheaper than it is.
	grep -i 'lost' errors || true
	rm -rf oprofile_data perf.data*
}

# By how many per cent the times of a way exceed the plain ones of the same round: the median, and
# the ends of its 95 % confidence interval.
slowdown() {
	paste "$1.times" plain.times again.times | awk '{ print 100 * ($1 / sqrt($2 * $3) - 1) }' |
		median_interval
}

echo "Slowdown in per cent. Targets: sampling at most 1; tracing at most 0.5 of perf's."
declare -A medians
for program in ${PROGRAMS:-fio redis compile}; do
	bash "$self" "$program" >/dev/null
	rm -f ./*.times
	for ((round = 0; round < ${RUNS:-15}; round++)); do
		for way in $(shuf -e plain again operf perf operf-trace perf-trace); do
			time_under "$way" bash "$self" "$program"
		done
	done
	for way in operf perf operf-trace perf-trace; do
		read -r median low high < <(slowdown $way)
		medians[$way]=$median
		printf '%-8s %-12s %6.1f  (%.1f to %.1f)\n' "$program" $way "$median" "$low" "$high"
	done
	printf '%-8s tracing, operf / perf: %.2f\n' "$program" \
		"$(jq -n "${medians[operf-trace]} / ${medians[perf-trace]}")"
done
