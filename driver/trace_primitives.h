/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_DRIVER_TRACE_PRIMITIVES_H
#define OPKI_DRIVER_TRACE_PRIMITIVES_H

/* The fillers' primitives, in the module. */
#include <linux/blk-mq.h>
#include <linux/cgroup.h>
#include <linux/fdtable.h>
#include <linux/interrupt.h>
#include <linux/kernel_stat.h>
#include <linux/mm.h>
#include <linux/mount.h>
#include <linux/pid_namespace.h>
#include <linux/sched/task_stack.h>
#include <linux/tcp.h>
#include <linux/uaccess.h>
#include <net/af_unix.h>
#include <net/sock.h>
#include <scsi/scsi_cmnd.h>
#include <scsi/scsi_device.h>
#include <scsi/scsi_host.h>

#include "compat.h"
#include "trace_private.h"

#define capture_has_field(type, field) true
#define capture_offset(type, field) offsetof(type, field)
#define capture_switch_state(c, prev, state) (state)

/* The kernel keeps this structure from modules. It has begun in this way since Linux 3.14. */
struct mount {
	struct hlist_node mnt_hash;
	struct mount *mnt_parent;
	struct dentry *mnt_mountpoint;
	struct vfsmount mnt;
};

#include "capture/path.h"

#define MAX_PATH_STEPS 256

capture_inline struct capture_state *capture_state(const struct capture *c)
{
	return c->state;
}

capture_inline u8 *capture_marks(const struct capture *c)
{
	return c->state->marks;
}

capture_inline struct ring *capture_ring(const struct capture *c)
{
	return c->host->rings[capture_cpu()];
}

capture_inline u32 capture_ring_size(const struct capture *c)
{
	return c->host->ring_size;
}

capture_inline u32 capture_pid_namespace(const struct capture *c)
{
	return c->state->config.pid_namespace;
}

capture_inline u64 capture_cgroup(const struct capture *c)
{
	return c->state->config.cgroup;
}

capture_inline void capture_wake(const struct capture *c)
{
	c->host->wake(c->host);
}

capture_inline u64 capture_clock(void)
{
	return ktime_get_mono_fast_ns();
}

capture_inline u32 capture_cpu(void)
{
	return raw_smp_processor_id();
}

capture_inline struct task_struct *capture_current(void)
{
	return current;
}

capture_inline u32 capture_preempt_count(void)
{
	return (preempt_count() & PREEMPT_MASK) | softirq_count() |
	       hardirq_count() >> HARDIRQ_SHIFT << 16 | !!in_nmi() << 20;
}

capture_inline u64 capture_steal_time(void)
{
	return kcpustat_this_cpu->cpustat[CPUTIME_STEAL];
}

capture_inline struct pt_regs *capture_user_regs(struct task_struct *task)
{
	return task_pt_regs(task);
}

capture_inline s64 capture_rss(struct mm_struct *mm)
{
	return get_mm_rss(mm);
}

capture_inline u64 capture_pfn(struct page *page)
{
	return page_to_pfn(page);
}

capture_inline void capture_msr(const struct capture *c, struct ki_msr *counters)
{
	c->host->read_msr(c->host, counters);
}

capture_inline struct request *capture_scsi_request(struct scsi_cmnd *cmd)
{
	return blk_mq_rq_from_pdu(cmd);
}

capture_inline u32 capture_task_state(struct task_struct *task)
{
	return task_raw_state(task);
}

capture_inline u32 capture_task_cpu(struct task_struct *task)
{
	return task_cpu(task);
}

capture_inline struct gendisk *capture_request_disk(struct request *rq)
{
	return request_disk(rq);
}

capture_inline u8 capture_tcp_nonagle(struct tcp_sock *tcp)
{
	return tcp->nonagle;
}

capture_inline u8 *capture_scsi_command(struct scsi_cmnd *cmd)
{
	return cmd->cmnd;
}

capture_inline struct address_space *capture_page_mapping(void *page)
{
	return ((struct cached_page *)page)->mapping;
}

capture_inline u64 capture_page_index(void *page)
{
	return ((struct cached_page *)page)->index;
}

capture_inline bool capture_read(void *to, u64 size, const void *from)
{
	if (likely(!copy_from_kernel_nofault(to, from, size)))
		return true;
	memset(to, 0, size);
	return false;
}

capture_inline bool capture_read_user(void *to, u64 size, u64 from)
{
	if (likely(!copy_from_user_nmi(to, (void __user *)(unsigned long)from, size)))
		return true;
	memset(to, 0, size);
	return false;
}

/* Only for names that the hook's caller keeps alive. */
capture_inline long capture_read_string(char *to, u64 size, const char *from)
{
	long length = strscpy(to, from ?: "", size);

	return length < 0 ? size : length + 1;
}

capture_inline long capture_read_user_string(char *to, u64 size, u64 from)
{
	long length;

	pagefault_disable();
	length = strncpy_from_user(to, (const char __user *)(unsigned long)from, size - 1);
	pagefault_enable();
	if (length < 0)
		return length;
	to[length] = '\0';
	return length + 1;
}

/* A mount point lies in the file system of the parent mount. A shuffled structure fails this. */
capture_inline bool capture_mount_is_valid(struct mount *mount)
{
	struct super_block *parent = peek(peek(mount->mnt_parent)->mnt.mnt_sb);

	return parent && parent == peek(peek(mount->mnt_mountpoint)->d_sb);
}

capture_inline u64 capture_path(struct trace_file_name *name, struct file *file)
{
	struct mount *mount = container_of(peek(file->f_path.mnt), struct mount, mnt);

	return path_walk(name, peek(file->f_path.dentry), mount, MAX_PATH_STEPS);
}

capture_inline u64 capture_kernel_stack(const struct capture *c, u64 *frames, u64 most)
{
	return c->host->kernel_stack(c->regs, frames, most);
}

capture_inline u64 capture_user_stack(const struct capture *c, u64 *frames, u64 most)
{
	return c->host->user_stack(c->regs, frames, most);
}

#endif
