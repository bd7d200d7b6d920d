#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# likireport's figures for a disk, against /proc/diskstats. The guest records the same work twice,
# as a whole machine and as one command; the host reads the results.
# shellcheck disable=SC2016 # jq has variables of its own
# shellcheck source=tests/guest/lib.sh
. "$(dirname "$0")/lib.sh"

# record NAME OPTION...
record() {
	grep -w vda /proc/diskstats >"$GUEST_RESULTS/$1.stats"
	operf --session-dir="/tmp/$1" --trace --frequency=10 "${@:2}" "$WORKLOADS/accounts" disk /dev/vda \
		2>/tmp/err || fail "$(cat /tmp/err)"
	grep -w vda /proc/diskstats >>"$GUEST_RESULTS/$1.stats"
	mkdir "$GUEST_RESULTS/$1"
	cp "/tmp/$1/samples/current/"{ki.bin.*,manifest.json,tasks.*} "$GUEST_RESULTS/$1"
}

# Counts are exact. The kernel's writes include the empty write with which each fsync asks for its
# flush. Its busy time is counted in ticks and includes time in the queue, so that is good to 25 %.
agrees_with_diskstats() {
	likireport --json "$GUEST_RESULTS/$1" >report.json 2>err || fail "$(cat err)"
	awk 'NR == 1 { split($0, old) } NR == 2 {
		printf "{\"reads\": %d, \"writes\": %d, \"bytes\": %d, \"flushes\": %d, \"busy_ns\": %.0f}",
			$4 - old[4], $8 - old[8], ($10 - old[10]) * 512, $19 - old[19], ($13 - old[13]) * 1e6
	}' "$GUEST_RESULTS/$1.stats" | jq --slurpfile report report.json '. + {
		ours: $report[0].disks[0] | del(.[] | arrays),
		flush: $report[0].disks[0].operations[] | select(.op == "flush"),
		tasks: [$report[0].tasks[] | select(.comm == "accounts").disks[]] }' >both.json
	assert_json '.reads == 50 and .ours.reads == .reads and .ours.write_bytes == .bytes and
		.ours.writes + .ours.flushes == .writes and .ours.unknown_requests == 0' both.json
	assert_json '.flushes == 50 and .flush.count == 50 and .flush.service_ns > 50 * 0.9e7' both.json
	assert_json '.tasks[0] | [.reads, .writes, .flushes] == [50, 50, 50]' both.json
	assert_json '(.ours.busy_ns / .busy_ns - 1 | fabs) < 0.25' both.json
	assert_json '([.disks[0].tasks[].requests] | add) == 150 and .trust.inferred_lost == 0' report.json
}

test_a_whole_machine() { agrees_with_diskstats machine; }

test_one_command() { agrees_with_diskstats command; }

if [[ $IN_GUEST ]]; then
	set -e
	hide_kernel_symbols
	guest_modprobe virtio_blk
	wait_until test -b /dev/vda
	record machine --system-wide
	record command
	exit
fi
GUEST_RESULTS=$(mktemp -d)
trap 'rm -rf "$GUEST_RESULTS"' EXIT
GUEST_DISKS=no \
	GUEST_OPTIONS="-drive driver=null-co,size=16M,read-zeroes=on,if=virtio,latency-ns=10000000" \
	guest_run bash "$(realpath "$0")" || echo "not ok test-disks: the guest did not record"
run_tests "$@"
