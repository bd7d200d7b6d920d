// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Follows the chosen tasks, to narrow a CPU's perf event to them and to have perf copy the stacks
 * of their waits. It also reads CPython's frames. It needs no layout of the kernel's in order to
 * load, since parsing BTF would take several times as long as the rest of a start. Tasks that exist
 * at the start are known by id, and those that they start by the address of their task_struct.
 */
#include <linux/bpf.h>

#include "gate.h"

#include <bpf/bpf_helpers.h>

#include "python.h"

char licence[] SEC("license") = "GPL";

const volatile struct gate_setup setup SEC(".rodata.setup");
u32 is_full; /* a chosen task found no room in `tasks` */
u32 wait_shift = GATE_MIN_WAIT_SHIFT;

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(key_size, sizeof(u32));
	__uint(value_size, sizeof(u8));
} ids SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(key_size, sizeof(u64));
	__uint(value_size, sizeof(struct gate_task));
} tasks SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(key_size, sizeof(u32));
	__uint(value_size, sizeof(struct gate_cpu));
	__uint(max_entries, 1);
} cpus SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_CGROUP_ARRAY);
	__uint(key_size, sizeof(u32));
	__uint(value_size, sizeof(u32));
	__uint(max_entries, 1);
} cgroup SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__uint(key_size, sizeof(u32));
	__uint(value_size, sizeof(u32));
} outputs SEC(".maps");

enum choice {
	NOT_CHOSEN,
	CHOSEN_ALONE,
	CHOSEN_WITH_FAMILY
};

static __always_inline struct gate_cpu *this_cpu(void)
{
	u32 zero = 0;

	return bpf_map_lookup_elem(&cpus, &zero);
}

static __always_inline struct gate_task *find_task(u64 task)
{
	return bpf_map_lookup_elem(&tasks, &task);
}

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

static __always_inline enum choice choice_by_id(void)
{
	struct bpf_pidns_info own = current_ids();
	u32 thread = own.pid | GATE_THREAD, process = own.tgid;

	if (!own.pid)
		return NOT_CHOSEN;
	if (setup.chooses_all || bpf_map_lookup_elem(&ids, &process))
		return CHOSEN_WITH_FAMILY;
	return setup.has_threads && bpf_map_lookup_elem(&ids, &thread) ? CHOSEN_ALONE : NOT_CHOSEN;
}

static __always_inline void add_task(u64 task, u64 left_at, bool has_family)
{
	struct gate_task entry;

	/* The verifier wants the padding set too. */
	__builtin_memset(&entry, 0, sizeof(entry));
	entry.left_at = left_at;
	entry.has_family = has_family;
	if (bpf_map_update_elem(&tasks, &task, &entry, BPF_ANY))
		is_full = 1;
}

/* NULL unless the current task is chosen. One that is known only by id is added. */
static __always_inline struct gate_task *current_task(void)
{
	u64 task = bpf_get_current_task();
	struct gate_task *entry = find_task(task);
	enum choice choice = entry ? NOT_CHOSEN : choice_by_id();

	if (choice == NOT_CHOSEN)
		return entry;
	add_task(task, 0, choice == CHOSEN_WITH_FAMILY);
	return find_task(task);
}

/* A short wait is picked with a chance in proportion to its length, so its share stays true. */
static __always_inline bool wait_is_picked(u64 left_at, u64 now)
{
	u64 random = now * 0x9e3779b97f4a7c15ULL;

	return left_at && now - left_at > random >> (64 - wait_shift);
}

static __always_inline bool send_frames(void *context, enum python_user user)
{
	return !setup.reads_python || send_python_frames(context, user, current_ids().tgid);
}

/* perf adds the user registers and the copy of the stack. */
static __always_inline void copy_stack(void *context, struct gate_wait wait)
{
	if ((!setup.has_cgroup || bpf_current_task_under_cgroup(&cgroup, 0) == 1) &&
	    send_frames(context, wait.is_waker ? FOR_WAKER : FOR_WAITER))
		bpf_perf_event_output(context, &outputs, BPF_F_CURRENT_CPU, &wait, sizeof(wait));
}

int on_fork(u64 *arg);
SEC("raw_tp/sched_process_fork") int on_fork(u64 *arg)
{
	struct gate_task *parent = current_task();
	u64 child = arg[1];

	/* Should on_free() have been skipped, a stranger must not inherit a dead task's place. */
	if (parent && parent->has_family)
		add_task(child, bpf_ktime_get_ns(), true);
	else
		bpf_map_delete_elem(&tasks, &child);
	return 0;
}

int on_free(u64 *arg);
SEC("raw_tp/sched_process_free") int on_free(u64 *arg)
{
	u64 task = arg[0];

	bpf_map_delete_elem(&tasks, &task);
	return 0;
}

/* The task that is leaving the CPU is still the current one. */
int on_switch(u64 *arg);
SEC("raw_tp/sched_switch") int on_switch(u64 *arg)
{
	struct gate_task *prev = current_task(), *next;
	struct gate_cpu *cpu = this_cpu();
	u64 now = 0;

	if (!cpu)
		return 0;
	if (prev)
		cpu->switches++;
	if (!setup.copies_waits)
		return 0;
	if (prev) {
		prev->left_at = now = bpf_ktime_get_ns();
		prev->tid = current_ids().pid;
	}
	cpu->resuming = arg[2];
	cpu->left_at = 0;
	next = find_task(arg[2]);
	if (!next)
		return 0;
	cpu->left_at = next->left_at;
	next->left_at = 0;
	if (!wait_is_picked(cpu->left_at, now ?: bpf_ktime_get_ns()))
		cpu->resuming = 0;
	return 0;
}

/* A task's user stack does not change while it waits, and can be read once it has the CPU again. */
static __always_inline int resume(void *context)
{
	struct gate_cpu *cpu = this_cpu();

	if (!cpu || !cpu->resuming || cpu->resuming != bpf_get_current_task())
		return 0;
	cpu->resuming = 0;
	if (cpu->left_at || (choice_by_id() != NOT_CHOSEN && current_task()))
		copy_stack(context, (struct gate_wait){ .from = cpu->left_at });
	return 0;
}

/* Linux has this tracepoint since 6.16. Before, the next program takes its place. */
int on_resume(void *context);
SEC("raw_tp/sched_exit_tp") int on_resume(void *context)
{
	return resume(context);
}

int on_finish_switch(void *context);
SEC("kprobe") int on_finish_switch(void *context)
{
	return resume(context);
}

int on_waking(u64 *arg);
SEC("raw_tp/sched_waking") int on_waking(u64 *arg)
{
	struct gate_task *target = find_task(arg[0]);

	if (target && wait_is_picked(target->left_at, bpf_ktime_get_ns()) && current_task())
		copy_stack(arg, (struct gate_wait){ target->left_at, target->tid, true });
	return 0;
}

/*
 * perf keeps a sample only if this returns 1. It may run in an NMI, so it changes no shared map.
 * This program is for an event that watches a whole CPU, and the next for one that needs no gate.
 */
int on_sample(void *context);
SEC("perf_event") int on_sample(void *context)
{
	return (find_task(bpf_get_current_task()) || choice_by_id() != NOT_CHOSEN ||
		(setup.opens_when_full && is_full)) &&
	       send_frames(context, FOR_SAMPLE);
}

int on_chosen_sample(void *context);
SEC("perf_event") int on_chosen_sample(void *context)
{
	return send_frames(context, FOR_SAMPLE);
}
