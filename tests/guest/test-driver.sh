#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The driver on stock QEMU, which has no PMU. Booting a guest fails if its module builds with a
# warning, and each test fails if it leaves one in the kernel log.

# shellcheck source=tests/guest/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/guest/driver.sh
. "$TOP/tests/guest/driver.sh"

test_bad_arguments() {
	load_driver
	driver-abi
}

test_init_and_deinit() {
	hide_kernel_symbols
	assert_error 'not loaded; run opcontrol --init' record true
	defer rmmod opki
	opcontrol --init
	opcontrol --init
	assert_equal "$(stat -c '%a %u' /dev/opki)" '600 0'
	chmod 666 /dev/opki
	assert_status 1 setpriv --bounding-set=-sys_admin dd if=/dev/opki count=0
	assert_grep 'not permitted' err
	start_collection
	control --deinit
	[[ ! -e /sys/module/opki ]] || fail "the driver is still loaded"
}

# /dev/zero stands for a driver that does not speak our version.
test_version_mismatch() {
	hide_kernel_symbols
	mknod /dev/opki c 1 5
	defer rm /dev/opki
	assert_error 'interface -1, and these tools need' record true
	record --backend=auto true 2>err
	assert_grep 'these tools need' err
	assert_grep '"backend": *"builtin"' $MANIFEST
}

test_direct_refuses_a_dead_pmu() {
	load_driver
	assert_error 'do not read back what is written' record --pmu=direct true
}

# The child of the command is sampled, and the hog beside them is not. One ring holds the whole run.
test_timer_puts_hot_first() {
	load_driver
	hog 1
	record --callgraph --buffer-size=64M sh -c "$WORKLOADS/split 1.5; true"
	assert_profile '.trust.pmu == "timer" and .trust.lost == 0 and hot_first'
	opexport --session-dir=session --format=folded >folded
	assert_grep '^split;_start;.*;main;hot(;spin_until)? [0-9]+$' folded
	assert_grep '^split;_start;.*;do_syscall_64' folded
	assert_no_grep '^wild-frames;' folded
}

test_python_frames() {
	local backend

	hide_kernel_symbols
	load_driver
	for backend in driver builtin; do
		record --backend=$backend --callgraph --event=cpu-clock:5000000:0:0:1 /usr/bin/python3 -IS -c '
def hot():
    for i in range(150000): i * i
def outer(): sorted([1], key=lambda _: hot())
outer()'
		opexport --session-dir=session --format=folded >folded
		assert_grep ';_start;.*;<module>;outer;.+;outer.<locals>.<lambda>;hot [0-9]+$' folded
	done
}

test_probes() {
	hide_kernel_symbols
	load_driver
	record --callgraph --probe="$WORKLOADS/probed:descend" "$WORKLOADS/probed" jumps 20
	likireport --session-dir=session probes --json >probes.json
	assert_json '.probes[0] | .count == 60 and .unfinished == 30 and
		all(.stacks[].stack; index("main"))' probes.json
}

test_rubbish_frame_pointer() {
	hide_kernel_symbols
	load_driver
	record --callgraph --unwind=fp --trace --values=rbx "$WORKLOADS/wild-frames"
	opexport --session-dir=session --format=folded >folded
	assert_grep '^wild-frames;(\[truncated\];)?wild [0-9]+$' folded
	assert_no_grep '^wild-frames(;[^;]*){4,};wild [0-9]+$' folded
	opreport --session-dir=session --values >values
	assert_grep '0x5eed' values
}

# Two of the three hogs each fail one filter, and the range leaves out the kernel. A stopped daemon
# makes the small rings overflow.
test_filters_and_loss() {
	local group=/sys/fs/cgroup/chosen chosen daemon ticks

	hide_kernel_symbols
	load_driver
	mkdir $group
	defer rmdir $group
	hog 0
	echo $! >$group/cgroup.procs
	hog 1
	hog 1
	chosen=$!
	echo $chosen >$group/cgroup.procs
	start_collection --cgroup=$group --cpu=1 --address-range=0x0-0x7fffffffffff --buffer-size=4K
	daemon=$(<session/lock)
	defer kill -CONT "$daemon"
	# A task's ticks include the time that the host took away, in which nothing is sampled.
	for ticks in 40 160 640 2560; do
		kill -STOP "$daemon"
		wait_until has_run_past $chosen $(($(user_ticks $chosen) + ticks))
		kill -CONT "$daemon"
		control --dump
		! grep -q '"lost_samples": *[1-9]' $MANIFEST || break
	done
	control --shutdown
	records session samples >listing
	assert_grep '^lost ' listing
	assert_grep "^sample [0-9]+ $chosen " listing
	grep -vE "^sample [0-9]+ $chosen $chosen .* cpu=1 .* user" listing >others
	assert_no_grep '^sample ' others
}

test_second_collection_starts_empty() {
	hide_kernel_symbols
	load_driver
	start_collection --trace
	"$WORKLOADS/split" 0.2
	kill -9 "$(<session/lock)"
	wait_until driver_is_idle
	rm -r session
	start_collection --trace
	"$WORKLOADS/wild-frames"
	control --shutdown
	assert_profile 'samples("wild") > 0 and samples("hot") == 0'
	likireport --session-dir=session --json tasks >tasks.json
	assert_grep '"wild-frames"' tasks.json
	assert_no_grep '"split"' tasks.json
}

test_cpu_leaves_and_returns() {
	hide_kernel_symbols
	load_driver
	start_collection --trace
	bounce_cpu1
	control --shutdown
	assert_profile 'samples("wild") > 20 and warned("CPU 1 was offline")' cpu:1
}

# Ten in all, over the two kernels. The soak does 200.
test_kill_cycles() {
	hide_kernel_symbols
	hog 1
	kill_cycles 5 --trace --frequency=200 --callgraph=16 --unwind=fp
}

if (($#)); then
	guest_tests "$@"
else
	# What does not depend on the kernel's version runs only once.
	GUEST_KERNELS=6.12 guest_tests
	newer=$?
	GUEST_KERNELS=6.1 guest_tests direct_refuses_a_dead_pmu timer_puts_hot_first \
		kill_cycles && ((newer == 0))
fi
