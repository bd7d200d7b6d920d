// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Narrows a CPU's perf event to the chosen tasks. It reads no kernel structure, so loading it does
 * not parse the kernel's BTF, which would take several times as long as the rest of a start. Tasks
 * that exist at the start are known by id, and those that they start by their task_struct's
 * address.
 */
#include <linux/bpf.h>

#include "gate.h"

#include <bpf/bpf_helpers.h>

char licence[] SEC("license") = "GPL";

const volatile struct gate_setup setup SEC(".rodata.setup");
u32 is_full; /* a new task found no room in `descendants` */

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(key_size, sizeof(u32));
	__uint(value_size, sizeof(u8));
} ids SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(key_size, sizeof(u64));
	__uint(value_size, sizeof(u8));
	__uint(max_entries, GATE_MAX_TASKS);
} descendants SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(key_size, sizeof(u32));
	__uint(value_size, sizeof(u64));
	__uint(max_entries, 1);
} switches SEC(".maps");

/* Zeros for a task of another namespace. */
static __always_inline struct bpf_pidns_info current_ids(void)
{
	struct bpf_pidns_info info = { 0 };
	u64 both;

	if (setup.namespace_inode) {
		bpf_get_ns_current_pid_tgid(setup.namespace_dev, setup.namespace_inode, &info,
					    sizeof(info));
		return info;
	}
	both = bpf_get_current_pid_tgid();
	return (struct bpf_pidns_info){ .pid = both, .tgid = both >> 32 };
}

static __always_inline bool current_is_in_family(void)
{
	u32 process = current_ids().tgid;
	u64 task = bpf_get_current_task();

	return bpf_map_lookup_elem(&ids, &process) || bpf_map_lookup_elem(&descendants, &task);
}

static __always_inline bool current_is_chosen(void)
{
	u32 thread;

	if (current_is_in_family())
		return true;
	if (!setup.has_threads)
		return false;
	thread = current_ids().pid | GATE_THREAD;
	return bpf_map_lookup_elem(&ids, &thread);
}

int on_fork(u64 *arg);
SEC("raw_tp/sched_process_fork") int on_fork(u64 *arg)
{
	u64 child = arg[1];
	u8 present = 1;

	/* Should on_free() have been skipped, a stranger must not inherit a dead task's place. */
	if (!current_is_in_family())
		bpf_map_delete_elem(&descendants, &child);
	else if (bpf_map_update_elem(&descendants, &child, &present, BPF_ANY))
		is_full = 1;
	return 0;
}

int on_free(u64 *arg);
SEC("raw_tp/sched_process_free") int on_free(u64 *arg)
{
	u64 task = arg[0];

	bpf_map_delete_elem(&descendants, &task);
	return 0;
}

/* The task that is leaving the CPU is still the current one. */
int on_switch(u64 *arg);
SEC("raw_tp/sched_switch") int on_switch(u64 *arg)
{
	u32 zero = 0;
	u64 *count = bpf_map_lookup_elem(&switches, &zero);

	if (count && current_is_chosen())
		++*count;
	return 0;
}

/* perf keeps a sample only if this returns 1. */
int on_sample(void *context);
SEC("perf_event") int on_sample(void *context)
{
	return current_is_chosen() || (setup.opens_when_full && is_full);
}
