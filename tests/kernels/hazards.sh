#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# What could crash a host through the driver. The kernel's log is the verdict, and it says most on
# a real-time kernel and under tests/soak/debug-kernel.sh.

# shellcheck source=tests/guest/lib.sh
. "$(dirname "$0")/../guest/lib.sh"
# shellcheck source=tests/guest/driver.sh
. "$TOP/tests/guest/driver.sh"

EVENTS=/sys/kernel/tracing/events

# The module finds each of its tracepoints by name.
hooked_tracepoints() {
	cut -d : -f 2 ${EVENTS%/*}/available_events >names
	tr -c a-z_ '\n' <"$BUILD/driver/opki.ko" | grep -xFf names | sort -u
}

# With two probes a tracepoint calls them through pointers, whose types the kernel may check.
test_a_second_probe_on_each_tracepoint() {
	local disk name count=0

	hide_kernel_symbols
	load_driver
	disk=$(scratch_disk scsi)
	echo mq-deadline >/sys/block/sda/queue/scheduler
	defer sh -c "echo 0 >$EVENTS/enable"
	for name in $(hooked_tracepoints); do
		echo "$name" >>${EVENTS%/*}/set_event
		count=$((count + 1))
	done
	assert_between $count 35 300 tracepoints
	record --events=none --trace=all sh -c "$WORKLOADS/traced direct 5 $disk
		dd if=/dev/zero of=$disk bs=1k count=64 conv=fsync status=none
		taskset -c 0 taskset -c 1 sleep 0.05"
	likireport --session-dir=session --json >report.json
	assert_json '.record_types | .block_rq_complete >= 10 and .scsi_dispatch_cmd_done >= 10 and
		.sched_switch > 0 and .mm_page_free > 0' report.json
}

# On a real-time kernel, whoever waits for the locks of renaming or mounting sleeps.
test_files_are_named_during_renames_and_mounts() {
	local here deep backend

	hide_kernel_symbols
	load_driver
	here=$(pwd -P)
	deep=outer/inner/$(printf 'level%d/' {1..12})
	mkdir outer churn
	/run/busybox mount -t tmpfs none outer
	defer /run/busybox umount -l "$here/outer"
	mkdir outer/inner
	/run/busybox mount -t tmpfs none outer/inner
	mkdir -p "$deep"
	"$WORKLOADS/churn" "$here/churn" &
	defer end_job $!
	for backend in $(trace_backends); do
		record --backend="$backend" --events=none --trace=syscall_exit bash -c "
			for i in {1..200}; do echo >${deep}$backend\$i; done
			exec 3>$backend-deleted && rm $backend-deleted && echo >&3"
		cat session/samples/current/files.* >names
		assert_equal "$(grep -c " $here/${deep}${backend}[0-9]*$" names)" 200 "$backend's names"
		assert_grep " $here/$backend-deleted$" names
	done
	kill -0 $!
}

guest_tests "$@"
