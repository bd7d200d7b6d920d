/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_BPF_PRIMITIVES_H
#define OPKI_BPF_PRIMITIVES_H

/* The fillers' primitives, in BPF. The collector makes the maps, and sizes them. */
#include <linux/bpf.h>

#include "kernel.h"
#include "setup.h"

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

struct capture {
	void *ctx;
};

#define capture_has_field(type, field) bpf_core_field_exists(((type *)0)->field)
#define capture_offset(type, field) bpf_core_field_offset(type, field)
/* The verifier refuses a read of an argument that the tracepoint lacks. */
#define capture_switch_state(c, prev, state) \
	(setup.switch_has_state ? ((volatile u64 *)(c)->ctx)[3] : capture_task_state(prev))

#include "driver/capture/frames.h"
#include "driver/capture/path.h"

#define MAX_PATH_STEPS 24
#define TRIAL_FRAMES 4
#define USER32_CS 0x23
#define VMEMMAP_ALIGNMENT (1UL << 30)

const volatile struct bpf_setup setup SEC(".rodata.setup");
struct capture_state state;
u8 marks[TRACE_ID_LIMIT] SEC(".bss.marks");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
} rings SEC(".maps");

/* Only a way to wake the reader: the rings cost less to fill than a BPF ring buffer does. */
struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
} doorbell SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
} counters SEC(".maps");

capture_inline struct capture_state *capture_state(const struct capture *c)
{
	return &state;
}

capture_inline u8 *capture_marks(const struct capture *c)
{
	return marks;
}

capture_inline struct ring *capture_ring(const struct capture *c)
{
	u32 cpu = capture_cpu();

	return bpf_map_lookup_elem(&rings, &cpu);
}

capture_inline u32 capture_ring_size(const struct capture *c)
{
	return setup.ring_size;
}

capture_inline u32 capture_pid_namespace(const struct capture *c)
{
	return setup.pid_namespace;
}

capture_inline u64 capture_cgroup(const struct capture *c)
{
	return setup.cgroup;
}

capture_inline void capture_wake(const struct capture *c)
{
	u64 nothing = 0;

	bpf_ringbuf_output(&doorbell, &nothing, sizeof(nothing), 0);
}

capture_inline u64 capture_clock(void)
{
	return bpf_ktime_get_ns();
}

capture_inline u32 capture_cpu(void)
{
	return bpf_get_smp_processor_id();
}

capture_inline struct task_struct *capture_current(void)
{
	return bpf_get_current_task_btf();
}

/*
 * BPF can name a per-CPU variable only if kallsyms lists data, which many kernels leave out. But
 * the running task leads to this CPU's run queue, and BTF says how far other variables are from it.
 */
capture_inline void read_per_cpu(void *to, u32 size, s64 distance)
{
	struct task_struct *task = capture_current();

	if (distance && bpf_core_field_exists(task->se.cfs_rq))
		capture_read(to, size, (char *)peek(task->se.cfs_rq->rq) + distance);
}

capture_inline u32 capture_preempt_count(void)
{
	u32 count = 0;

	read_per_cpu(&count, sizeof(count), setup.preempt_count);
	/* A real-time kernel runs softirqs in tasks, and counts them there. */
	if (capture_has_field(struct task_struct, softirq_disable_cnt))
		count |= capture_current()->softirq_disable_cnt & 0xff00;
	return (count & 0xffff) | (count >> setup.hardirq_shift & 0x1f) << 16;
}

capture_inline u64 capture_steal_time(void)
{
	u64 time = 0;

	read_per_cpu(&time, sizeof(time), setup.steal_time);
	return time;
}

capture_inline struct pt_regs *capture_user_regs(struct task_struct *task)
{
	return (struct pt_regs *)bpf_task_pt_regs(task);
}

/* File, anonymous and shared pages; counter 2 is of swap. */
capture_inline s64 capture_rss(struct mm_struct *mm)
{
	struct mm_struct___atomic *old = (void *)mm;

	if (bpf_core_field_exists(old->rss_stat)) {
		s64 count[4];

		capture_read(count, sizeof(count), &old->rss_stat);
		return count[0] + count[1] + count[3];
	}
	return mm->rss_stat[0].count + mm->rss_stat[1].count + mm->rss_stat[3].count;
}

/* Without vmemmap_base, right for the first 64 GiB. */
capture_inline u64 capture_pfn(struct page *page)
{
	u64 base = (u64)page & ~(VMEMMAP_ALIGNMENT - 1);

	if (setup.vmemmap_base)
		capture_read(&base, sizeof(base), (void *)setup.vmemmap_base);
	return ((u64)page - base) / bpf_core_type_size(struct page);
}

/* Debian's 6.12 refuses bpf_perf_event_read_value() to these programs. */
capture_inline void capture_msr(const struct capture *c, struct ki_msr *msr)
{
	u32 first = capture_cpu() * BPF_MSR_COUNTERS;

	for (u32 i = 0; i < BPF_MSR_COUNTERS; i++) {
		s64 count =
			setup.msr_present >> i & 1 ? bpf_perf_event_read(&counters, first + i) : 0;

		((u64 *)msr)[i] = count < 0 ? 0 : count;
	}
}

capture_inline struct request *capture_scsi_request(struct scsi_cmnd *cmd)
{
	return (struct request *)((char *)cmd - bpf_core_type_size(struct request));
}

capture_inline u32 capture_task_state(struct task_struct *task)
{
	return task->__state;
}

/* Some of RHEL 9's kernels have both fields, and leave that of thread_info at 0. */
capture_inline u32 capture_task_cpu(struct task_struct *task)
{
	struct task_struct___own_cpu *old = (void *)task;

	return bpf_core_field_exists(old->cpu) ? old->cpu : task->thread_info.cpu;
}

capture_inline struct gendisk *capture_request_disk(struct request *rq)
{
	struct request___own_disk *old = (void *)rq;

	if (capture_has_field(struct request_queue, disk))
		return peek(peek(rq->q)->disk);
	return peek(old->rq_disk);
}

capture_inline u8 capture_tcp_nonagle(struct tcp_sock *tcp)
{
	return BPF_CORE_READ_BITFIELD_PROBED(tcp, nonagle);
}

capture_inline u8 *capture_scsi_command(struct scsi_cmnd *cmd)
{
	struct scsi_cmnd___pointer *old = (void *)cmd;

	return bpf_core_field_exists(old->cmnd) ? peek(old->cmnd) : cmd->cmnd;
}

capture_inline struct address_space *capture_page_mapping(void *page)
{
	if (bpf_core_type_exists(struct folio))
		return peek(((struct folio *)page)->mapping);
	return peek(((struct page___cached *)page)->mapping);
}

capture_inline u64 capture_page_index(void *page)
{
	if (bpf_core_type_exists(struct folio))
		return peek(((struct folio *)page)->index);
	return peek(((struct page___cached *)page)->index);
}

capture_inline bool capture_read(void *to, u64 size, const void *from)
{
	return !bpf_probe_read_kernel(to, size, from);
}

capture_inline bool capture_read_user(void *to, u64 size, u64 from)
{
	return !bpf_probe_read_user(to, size, (void *)from);
}

capture_inline long capture_read_string(char *to, u64 size, const char *from)
{
	return bpf_probe_read_kernel_str(to, size, from);
}

capture_inline long capture_read_user_string(char *to, u64 size, u64 from)
{
	return bpf_probe_read_user_str(to, size, (void *)from);
}

capture_inline bool capture_mount_is_valid(struct mount *mount)
{
	return true;
}

capture_inline u64 capture_path(struct trace_file_name *name, struct file *file)
{
	void *mount = (void *)peek(file->f_path.mnt) - bpf_core_field_offset(struct mount, mnt);

	return path_walk(name, peek(file->f_path.dentry), mount, MAX_PATH_STEPS);
}

capture_inline u64 walked_by_kernel(const struct capture *c, u64 *frames, u64 most, u64 flags)
{
	long bytes = bpf_get_stack(c->ctx, frames, most * sizeof(u64), flags);

	return bytes > 0 ? bytes / sizeof(u64) : 0;
}

capture_inline u64 capture_kernel_stack(const struct capture *c, u64 *frames, u64 most)
{
	return walked_by_kernel(c, frames, most, 0);
}

/*
 * The verifier of Linux 6.1 cannot follow a long walk. A short one shows whether there are frame
 * pointers at all, and if there are, the kernel's walk can be trusted with them.
 */
capture_inline u64 capture_user_stack(const struct capture *c, u64 *frames, u64 most)
{
	struct pt_regs *regs = capture_user_regs(capture_current());
	struct frames_start start = {
		.ip = regs->ip,
		.sp = regs->sp,
		.fp = regs->bp,
		.wide = (u16)regs->cs != USER32_CS,
	};
	u32 depth;

	/* The kernel's threads may borrow an address space, but have no place in it. */
	if (!start.ip)
		return 0;
	depth = frames_walk(capture_read_user, &start, frames, TRIAL_FRAMES);
	return depth < TRIAL_FRAMES ? depth : walked_by_kernel(c, frames, most, BPF_F_USER_STACK);
}

#endif
