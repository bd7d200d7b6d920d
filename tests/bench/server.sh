#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# What a trace costs Redis: CPU time for each request, with only the server traced.
#
# A virtual CPU's speed changes by half from one second to the next. So the traced server has an
# untraced twin on the same CPU, and they are loaded in turns of a twentieth of a second. The twin
# runs the hooks too; their share of its profile is added.

# shellcheck source=tests/bench.sh
. "$(dirname "$0")/../bench.sh"

(($(nproc) > 1)) || skip "needs two CPUs"
need_tracefs

enter_scratch
REQUESTS=4000
HOOKS='bpf_trace_run|trace_syscall_|syscall_trace_enter|syscall_exit_work|perf_trace_'
declare -A pids ports=([traced]=$((20000 + $$ % 5000)) [twin]=$((25000 + $$ % 5000)))

for name in traced twin; do
	# One program under two names; Debian's redis-server package would also start a service.
	taskset -c 0 bash -c "exec -a redis-server redis-check-rdb --bind 127.0.0.1 --save '' \
		--port ${ports[$name]}" >/dev/null &
	pids[$name]=$!
done
trap 'kill "${pids[@]}"; rm -rf "$work"' EXIT
for port in "${ports[@]}"; do
	wait_until redis-cli -p "$port" ping >/dev/null 2>&1
done

# cpu_ns PID: of all its threads.
cpu_ns() { cat /proc/"$1"/task/*/schedstat | awk '{ ns += $1 } END { printf "%.0f", ns }'; }

# load SERVER [TURNS]: prints its CPU time for a request, in ns.
load() {
	local before after requests=$((${2:-1} * REQUESTS))

	read -r before _ <"/proc/${pids[$1]}/schedstat"
	taskset -c 1 redis-benchmark -p "${ports[$1]}" -n $((requests / 2)) -t set,get -q >/dev/null
	read -r after _ <"/proc/${pids[$1]}/schedstat"
	echo $(((after - before) / requests))
}

share_in_hooks() {
	perf record -q -g -N -B -F 10000 -o twin.data -p "${pids[twin]}" -- taskset -c 1 \
		redis-benchmark -p "${ports[twin]}" -n 40000 -t set,get -q >/dev/null
	perf script -i twin.data -F ip,sym 2>/dev/null |
		awk -v RS= -v hooks="$HOOKS" '$0 ~ hooks { found++ } END { print found / NR }'
}

declare -A options=(
	[samples]="" [light]="--trace=light" [default]="--trace" [compress]="--trace --compress"
	[compact]="--trace --trace-format=compact" [no-wait-stacks]="--trace --unwind=fp"
)
declare -A targets=(
	[light]="target: 5" [default]="target: 15" [compress]="target: 5 more than default"
	[no-wait-stacks]="target: within 5 of default"
)

measure() {
	local turns=${RUNS:-81} recorder before used hooks turn

	if [[ $1 == perf ]]; then
		attach "${pids[traced]}" perf record -g -N -B -m 16M -D 1 -e cpu-clock/freq=999/ \
			-e 'sched:sched_switch,sched:sched_wakeup' -e 'raw_syscalls:*/call-graph=no/'
		recorder=$RECORDER
	else
		# shellcheck disable=SC2086 # they are several words
		attach "${pids[traced]}" operf --backend=builtin -g ${options[$1]}
		recorder=$(<oprofile_data/lock)
	fi
	before=$(cpu_ns "$recorder")
	for ((turn = 0; turn < turns; turn++)); do
		echo "$(load traced) $(load twin)"
	done >turns
	# A recorder still has the last half second to write.
	sleep 0.6
	used=$((($(cpu_ns "$recorder") - before) / turns / REQUESTS))
	hooks=$(share_in_hooks)
	detach
	# A recorder that drops records looks cheaper than it is.
	grep -i lost recorder.log >&2 || true

	awk "{ print 100 * (\$1 / \$2 / (1 - $hooks) - 1) }" turns | row "$1" "${targets[$1]}"
	awk "{ twin += \$2 } END { printf \"      in the recorder: %.1f; in the untraced twin: %.1f\\n\",
		100 * $used / (twin / NR * (1 - $hooks)), 100 * $hooks / (1 - $hooks) }" turns
}

load traced 5 >/dev/null
echo "Redis alone takes $(load twin 10) ns of CPU time a request."
echo "Per cent added by each recorder with call graphs: the median, and its 95 % confidence interval"
for way in ${WAYS:-samples light default no-wait-stacks compress compact perf}; do
	measure "$way"
done
