#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# What opkid does to a whole machine: every task, hotplug, sysctls, cgroups and failing disks.

# shellcheck source=tests/guest/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/recorder.sh
. "$TOP/tests/recorder.sh"

set_sysctl() {
	defer sysctl -q "kernel.$1=$(<"/proc/sys/kernel/$1")"
	echo "$2" >"/proc/sys/kernel/$1"
}

test_whole_system_across_hotplug() {
	spawn taskset 1 "$WORKLOADS/split" 600
	start_daemon --frequency=100
	wait_until has_samples 20 " $PID $PID "
	replug_cpu1
	spawn taskset 2 "$WORKLOADS/split" 600
	wait_until has_samples 20 " $PID $PID .*cpu=1 "
	kill $PID
	control --shutdown
	assert_equal "$(records $CURRENT samples | awk '$1 == "cpu" { print $5, $6 }' | xargs)" \
		'1 offline 1 online'
	report
	assert_json '.trust.complete and any(.trust.warnings[]; test("CPU 1 went offline")) and
		(.events[0].symbols | any(.symbol == "hot") and any(.image == "[kernel]"))' report.json
}

test_the_system_and_a_cgroup_are_accounted() {
	local group=/sys/fs/cgroup/accounted

	hide_kernel_symbols
	mkdir $group
	defer rmdir $group
	spawn "$WORKLOADS/split" 600
	echo $PID >$group/cgroup.procs
	record_samples 150 --cgroup=$group --frequency=100
	assert_accounted_near_sampled
	record_samples 150 --system-wide --frequency=100
	assert_accounted_near_sampled
	kill -9 $PID
	wait $PID || true
}

# An emulator that is kept waiting skips both samples and ticks, so the bounds are wide.
assert_accounted_near_sampled() {
	assert_between "$(accounted_ms)" $(($(sampled_ms) / 8)) \
		"$(jq '.cpus * (.runs[0] | .end_ns - .start_ns) / 1e6 + 50' $MANIFEST)" 'ms accounted'
}

test_more_threads_than_descriptors() {
	local crowd

	hide_kernel_symbols
	spawn "$WORKLOADS/split" 600
	mkfifo gate
	exec 8<>gate
	spawn "$WORKLOADS/elusive" crowd "${CROWD:-300}" <gate >said
	crowd=$PID
	wait_until grep -qx $crowd said
	spawn prlimit --nofile="${CROWD_LIMIT:-256}" operf --pid=$crowd --frequency=100 2>err
	wait_until grep -q started err
	release
	wait $PID
	records $CURRENT tasks >events
	assert_no_grep split events
	report
	assert_json '.events[0].symbols | any(.symbol == "in_child") and all(.symbol != "hot")' report.json
}

# This kernel has no tracepoint for a task that resumes, so a kprobe serves.
test_stacks_of_waits_beside_the_driver() {
	hide_kernel_symbols
	load_driver
	operf --backend=driver -g --trace=sched -e none "$WORKLOADS/waits" wakes 1500 2>err
	assert_no_grep 'frame pointers only' err
	fold_waits
	assert_grep ';start_thread;consume;' folded
	assert_grep ';main;usleep;' folded
}

has_handed_over() { grep -q '"timer_handovers": [1-9]' $MANIFEST; }

test_a_cpus_timer_that_dies_hands_back() {
	local online=/sys/devices/system/cpu/cpu1/online before

	hide_kernel_symbols
	spawn taskset 2 "$WORKLOADS/relay" 600
	start_daemon --backend=builtin --pid=$PID --frequency=100
	wait_until has_handed_over
	defer sh -c "echo 1 >$online"
	echo 0 >$online
	echo 1 >$online
	taskset -p 2 $PID >/dev/null
	wait_until grep -q 'CPU 1 went offline' $MANIFEST
	before=$(count_samples 'cpu=1 ')
	wait_until has_samples $((before + 20)) 'cpu=1 '
}

test_cgroup() {
	local group=/sys/fs/cgroup/chosen inside outside

	hide_kernel_symbols
	mkdir -p $group/below
	defer rmdir $group/below $group
	spawn "$WORKLOADS/split" 600
	outside=$PID
	spawn "$WORKLOADS/split" 600
	inside=$PID
	echo $inside >$group/below/cgroup.procs
	# Until some controller is switched on, the kernel gives new cgroups none for perf either.
	for filter in collector kernel; do
		record_samples 30 --cgroup=/chosen --frequency=100
		assert_equal "$(sampled 3)" $inside "filtered by the $filter"
		echo +pids >/sys/fs/cgroup/cgroup.subtree_control
	done
	record_samples 30 --cgroup=$group --pid=$inside,$outside --frequency=100
	assert_equal "$(sampled 3)" $inside 'by cgroup and pid'
	records $CURRENT tasks >events
	assert_grep "^cgroup .* $inside /chosen/below" events
	kill -9 $inside
	wait $inside || true
}

# Copying the tools, as prepare_users does, is slow here; so this user may read any file.
as_reader() { as_user --inh-caps=+dac_override --ambient-caps=+dac_override "$@"; }

test_what_is_missing_is_named() {
	set_sysctl kptr_restrict 2
	assert_status 0 operf dd if=/dev/zero of=/dev/null bs=1M count=50
	assert_grep 'kernel symbols are hidden' err
	assert_grep 'kernel symbols are hidden' $MANIFEST

	assert_error 'its own programs.*perf_event_paranoid is 3.*paranoid=2' as_reader operf true
	assert_error 'even CAP_PERFMON is not enough.*CAP_SYS_ADMIN' \
		as_user --inh-caps=+dac_override,+perfmon --ambient-caps=+dac_override,+perfmon operf true
	set_sysctl perf_event_paranoid 2
	assert_error 'whole system.*paranoid=0' as_reader operf --system-wide true
	set_sysctl perf_event_mlock_kb 4
	assert_error 'raise ulimit -l' as_reader prlimit --memlock=0 operf true
}

small_disk() {
	mkdir oprofile_data
	mount -t tmpfs -o size="$1" none oprofile_data
	defer umount "$PWD/oprofile_data"
}

test_a_disk_that_fills() {
	hide_kernel_symbols
	small_disk 2M
	spawn "$WORKLOADS/split" 600
	start_daemon --pid=$PID --frequency=100
	control --dump
	# The floor is a twentieth of the disk, and this leaves half of that.
	fallocate -l $(($(stat -f -c '%a * %S' oprofile_data) - 50 * 1024)) oprofile_data/filler
	wait_until is_paused
	assert_grep 'end_reason.*free space' $MANIFEST
	assert_error 'free some space' control --start

	# With no floor, and another program taking all that there is.
	rm oprofile_data/filler
	control --shutdown
	start_daemon --pid=$PID --min-free=0 --frequency=100
	wait_until has_samples $(($(count_samples) + 10))
	cat /dev/zero >oprofile_data/filler 2>/dev/null || true
	wait_until is_paused
	report
	assert_json '.trust | .samples > 10 and any(.warnings[]; test("ended early"))' report.json
	assert_json '(.lost_samples > 0) == (.damage | length > 0)' $MANIFEST
	control --reset
}

test_a_frozen_disk_stalls_nothing() {
	hide_kernel_symbols
	mount_scratch_disk virtio oprofile_data
	hold faults 20000
	start_daemon --pid=$PID --event=page-faults:1:0:0:1 --buffer-size=4K
	fsfreeze --freeze oprofile_data
	defer fsfreeze --unfreeze "$PWD/oprofile_data"
	wait_until grep -q percpu_rwsem_wait "/proc/$DAEMON/stack"
	release
	wait $PID
	fsfreeze --unfreeze oprofile_data
	wait_until is_paused
	lost=$(sed -n 's/.*"lost_samples": \([0-9]*\).*/\1/p' $MANIFEST)
	assert_between "$lost" 19000 20030 lost
	assert_between $(($(count_samples) + lost)) 20000 20030 'kept plus lost'
}

# None of this depends on the kernel's age, except that the older one lacks more.
GUEST_KERNELS=${GUEST_KERNELS:-6.1} guest_tests "$@"
