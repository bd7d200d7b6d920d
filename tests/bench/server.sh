#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# What a trace costs Redis: CPU time for each request, with only the server traced.

# shellcheck source=tests/bench.sh
. "$(dirname "$0")/../bench.sh"

(($(nproc) > 1)) || skip "needs two CPUs"
need_tracefs

enter_scratch
port=$((20000 + $$ % 10000))
slices=12 requests=5000
# One program under two names; Debian's redis-server package would also start a service.
taskset -c 0 bash -c "exec -a redis-server redis-check-rdb --bind 127.0.0.1 --port $port --save ''" \
	>/dev/null &
server=$!
trap 'kill $server; rm -rf "$work"' EXIT
wait_until redis-cli -p $port ping >/dev/null 2>&1

# cpu_ns PID...: of all their threads.
cpu_ns() {
	local pid

	for pid; do cat /proc/"$pid"/task/*/schedstat; done | awk '{ ns += $1 } END { printf "%.0f", ns }'
}

# Prints the CPU time for a request of the server, and then of the processes named. The server's is
# that of its second cheapest slice, since the cheapest is often one that happened to sleep less.
load() {
	local before others slice

	others=$(cpu_ns "$@")
	for ((slice = 0; slice < slices; slice++)); do
		before=$(cpu_ns $server)
		taskset -c 1 redis-benchmark -p $port -n $((requests / 2)) -t set,get -q >/dev/null
		echo $((($(cpu_ns $server) - before) / requests))
	done | sort -n | sed -n 2p >slice
	# A recorder still has the last half second to write.
	(($# == 0)) || sleep 0.5
	echo "$(<slice)" $((($(cpu_ns "$@") - others) / slices / requests))
}

declare -A options=(
	[samples]="" [light]="--trace=light" [default]="--trace" [compress]="--trace --compress"
	[compact]="--trace --trace-format=compact" [no-waits]="--trace --unwind=fp"
)

measure() {
	case $1 in
	plain | again)
		load
		return
		;;
	perf)
		attach $server perf record -g -N -B -m 16M -D 1 -e cpu-clock/freq=999/ \
			-e 'sched:sched_switch,sched:sched_wakeup' -e 'raw_syscalls:*/call-graph=no/'
		load "$RECORDER"
		;;
	*)
		# shellcheck disable=SC2086 # they are several words
		attach $server operf --backend=builtin -g ${options[$1]}
		load "$(<oprofile_data/lock)"
		;;
	esac
	detach
	# A recorder that drops records looks cheaper than it is.
	grep -i lost recorder.log >&2 || true
}

read -ra ways <<<"${WAYS:-samples light default no-waits compress compact perf}"
load >/dev/null
for ((round = 0; round < 3 * ${RUNS:-7}; round++)); do
	for way in $(shuf -e plain again "${ways[@]}"); do
		measure "$way" >result
		cat result >>"$way"
	done
done
best_of 3 plain again "${ways[@]}"

declare -A targets=([light]="target: 5" [default]="target: 15" [compress]="target: 5 more than default"
	[no-waits]="target: within 5 of default")
echo "Redis alone, in us of CPU time a request: the median of the rounds, each the best of three, and its 95 % confidence interval"
awk '{ print $1 / 1000 }' plain again | row "server"
echo "Added under each recorder with call graphs, in per cent of that"
for way in "${ways[@]}"; do
	paste plain again "$way" | awk '{ print 100 * ($5 / sqrt($1 * $3) - 1) }' |
		row "$way: in the server" "${targets[$way]}"
	paste plain again "$way" | awk '{ print 100 * $6 / sqrt($1 * $3) }' | row "$way: in the recorder"
done
