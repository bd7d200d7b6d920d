#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# What needs a file system of our own, or the machine's settings: I/O through io_uring and mappings
# with each back end, direct reclaim, and the throttling of dirty pages.
# shellcheck disable=SC2016 # jq has variables of its own
# shellcheck source=tests/guest/lib.sh
. "$(dirname "$0")/../guest/lib.sh"

# record NAME OPTION... COMMAND...: the host, which is much faster, makes the report.
record() {
	operf --session-dir="/tmp/$1" --frequency=10 "${@:2}" 2>/tmp/err || fail "$(cat /tmp/err)"
	cp -r "/tmp/$1/samples/current" "$GUEST_RESULTS/$1"
}

record_all() {
	local backend small=/sys/fs/cgroup/small

	mount_scratch_disk virtio /tmp/disk
	cd /tmp/disk
	insmod "$BUILD/driver/opki.ko"
	head -c 1M /dev/zero >mapped
	sync
	echo +memory >/sys/fs/cgroup/cgroup.subtree_control
	mkdir $small
	echo 8M >$small/memory.high
	echo 1000000 >/proc/sys/vm/dirty_bytes
	record dirty --trace=light dd if=/dev/zero of=dirty bs=64k count=64
	echo 50 >/proc/sys/vm/dirty_ratio
	record reclaim --trace=light -g sh -c "echo 0 >$small/cgroup.procs; head -c 16M /dev/zero >/tmp/fill & sleep 2; kill -9 \$!"
	hide_kernel_symbols
	for backend in $(trace_backends); do
		record "$backend" --trace --backend="$backend" sh -c \
			"$WORKLOADS/trouble uring 0 ring; $WORKLOADS/trouble mapping 0 mapped"
	done
	cd /
}

report() { likireport findings files --json "$GUEST_RESULTS/$1" >report.json 2>err || fail "$(cat err)"; }

files_are_right() {
	report "$1"
	assert_json '.files[] | select(.path | endswith("ring")) |
		[.writes, .write_bytes, .reads, .read_bytes] == [64, 262144, 32, 131072]' report.json
	# Its fsync comes before any read or write, and is in the same row.
	assert_json '[.files[] | select(.path | endswith("mapped")) | .read_bytes, .write_bytes] ==
		[1048576, 1048576]' report.json
	assert_json 'all(.findings[]; .kind | IN("reclaim", "dirty_throttle") | not)' report.json
}

test_files_with_bpf() { files_are_right builtin; }

test_files_with_the_driver() { files_are_right driver; }

test_direct_reclaim() {
	report reclaim
	assert_json 'any(.findings[]; .kind == "reclaim")' report.json
}

test_dirty_page_throttling() {
	report dirty
	assert_json 'any(.findings[]; .kind == "dirty_throttle" and (.evidence | test("dd")))' report.json
}

if [[ $IN_GUEST ]]; then
	set -e
	record_all
	exit
fi
GUEST_RESULTS=$(mktemp -d)
trap 'rm -rf "$GUEST_RESULTS"' EXIT
truncate -s 64M "$GUEST_RESULTS/disk"
GUEST_DISKS=no GUEST_OPTIONS="-drive file=$GUEST_RESULTS/disk,format=raw,if=virtio,cache=unsafe,throttling.bps-write=4000000" \
	guest_run bash "$(realpath "$0")" || echo "not ok page-cache: the guest did not record"
run_tests "$@"
