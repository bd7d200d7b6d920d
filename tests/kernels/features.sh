#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# What depends on a kernel's age or policy: it works, or one message gives the true reason.

# shellcheck source=tests/guest/lib.sh
. "$(dirname "$0")/../guest/lib.sh"

need_bpf_trace() { has_bpf_trace || skip "this kernel cannot trace with BPF"; }

test_whole_stacks_with_either_back_end() {
	local backend

	load_driver
	for backend in builtin driver; do
		operf --backend=$backend --callgraph --frequency=200 \
			sh -c "$WORKLOADS/split 1; $WORKLOADS/elusive kernel 600" >used 2>err
		assert_no_grep 'not unwound' err
		opexport --format=folded >folded
		assert_grep '^split;_start;.*;main;hot;spin_until [0-9]+$' folded
		assert_grep '^elusive;_start;.*;do_syscall_64' folded
		assert_no_grep '\[truncated\].*;spin_until [0-9]+$' folded
	done
}

test_a_kernel_too_old_for_bpf_names_the_driver() {
	! has_bpf_trace || skip "this kernel can trace with BPF"
	assert_error 'lacks bpf_[a-z_]+\(\).*use the driver.*opcontrol --init' operf --trace true
	assert_error 'lacks bpf_' opcontrol --session-dir=session --start --trace
}

# Fields that have moved: a task's CPU and state, a request's disk, a SCSI command, a cached page.
test_moved_fields_have_their_values() {
	local backend

	hide_kernel_symbols
	load_driver
	mount_scratch_disk scsi disk
	head -c 8K /dev/zero >disk/cached
	cat >work <<-END
		echo 1 >/proc/sys/vm/drop_caches
		cat disk/cached >/dev/null
		taskset -c 1 sleep 0.05
	END
	for backend in $(trace_backends); do
		sync
		taskset -c 0 operf --backend="$backend" --events=none --system-wide \
			--trace=sched,sched_migrate_task,block,scsi,cache_insert sh work
		likitrace --no-stacks >records
		assert_grep 'sched_wakeup .*target_comm=sleep .*target_cpu=1' records
		assert_grep 'comm=sleep sched_switch state=sleeping' records
		assert_grep 'comm=cat sched_switch state=blocked' records
		assert_grep 'block_rq_issue dev=8:0 .*op=read ' records
		assert_grep 'scsi_dispatch_cmd_start .*opcode=READ_10' records
		assert_grep "cache_insert .*inode=$(stat -c %i disk/cached) .*index=[01]\\b" records
	done
}

# The user may read any file only so that the tools need not be copied.
with_capabilities() {
	local capabilities=+dac_override,+cap_38,+cap_39 # CAP_PERFMON and CAP_BPF

	setpriv --reuid=61234 --regid=61234 --clear-groups --inh-caps=$capabilities \
		--ambient-caps=$capabilities "$@"
}

test_capabilities_do_instead_of_root_up_to_paranoid_level_2() {
	local level=/proc/sys/kernel/perf_event_paranoid

	need_bpf_trace
	hide_kernel_symbols
	defer sh -c "echo $(<$level) >$level"
	echo 3 >$level
	assert_error 'perf_event_paranoid is 3.*paranoid=2' with_capabilities operf --trace true
	echo 2 >$level
	with_capabilities operf --trace "$WORKLOADS/traced" getppid 50
	likitrace --types=syscall_exit >records
	assert_equal "$(grep -c ' getppid ' records)" 50 calls
}

# This cannot be undone, so the test comes last.
test_under_lockdown_the_message_says_so() {
	local policy=/sys/kernel/security/lockdown

	need_bpf_trace
	hide_kernel_symbols
	/run/busybox mount -t securityfs none ${policy%/*}
	echo integrity >$policy
	operf --trace true
	assert_error 'signed modules|lockdown' opcontrol --init
	echo confidentiality >$policy
	assert_error 'kernel lockdown forbids.*lockdown=integrity' operf --events=none --trace true
	dmesg -C
}

mapfile -t names < <(tests_of "$0")
(($#)) || set -- "${names[@]}"
guest_tests "$@"
