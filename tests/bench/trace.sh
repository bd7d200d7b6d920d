#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# What tracing costs a system call, traced or not; a trace's size; and a recorder's start.

# shellcheck source=tests/bench.sh
. "$(dirname "$0")/../bench.sh"

need_tracefs

enter_scratch
loop=(taskset -c "$(first_cpu)" "$WORKLOADS/traced" getppid "${CALLS:-1000000}")
current=oprofile_data/samples/current
sleep infinity &
bystander=$!
trap 'kill $bystander; rm -rf "$work"' EXIT

lost() { jq .lost_records $current/manifest.json; }

# measure WAY: prints the CPU time of a call.
measure() {
	case $1 in
	plain) "${loop[@]}" ;;
	floor) bpf-floor "${loop[@]}" ;;
	perf) perf record -q -e raw_syscalls:sys_enter,raw_syscalls:sys_exit "${loop[@]}" ;;
	beside-*)
		attach $bystander operf --backend=builtin --events=none --trace="${1#beside-}"
		"${loop[@]}"
		detach
		;;
	*)
		operf --backend=builtin --trace "--${1/-format-/-format=}" "${loop[@]}" 2>/dev/null
		lost >>"$1.lost"
		((round)) || jq -n "$(cat $current/*ki.[bc]*.* | wc -c) / $(likireport records --json 2>/dev/null |
			jq .trust.records)" >>"$1.bytes"
		;;
	esac
	rm -rf oprofile_data perf.data
}

ours=(trace-format-ki compress trace-format-compact)
timed=(plain floor perf beside-light beside-default trace-format-ki)
for ((round = 0; round < 4 * ${RUNS:-7}; round++)); do
	ways=("${timed[@]}")
	((round >= 3)) || ways+=("${ours[@]:1}")
	for way in $(shuf -e "${ways[@]}"); do
		measure "$way" >result
		cat result >>"$way"
	done
done
best_of 4 "${timed[@]}"

# each EXPRESSION: its value in each round, in awk.
each() {
	paste "${timed[@]}" |
		awk "{ plain = $(sort -g plain | head -n 1); floor = \$2; perf = \$3; full = \$5; ours = \$6; print $1 }"
}

echo "getppid, in ns of CPU time: the median of the rounds, each the best of four, and its 95 % confidence interval"
row "alone; the least is subtracted below" <plain
each 'floor - plain' | row "added by empty BPF programs, the floor"
each 'ours - plain' | row "added by operf --trace"
each 'perf - plain' | row "added by perf record -e raw_syscalls"
each '(ours - plain) / (floor - plain)' | row "operf / the floor" "target: 1.5"
each '(ours - plain) / (perf - plain)' | row "operf / perf" "target: 0.21"
echo "An untraced getppid while another process is traced"
paste beside-light plain | awk '{ print $1 / $2 }' | row "under --trace=light / alone" "target: 1.02"
each 'full / floor' | row "under --trace / under empty programs" "target: 1.10"
echo "The traced loop's files"
for way in "${ours[@]}"; do
	row "bytes a record, --${way/-format-/-format=}" <"$way.bytes"
	row "records lost" <"$way.lost"
done

echo "Starting and ending, over perf stat true"
# The kernel makes a tracepoint wait out a grace period if it was in use a moment ago.
hyperfine --style none -N --prepare 'sleep 0.2' --warmup 2 --runs 21 --export-json start.json \
	'perf stat true' 'operf -g true' 'operf -g --trace=light true' 'operf -g --trace true'
targets=("" "target: 3" "" "target: 10")
for i in 1 2 3; do
	jq ".results[0].median as \$peer | .results[$i].times[] / \$peer" start.json |
		row "$(jq -r ".results[$i].command" start.json)" "${targets[i]}"
done
