// SPDX-License-Identifier: GPL-2.0-or-later
/* The fillers' primitives in the module, and a probe for each hook in capture/state.h. */
#include <linux/blk-mq.h>
#include <linux/cgroup.h>
#include <linux/fdtable.h>
#include <linux/file.h>
#include <linux/interrupt.h>
#include <linux/kernel_stat.h>
#include <linux/mm.h>
#include <linux/pid_namespace.h>
#include <linux/sched/task_stack.h>
#include <linux/uaccess.h>
#include <net/af_unix.h>
#include <net/sock.h>
#include <scsi/scsi_cmnd.h>
#include <scsi/scsi_device.h>
#include <scsi/scsi_host.h>

#include "trace_private.h"

#define capture_has_field(type, field) true

#include "capture/block.h"
#include "capture/syscall.h"
#include "capture/system.h"

#define DELETED_SUFFIX " (deleted)"

capture_inline struct capture_state *capture_state(const struct capture *c)
{
	return c->state;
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
	return (preempt_count() & (PREEMPT_MASK | SOFTIRQ_MASK)) |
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

/* A module cannot see the mounts, so the kernel gives the whole path as one part. */
capture_inline u64 capture_path(struct trace_file_name *name, struct file *file, u32 fd)
{
	struct file *held = fget(fd);
	char *path = ERR_PTR(-EBADF);
	bool deleted = false;
	size_t size;

	if (held == file) {
		deleted = d_unlinked(held->f_path.dentry);
		path = d_path(&held->f_path, name->parts, TRACE_MAX_PATH);
	}
	if (held)
		fput(held);
	if (IS_ERR(path) || path < name->parts || path >= name->parts + TRACE_MAX_PATH)
		return 0;

	size = name->parts + TRACE_MAX_PATH - path;
	if (deleted && size > sizeof(DELETED_SUFFIX))
		size -= strlen(DELETED_SUFFIX);
	memmove(name->parts, path, size);
	name->parts[size - 1] = '\0';
	return size;
}

capture_inline u64 capture_kernel_stack(const struct capture *c, u64 *frames, u64 most)
{
	return c->host->kernel_stack(c->regs, frames, most);
}

capture_inline u64 capture_user_stack(const struct capture *c, u64 *frames, u64 most)
{
	return c->host->user_stack(c->regs, frames, most);
}

/* Recent kernels call probes with preemption on, and a writer must stay on its CPU. */
#define PROBE(name, statement, ...)                      \
	static void on_##name(void *data, ##__VA_ARGS__) \
	{                                                \
		const struct capture *c = data;          \
                                                         \
		preempt_disable_notrace();               \
		statement;                               \
		preempt_enable_notrace();                \
	}

#define VECTOR_PROBE(name, type, vector_type) \
	PROBE(name, capture_vector(c, type, vector, 0), vector_type vector)
#define BLOCK_PROBE(name, type) PROBE(name, capture_block(c, type, rq, 0), struct request *rq)

struct linux_binprm;
struct pool_workqueue;

/* clang-format off */
PROBE(sched_process_fork, capture_fork(c, parent, child),
      struct task_struct *parent, struct task_struct *child)
PROBE(sched_process_exec, capture_exec(c, task),
      struct task_struct *task, pid_t old_pid, struct linux_binprm *program)
PROBE(sched_process_exit, capture_exit(c, task), struct task_struct *task)
PROBE(sched_switch, capture_switch(c, preempted, prev, next),
      bool preempted, struct task_struct *prev, struct task_struct *next, unsigned int state)
PROBE(sched_waking, capture_wakeup(c, task), struct task_struct *task)
PROBE(sched_wakeup_new, capture_wakeup(c, task), struct task_struct *task)
PROBE(sched_migrate_task, capture_migrate(c, task, cpu), struct task_struct *task, int cpu)
PROBE(sys_enter, capture_syscall_enter(c, regs, id), struct pt_regs *regs, long id)
PROBE(sys_exit, capture_syscall_exit(c, regs, ret), struct pt_regs *regs, long ret)

BLOCK_PROBE(block_rq_insert, KI_BLOCK_RQ_INSERT)
BLOCK_PROBE(block_rq_issue, KI_BLOCK_RQ_ISSUE)
BLOCK_PROBE(block_rq_requeue, KI_BLOCK_RQ_REQUEUE)
PROBE(block_rq_complete, capture_block(c, KI_BLOCK_RQ_COMPLETE, rq, bytes),
      struct request *rq, blk_status_t status, unsigned int bytes)
PROBE(block_rq_merge, capture_block_merge(c, rq), struct request *rq)
PROBE(block_getrq, capture_bio(c, bio), struct bio *bio)
PROBE(block_bio_frontmerge, capture_bio(c, bio), struct bio *bio)
PROBE(scsi_dispatch_cmd_start, capture_scsi(c, KI_SCSI_DISPATCH_CMD_START, cmd),
      struct scsi_cmnd *cmd)
PROBE(scsi_dispatch_cmd_done, capture_scsi(c, KI_SCSI_DISPATCH_CMD_DONE, cmd),
      struct scsi_cmnd *cmd)

PROBE(cpu_idle, capture_idle(c, state), unsigned int state, unsigned int cpu)
PROBE(cpu_frequency, capture_frequency(c, khz, cpu), unsigned int khz, unsigned int cpu)
PROBE(irq_handler_entry, capture_irq_entry(c, irq, action), int irq, struct irqaction *action)
PROBE(irq_handler_exit, capture_vector(c, KI_IRQ_HANDLER_EXIT, irq, ret),
      int irq, struct irqaction *action, int ret)
VECTOR_PROBE(softirq_entry, KI_SOFTIRQ_ENTRY, unsigned int)
VECTOR_PROBE(softirq_exit, KI_SOFTIRQ_EXIT, unsigned int)
PROBE(softirq_raise, capture_softirq_raise(c, vector), unsigned int vector)
VECTOR_PROBE(call_function_entry, KI_CALL_FUNCTION_ENTRY, int)
VECTOR_PROBE(call_function_exit, KI_CALL_FUNCTION_EXIT, int)
VECTOR_PROBE(call_function_single_entry, KI_CALL_FUNCTION_SINGLE_ENTRY, int)
VECTOR_PROBE(call_function_single_exit, KI_CALL_FUNCTION_SINGLE_EXIT, int)
PROBE(workqueue_queue_work, capture_work_enqueue(c, cpu, work),
      int cpu, struct pool_workqueue *pool, struct work_struct *work)
PROBE(workqueue_execute_start, capture_work_execute(c, work), struct work_struct *work)
PROBE(mm_filemap_add_to_page_cache, capture_page_cache(c, KI_CACHE_INSERT, folio),
      struct folio *folio)
PROBE(mm_filemap_delete_from_page_cache, capture_page_cache(c, KI_CACHE_EVICT, folio),
      struct folio *folio)
PROBE(mm_page_alloc, capture_page_alloc(c, page, order, (__force u32)flags, migratetype),
      struct page *page, unsigned int order, gfp_t flags, int migratetype)
PROBE(mm_page_free, capture_page_free(c, page, order), struct page *page, unsigned int order)
/* clang-format on */

#define PROBE_ADDRESS(name, types) on_##name,

void *const trace_probes[NR_TRACEPOINTS] = { CAPTURE_TRACEPOINTS(PROBE_ADDRESS) };

void trace_on_kprobe(const struct capture *c, unsigned int id, struct pt_regs *regs)
{
	if (id == KPROBE_tcp_conn_request)
		capture_listen(c, (void *)regs_get_kernel_argument(regs, 2));
	else
		capture_tasklet(c, id == KPROBE___tasklet_hi_schedule,
				(void *)regs_get_kernel_argument(regs, 0));
}

void trace_on_hardclock(const struct capture *c, struct pt_regs *regs)
{
	const struct capture interrupted = { c->state, c->host, regs };

	capture_hardclock(&interrupted, user_mode(regs));
}

bool trace_follows_current(const struct capture *c)
{
	return current_is_chosen(c);
}
