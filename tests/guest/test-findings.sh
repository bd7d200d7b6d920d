#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The findings that need a whole machine: each with a workload that must trigger it, and one that
# must not. The guest records them one after another; the host, which is much faster, reads the
# stretch of each.
# shellcheck source=tests/guest/lib.sh
. "$(dirname "$0")/lib.sh"

QUOTA=/sys/fs/cgroup/quota

# Each runs under its own name, and long enough that a few pauses of the host change no verdict.
# The first lasts until the recorder has settled. A storm is judged for each CPU, so it gets one.
run_workloads() {
	local name

	for name in quota crowd spread slow fast flood; do
		cp "$WORKLOADS/trouble" "/tmp/$name"
	done
	(
		echo 0 >$QUOTA/cgroup.procs
		exec /tmp/quota spin 4
	)
	/tmp/crowd crowd 3
	nice -n -20 /tmp/spread spread 4
	/tmp/slow chain 3 /dev/vda
	/tmp/fast read 3 /dev/vdb
	nice -n -20 taskset -c 0 /tmp/flood flood 3
}

record() {
	hide_kernel_symbols
	guest_modprobe virtio_blk
	wait_until test -b /dev/vdb
	echo +cpu >/sys/fs/cgroup/cgroup.subtree_control
	mkdir $QUOTA
	echo '20000 100000' >$QUOTA/cpu.max
	export QUOTA
	export -f run_workloads
	operf --session-dir=/tmp/session --system-wide --trace --frequency=10 bash -ec run_workloads \
		2>/tmp/err || fail "$(cat /tmp/err)"
	cp /tmp/session/samples/current/{ki.bin.*,manifest.json,tasks.*} "$GUEST_RESULTS"
}

# report COMM OPTION...: on the lifetime of that task, or from its first $FROM_CALL on.
report() {
	local window

	mapfile -t window < <(likireport tasks --comm="$1" --sort=tid --json "$GUEST_RESULTS" 2>err |
		jq -r '(.tasks[0].start_ns - .trace.start_ns) as $from |
			"--from=\($from)ns", "--to=\($from + .tasks[0].span_ns)ns"')
	[[ -z ${FROM_CALL-} ]] || window[0]=--from=$(likitrace --comm="$1" --types=syscall_enter \
		"$GUEST_RESULTS" 2>err | awk "/ $FROM_CALL/ && !seen++ { print \$1 }")s
	likireport "${window[@]}" "${@:2}" "$GUEST_RESULTS" 2>err || fail "$(cat err)"
}

# verdict COMM WANTED UNWANTED OPTION...
verdict() {
	report "$1" --json "${@:4}" >report.json
	jq -r '.findings[] | "\(.kind): \(.text)"' report.json >findings
	[[ -z $2 ]] || assert_grep "^$2" findings
	assert_no_grep "^($3):" findings
}

test_a_quota_is_not_contention() {
	verdict quota 'throttled: .*cgroup /quota' 'runq|lock|slow_io' --comm=quota
}

test_a_hog_is_not_a_quota() {
	verdict crowd 'runq: CPU 0 .* another is idle' 'throttled|lock|slow_io'
}

test_busy_cpus_are_not_crowded() {
	verdict spread '' 'runq|throttled|lock|slow_io|errors' --comm=spread
	assert_json '.tasks | length == 2' report.json
}

test_a_slow_disk_behind_a_lock() {
	verdict holder 'slow_io: .*' 'throttled|errors'
	report holder why --tid="$(jq '.tasks[] | select(.comm == "waiter").tid' report.json)" >out
	assert_grep 'while holder \([0-9]+\) waited for disk' out
}

test_a_fast_disk() {
	verdict fast '' throttled
	assert_json '.disks[0].reads > 0' report.json
	jq -e '.disks[0] | .queue_mean_ns + .service_mean_ns < 15e6 and .service_p99_ns < 150e6' \
		report.json >/dev/null || skip "this host is so busy that QEMU's disk is slow"
	assert_no_grep '^slow_io:' findings
}

# On a busy host, the guest can take longer to start the program than the program then floods for.
test_an_interrupt_storm() {
	FROM_CALL=sendto verdict flood 'irq_storm: .*NET_RX' 'throttled|lock|slow_io'
	verdict crowd '' irq_storm
}

if [[ $IN_GUEST ]]; then
	set -e
	record
	exit
fi
GUEST_RESULTS=$(mktemp -d)
trap 'rm -rf "$GUEST_RESULTS"' EXIT
disk=driver=null-co,size=16M,read-zeroes=on,if=virtio
GUEST_DISKS=no GUEST_OPTIONS="-drive $disk,latency-ns=60000000 -drive $disk" \
	guest_run bash "$(realpath "$0")" || echo "not ok test-findings: the guest did not record"
run_tests "$@"
