// SPDX-License-Identifier: GPL-2.0-or-later
/* A probe for each hook in capture/state.h. */
#include "trace_primitives.h"

#include <trace/events/block.h>
#include <trace/events/filemap.h>
#include <trace/events/irq.h>
#include <trace/events/kmem.h>
#include <trace/events/power.h>
#include <trace/events/sched.h>
#include <trace/events/scsi.h>
#include <trace/events/syscalls.h>
#include <trace/events/workqueue.h>
#include <asm/trace/irq_vectors.h>

#include "capture/block.h"
#include "capture/syscall.h"
#include "capture/system.h"

/* Recent kernels call probes with preemption on, and a writer must stay on its CPU. */
#define DEFINE_PROBE(function, statement, ...)                         \
	static void __maybe_unused function(void *data, ##__VA_ARGS__) \
	{                                                              \
		const struct capture *c = data;                        \
                                                                       \
		preempt_disable_notrace();                             \
		statement;                                             \
		preempt_enable_notrace();                              \
	}

#define HAS_PROTOTYPE_OF(name, function)                                       \
	__builtin_types_compatible_p(typeof(check_trace_callback_type_##name), \
				     void(typeof(&function)))

/*
 * A probe is registered as a void pointer. If its type is not exactly the tracepoint's, it reads
 * the wrong arguments, or traps under control-flow integrity. So the compiler picks the probe.
 */
#define CHOOSE_PROBE(name, new, old)                                                       \
	static_assert(HAS_PROTOTYPE_OF(name, new) || HAS_PROTOTYPE_OF(name, old),          \
		      "the tracepoint " #name " has a prototype that opki does not know"); \
	static void *probe_##name(void)                                                    \
	{                                                                                  \
		return __builtin_choose_expr(HAS_PROTOTYPE_OF(name, new), new, old);       \
	}

#define PROBE(name, ...)                     \
	DEFINE_PROBE(on_##name, __VA_ARGS__) \
	CHOOSE_PROBE(name, on_##name, on_##name)

/* For a prototype that has changed. OLD_PROBE comes first, and NEW_PROBE follows it. */
#define OLD_PROBE(name, ...) DEFINE_PROBE(on_old_##name, __VA_ARGS__)
#define NEW_PROBE(name, ...)                 \
	DEFINE_PROBE(on_##name, __VA_ARGS__) \
	CHOOSE_PROBE(name, on_##name, on_old_##name)

#define VECTOR_PROBE(name, type, vector_type) \
	PROBE(name, capture_vector(c, type, vector, 0), vector_type vector)

#ifdef CONFIG_SMP
#define IPI_PROBE(name, type) VECTOR_PROBE(name, type, int)
#else
#define IPI_PROBE(name, type)           \
	static void *probe_##name(void) \
	{                               \
		return NULL;            \
	}
#endif

/* The queue was an argument before Linux 5.11. */
#define REQUEST_PROBE(name, statement)                                          \
	OLD_PROBE(name, statement, struct request_queue *q, struct request *rq) \
	NEW_PROBE(name, statement, struct request *rq)

/* Folios replaced pages in Linux 5.17. */
#define CACHE_PROBE(name, type)                                               \
	OLD_PROBE(name, capture_page_cache(c, type, page), struct page *page) \
	NEW_PROBE(name, capture_page_cache(c, type, folio), struct folio *folio)

struct folio;

/* clang-format off */
PROBE(sched_process_fork, capture_fork(c, parent, child),
      struct task_struct *parent, struct task_struct *child)
PROBE(sched_process_exec, capture_exec(c, task),
      struct task_struct *task, pid_t old_pid, struct linux_binprm *program)
/* Before Linux 6.16. */
OLD_PROBE(sched_process_exit, capture_exit(c, task), struct task_struct *task)
NEW_PROBE(sched_process_exit, capture_exit(c, task), struct task_struct *task, bool group_dead)
/* Before Linux 5.18. */
OLD_PROBE(sched_switch, capture_switch(c, preempted, prev, next, capture_task_state(prev)),
	  bool preempted, struct task_struct *prev, struct task_struct *next)
NEW_PROBE(sched_switch, capture_switch(c, preempted, prev, next, state),
	  bool preempted, struct task_struct *prev, struct task_struct *next, unsigned int state)
PROBE(sched_waking, capture_wakeup(c, task), struct task_struct *task)
PROBE(sched_wakeup_new, capture_wakeup(c, task), struct task_struct *task)
PROBE(sched_migrate_task, capture_migrate(c, task, cpu), struct task_struct *task, int cpu)
PROBE(sys_enter, capture_syscall_enter(c, regs, id), struct pt_regs *regs, long id)
PROBE(sys_exit, capture_syscall_exit(c, regs, ret), struct pt_regs *regs, long ret)

REQUEST_PROBE(block_rq_insert, capture_block(c, KI_BLOCK_RQ_INSERT, rq, 0))
REQUEST_PROBE(block_rq_issue, capture_block(c, KI_BLOCK_RQ_ISSUE, rq, 0))
REQUEST_PROBE(block_rq_requeue, capture_block(c, KI_BLOCK_RQ_REQUEUE, rq, 0))
REQUEST_PROBE(block_rq_merge, capture_block_merge(c, rq))
/* Before Linux 5.16. */
OLD_PROBE(block_rq_complete, capture_block(c, KI_BLOCK_RQ_COMPLETE, rq, bytes),
	  struct request *rq, int error, unsigned int bytes)
NEW_PROBE(block_rq_complete, capture_block(c, KI_BLOCK_RQ_COMPLETE, rq, bytes),
	  struct request *rq, blk_status_t status, unsigned int bytes)
/* Both before Linux 5.11. */
OLD_PROBE(block_getrq, capture_bio(c, bio), struct request_queue *q, struct bio *bio, int rw)
NEW_PROBE(block_getrq, capture_bio(c, bio), struct bio *bio)
OLD_PROBE(block_bio_frontmerge, capture_bio(c, bio),
	  struct request_queue *q, struct request *rq, struct bio *bio)
NEW_PROBE(block_bio_frontmerge, capture_bio(c, bio), struct bio *bio)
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
IPI_PROBE(call_function_entry, KI_CALL_FUNCTION_ENTRY)
IPI_PROBE(call_function_exit, KI_CALL_FUNCTION_EXIT)
IPI_PROBE(call_function_single_entry, KI_CALL_FUNCTION_SINGLE_ENTRY)
IPI_PROBE(call_function_single_exit, KI_CALL_FUNCTION_SINGLE_EXIT)
/* Before Linux 5.19. */
OLD_PROBE(workqueue_queue_work, capture_work_enqueue(c, cpu, work),
	  unsigned int cpu, struct pool_workqueue *pool, struct work_struct *work)
NEW_PROBE(workqueue_queue_work, capture_work_enqueue(c, cpu, work),
	  int cpu, struct pool_workqueue *pool, struct work_struct *work)
PROBE(workqueue_execute_start, capture_work_execute(c, work), struct work_struct *work)
CACHE_PROBE(mm_filemap_add_to_page_cache, KI_CACHE_INSERT)
CACHE_PROBE(mm_filemap_delete_from_page_cache, KI_CACHE_EVICT)
PROBE(mm_page_alloc, capture_page_alloc(c, page, order, (__force u32)flags, migratetype),
      struct page *page, unsigned int order, gfp_t flags, int migratetype)
PROBE(mm_page_free, capture_page_free(c, page, order), struct page *page, unsigned int order)
/* clang-format on */

#define PROBE_GETTER(name, types) probe_##name,

void *trace_probe(unsigned int id)
{
	static void *(*const getters[NR_TRACEPOINTS])(void) = { CAPTURE_TRACEPOINTS(PROBE_GETTER) };

	return getters[id]();
}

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
