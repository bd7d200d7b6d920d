#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Loading the BPF programs under tight limits, and on kernels that are made to look older.

# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/recorder.sh
. "$TOP/tests/recorder.sh"

# assert_whole_or_limit_named FLAG VALUE...: under each limit, a trace is whole or names the limit.
assert_whole_or_limit_named() {
	local flag=$1 value failures=0

	need_trace
	for value in "${@:2}"; do
		if (ulimit "$flag" "$value" && exec operf --backend=builtin --trace true) 2>err; then
			assert_no_grep 'not traced|verifier' err
			continue
		fi
		failures=$((failures + 1))
		grep -v 'warning\|Profiler started' err >message
		assert_grep "ulimit $flag" message
		assert_equal "$(wc -l <message)" 1 "messages under ulimit $flag $value"
	done
	assert_between $failures 1 100 failures
}

test_few_descriptors() { assert_whole_or_limit_named -n 12 16 20 30 45 60; }

test_little_address_space() {
	[[ -z ${SANITIZED-} ]] || skip "the sanitizers reserve terabytes"
	assert_whole_or_limit_named -v 70000 100000
}

# with_renamed OLD NEW COMMAND...: the command alone sees a BTF with a name changed to a shorter one.
with_renamed() {
	local btf=/sys/kernel/btf/vmlinux

	LC_ALL=C sed "s/\\x00$1\\x00/\\x00$2\\x00${1:${#2}+1}\\x00/" $btf >renamed
	unshare --mount sh -c "mount --bind renamed $btf"' && exec "$@"' - "${@:3}"
}

need_mount_namespace() { unshare --mount true || skip "mount namespaces are forbidden"; }

test_a_missing_helper_is_named() {
	need_trace
	need_mount_namespace
	assert_error 'lacks bpf_task_pt_regs\(\).*use the driver' \
		with_renamed BPF_FUNC_task_pt_regs BPF_FUNC_other operf --backend=builtin --trace true
}

# RHEL 9.3 has both this field and thread_info.cpu, which stays 0. Here it holds the priority.
test_task_struct_cpu_is_preferred() {
	need_trace
	need_mount_namespace
	with_renamed static_prio cpu operf --backend=builtin --events=none --trace=sched \
		"$WORKLOADS/traced" pipes 20
	likitrace --types=sched_wakeup >wakeups
	assert_grep "target_comm=(ping|pong|traced) .*target_cpu=$((120 + $(nice)))\\b" wakeups
}

run_tests "$@"
