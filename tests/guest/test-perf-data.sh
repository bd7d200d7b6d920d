#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# perf's recordings of a whole machine. The guest makes them, and the host, which is much faster,
# compares likireport with what perf itself reads in them.
# shellcheck source=tests/guest/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/perf-data.sh
. "$TOP/tests/perf-data.sh"

WRITES=20

record() {
	local quick=(-q -N -B --no-bpf-event -m 1024) work

	cd /tmp
	cp "$WORKLOADS"/{relay,spin-sleep} /bin/dd .
	work="./relay 0.01; ./spin-sleep 20 1000 napper
		./dd if=/dev/zero of=$(scratch_disk virtio) bs=4k count=$WRITES oflag=direct status=none"
	cat /proc/kallsyms >kallsyms
	# perf reads the symbols several times, and needs only the start of the text.
	grep -E ' _(s|e)?(text|data)$' kallsyms >few
	/run/busybox mount -o bind few /proc/kallsyms
	perf sched record "${quick[@]}" -g -o sched.data /bin/sh -c "$work"
	perf record "${quick[@]}" -a --switch-events -e cpu-clock/freq=100/ \
		-e 'raw_syscalls:*,block:block_rq_*' -o - /bin/sh -c "$work" >switches.data
	cp kallsyms ./*.data "$GUEST_RESULTS"
}

# report FILE OPTION...
report() {
	assert_status 0 likireport "${@:2}" --json --image-path="$GUEST_RESULTS" "$GUEST_RESULTS/$1"
}

# perf_switches FILE: "CPU NANOSECONDS TID" for each switch that perf reads, with the task that comes.
perf_switches() {
	local start='^ *\[([0-9]+)\] +([0-9]+)\.([0-9]+):.*'

	perf script -i "$GUEST_RESULTS/$1" --ns -G --show-switch-events -F cpu,time,event,trace \
		2>/dev/null | sed -nE "s/$start( next_pid=|==> .*:|OUT .*\\/)(-?[0-9]+).*/\\1 \\2\\3 \\5/p"
}

# assert_same_runs FILE: the workload's tasks in ./out ran as often and as long as perf says.
assert_same_runs() {
	local tids

	tids=$(jq -c '[.tasks[] | select(.comm == "relay" or .comm == "napper").tid] | unique' out)
	assert_equal "$(jq length <<<"$tids")" 3 "the workload's tasks"
	jq -r --argjson tids "$tids" '$tids[] as $tid | [.tasks[] | select(.tid == $tid)] |
		"\($tid) \(map(.sleeps + .preemptions + if .dead then 1 else 0 end) | add) \(map(.run_ns) | add)"' \
		out >ours
	perf_switches "$1" | awk -v tids="$tids" '
		{ runs[on[$1]]++; ns[on[$1]] += $2 - since[$1]; on[$1] = $3; since[$1] = $2 }
		END {
			count = split(tids, tid, /[][,]/)
			for (i = 2; i < count; i++)
				printf "%d %d %.0f\n", tid[i], runs[tid[i]], ns[tid[i]]
		}' >theirs
	diff ours theirs || fail "the runs in $1 are not perf's"
}

test_every_event_has_the_samples_that_perf_counts() {
	assert_same_totals "$GUEST_RESULTS/sched.data"
	assert_json '.events[0].name == "sched:sched_switch"' out
	assert_same_totals "$GUEST_RESULTS/switches.data"
}

test_perf_sched_record() {
	report sched.data tasks
	assert_json '.trust | .complete and .lost == 0' out
	assert_same_runs sched.data
	assert_json '.tasks[] | select(.comm == "napper") | .dead and .unknown_ns == 0 and
		.runq_ns > 0 and any(.waits[]; .function == "do_nanosleep")' out
	assert_json '[.tasks[] | select(.comm == "relay")] | any(.[].woke[]; .comm == "relay")' out
	opexport --format=html -o page.html "$GUEST_RESULTS/sched.data"
	assert_grep napper page.html
}

test_switch_records_of_all_cpus() {
	report switches.data tasks
	assert_grep 'sched_wakeup was not traced' err
	assert_same_runs switches.data
}

test_system_calls_and_disk_requests() {
	report switches.data syscalls disks --comm=dd
	assert_json ".disks[0] | .writes == $WRITES and .write_bytes == $WRITES * 4096" out
	assert_json ".syscalls[] | select(.name == \"write\") | .bytes == $WRITES * 4096" out
}

if [[ $IN_GUEST ]]; then
	set -e
	record
	exit
fi
GUEST_RESULTS=$(mktemp -d)
trap 'rm -rf "$GUEST_RESULTS"' EXIT
GUEST_EXPORT=PERF_ROOT guest_run bash "$(realpath "$0")" ||
	echo "not ok test-perf-data: the guest did not record"
run_tests "$@"
