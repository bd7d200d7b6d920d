/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Every hook of a trace. The module, the BPF programs and the collector each define those of
 * these macros that they need, and then include this file.
 *
 *	TRACEPOINT(name, types, statement, parameters...)
 *	TYPED(...)	the same; BPF gets typed pointers, which the filler may follow without
 *peek() BEFORE(name, statement, parameters...) an earlier prototype of the next row's tracepoint,
 *for the module KPROBE(name, types, statement)	whose arguments are ARGUMENT(0) and so on
 *	FALLBACK(...)	the same, for kernels that lack a typed tracepoint of these types
 *
 * A comment above a BEFORE row names the release that changed the prototype.
 * The parameters are exactly the kernel's, which the module's build checks against the headers that
 * are included for it here. A statement passes `c`, the struct capture, to a filler.
 */
#ifdef CAPTURE_HOOK_HEADERS
#include <trace/events/block.h>
#include <trace/events/filemap.h>
#include <trace/events/irq.h>
#include <trace/events/kmem.h>
#include <trace/events/power.h>
#include <trace/events/sched.h>
#include <trace/events/scsi.h>
#include <trace/events/sock.h>
#include <trace/events/syscalls.h>
#include <trace/events/timer.h>
#include <trace/events/workqueue.h>
#include <trace/events/writeback.h>
#include <asm/trace/irq_vectors.h>
#if HAVE_URING_COMPLETE
#include <trace/events/io_uring.h>
#endif
#endif

#ifndef TRACEPOINT
#define TRACEPOINT(...)
#endif
#ifndef TYPED
#define TYPED TRACEPOINT
#endif
#ifndef BEFORE
#define BEFORE(...)
#endif
#ifndef KPROBE
#define KPROBE(...)
#endif
#ifndef FALLBACK
#define FALLBACK KPROBE
#endif

/* clang-format off */
TYPED(sched_process_fork, CAPTURE_TASK_UPKEEP, capture_fork(c, parent, child),
      struct task_struct *parent, struct task_struct *child)
TYPED(sched_process_exec, CAPTURE_TASK_UPKEEP | KI_BIT(KI_TASK_EXEC), capture_exec(c, task, old_tid),
      struct task_struct *task, pid_t old_tid, struct linux_binprm *program)
/* Linux 6.16 */
BEFORE(sched_process_exit, capture_exit(c, task), struct task_struct *task)
TYPED(sched_process_exit, CAPTURE_TASK_UPKEEP, capture_exit(c, task),
      struct task_struct *task, bool group_dead)
/* Linux 5.18 */
BEFORE(sched_switch, capture_switch(c, preempted, prev, next, capture_task_state(prev)),
       bool preempted, struct task_struct *prev, struct task_struct *next)
TYPED(sched_switch, KI_BIT(KI_SCHED_SWITCH) | KI_BIT(KI_SLEEP_CALL),
      capture_switch(c, preempted, prev, next, capture_switch_state(c, prev, state)),
      bool preempted, struct task_struct *prev, struct task_struct *next, unsigned int state)
TYPED(sched_waking, KI_BIT(KI_SCHED_WAKEUP), capture_wakeup(c, task), struct task_struct *task)
TYPED(sched_wakeup_new, KI_BIT(KI_SCHED_WAKEUP), capture_wakeup(c, task), struct task_struct *task)
TYPED(sched_migrate_task, KI_BIT(KI_SCHED_MIGRATE_TASK), capture_migrate(c, task, cpu),
      struct task_struct *task, int cpu)
/* Older kernels pass the time by address. */
BEFORE(hrtimer_expire_entry, capture_timer(c, true), struct hrtimer *timer, ktime_t *now)
TRACEPOINT(hrtimer_expire_entry, CAPTURE_ORIGIN_UPKEEP, capture_timer(c, true),
	   struct hrtimer *timer, ktime_t now)
TRACEPOINT(hrtimer_expire_exit, CAPTURE_ORIGIN_UPKEEP, capture_timer(c, false), struct hrtimer *timer)

TYPED(sys_enter, KI_BIT(KI_SYSCALL_ENTER), capture_syscall_enter(c, regs, id),
      struct pt_regs *regs, long id)
TYPED(sys_exit, KI_BIT(KI_SYSCALL_EXIT), capture_syscall_exit(c, regs, ret),
      struct pt_regs *regs, long ret)

/* These three came with Linux 6.3. */
#if !defined(__KERNEL__) || HAVE_SOCK_LENGTH
TYPED(sk_data_ready, CAPTURE_ARRIVAL_UPKEEP, capture_arrival(c, (struct sock *)sk, true),
      const struct sock *sk)
TYPED(sock_recv_length, KI_BIT(KI_SOCKET_TRANSFER),
      capture_transfer(c, sk, flags & MSG_PEEK ? -1 : ret, 0, true),
      struct sock *sk, int ret, int flags)
TYPED(sock_send_length, KI_BIT(KI_SOCKET_TRANSFER),
      capture_transfer(c, sk, ret ?: -1, KI_SOCKET_SENT, true), struct sock *sk, int ret, int flags)
#endif
#if !defined(__KERNEL__) || !HAVE_SOCK_LENGTH
FALLBACK(sock_def_readable, CAPTURE_ARRIVAL_UPKEEP, capture_arrival(c, (void *)ARGUMENT(0), false))
FALLBACK(tcp_cleanup_rbuf, KI_BIT(KI_SOCKET_TRANSFER),
	 capture_probed_transfer(c, (void *)ARGUMENT(0), ARGUMENT(1), 0))
FALLBACK(tcp_sendmsg, KI_BIT(KI_SOCKET_TRANSFER),
	 capture_probed_transfer(c, (void *)ARGUMENT(0), ARGUMENT(2), KI_SOCKET_SENT))
FALLBACK(unix_stream_read_actor, KI_BIT(KI_SOCKET_TRANSFER),
	 capture_unix_read(c, (void *)ARGUMENT(0), ARGUMENT(2)))
FALLBACK(unix_stream_sendmsg, KI_BIT(KI_SOCKET_TRANSFER),
	 capture_probed_transfer(c, peek(((struct socket *)ARGUMENT(0))->sk), ARGUMENT(2), KI_SOCKET_SENT))
#endif

#if !defined(__KERNEL__) || HAVE_URING_COMPLETE
/* Linux 6.13 */
BEFORE(io_uring_complete, capture_uring(c, request), void *ring, void *request, u64 user_data,
       int result, unsigned int flags, u64 extra1, u64 extra2)
TRACEPOINT(io_uring_complete, KI_BIT(KI_URING_IO), capture_uring(c, request),
	   struct io_ring_ctx *ring, void *request, struct io_uring_cqe *entry)
#endif

/* Before Linux 5.11 the queue came first. */
#define REQUEST_HOOK(name, types, statement)                                 \
	BEFORE(name, statement, struct request_queue *q, struct request *rq) \
	TRACEPOINT(name, types, statement, struct request *rq)

REQUEST_HOOK(block_rq_insert, KI_BIT(KI_BLOCK_RQ_INSERT), capture_block(c, KI_BLOCK_RQ_INSERT, rq, 0))
REQUEST_HOOK(block_rq_issue, KI_BIT(KI_BLOCK_RQ_ISSUE), capture_block(c, KI_BLOCK_RQ_ISSUE, rq, 0))
REQUEST_HOOK(block_rq_requeue, KI_BIT(KI_BLOCK_RQ_REQUEUE), capture_block(c, KI_BLOCK_RQ_REQUEUE, rq, 0))
REQUEST_HOOK(block_rq_merge, CAPTURE_REQUEST_UPKEEP, capture_block_merge(c, rq))
/* Linux 5.16 */
BEFORE(block_rq_complete, capture_block(c, KI_BLOCK_RQ_COMPLETE, rq, bytes),
       struct request *rq, int error, unsigned int bytes)
TRACEPOINT(block_rq_complete, KI_BIT(KI_BLOCK_RQ_COMPLETE),
	   capture_block(c, KI_BLOCK_RQ_COMPLETE, rq, bytes),
	   struct request *rq, blk_status_t status, unsigned int bytes)
/* Linux 5.11, as is the next */
BEFORE(block_getrq, capture_bio(c, bio), struct request_queue *q, struct bio *bio, int rw)
TRACEPOINT(block_getrq, CAPTURE_REQUEST_UPKEEP, capture_bio(c, bio), struct bio *bio)
BEFORE(block_bio_frontmerge, capture_bio(c, bio),
       struct request_queue *q, struct request *rq, struct bio *bio)
TRACEPOINT(block_bio_frontmerge, CAPTURE_REQUEST_UPKEEP, capture_bio(c, bio), struct bio *bio)

#define SCSI_HOOK(name, type)                                                                   \
	TRACEPOINT(name, KI_BIT(type),                                                          \
		   if (capture_has_field(struct scsi_cmnd, device)) capture_scsi(c, type, cmd), \
		   struct scsi_cmnd *cmd)

SCSI_HOOK(scsi_dispatch_cmd_start, KI_SCSI_DISPATCH_CMD_START)
SCSI_HOOK(scsi_dispatch_cmd_done, KI_SCSI_DISPATCH_CMD_DONE)

#define VECTOR_HOOK(name, type, vector_type) \
	TRACEPOINT(name, KI_BIT(type), capture_vector(c, type, vector, 0), vector_type vector)

TRACEPOINT(irq_handler_entry, KI_BIT(KI_IRQ_HANDLER_ENTRY), capture_irq_entry(c, irq, action),
	   int irq, struct irqaction *action)
TRACEPOINT(irq_handler_exit, KI_BIT(KI_IRQ_HANDLER_EXIT),
	   capture_vector(c, KI_IRQ_HANDLER_EXIT, irq, ret), int irq, struct irqaction *action, int ret)
TRACEPOINT(softirq_entry, KI_BIT(KI_SOFTIRQ_ENTRY) | CAPTURE_ORIGIN_UPKEEP,
	   capture_softirq_entry(c, vector), unsigned int vector)
VECTOR_HOOK(softirq_exit, KI_SOFTIRQ_EXIT, unsigned int)
TRACEPOINT(softirq_raise, KI_BIT(KI_SOFTIRQ_RAISE), capture_softirq_raise(c, vector),
	   unsigned int vector)
#if !defined(__KERNEL__) || defined(CONFIG_SMP)
VECTOR_HOOK(call_function_entry, KI_CALL_FUNCTION_ENTRY, int)
VECTOR_HOOK(call_function_exit, KI_CALL_FUNCTION_EXIT, int)
VECTOR_HOOK(call_function_single_entry, KI_CALL_FUNCTION_SINGLE_ENTRY, int)
VECTOR_HOOK(call_function_single_exit, KI_CALL_FUNCTION_SINGLE_EXIT, int)
#endif

TRACEPOINT(cpu_idle, KI_BIT(KI_POWER_START) | KI_BIT(KI_POWER_END), capture_idle(c, state),
	   unsigned int state, unsigned int cpu)
TRACEPOINT(cpu_frequency, KI_BIT(KI_POWER_FREQ), capture_frequency(c, khz, cpu),
	   unsigned int khz, unsigned int cpu)
/* Linux 5.19 */
BEFORE(workqueue_queue_work, capture_work_enqueue(c, cpu, work),
       unsigned int cpu, struct pool_workqueue *pool, struct work_struct *work)
TRACEPOINT(workqueue_queue_work, KI_BIT(KI_WORKQUEUE_ENQUEUE), capture_work_enqueue(c, cpu, work),
	   int cpu, struct pool_workqueue *pool, struct work_struct *work)
TRACEPOINT(workqueue_execute_start, KI_BIT(KI_WORKQUEUE_EXECUTE), capture_work_execute(c, work),
	   struct work_struct *work)

/* Folios replaced pages in Linux 5.17. */
#define CACHE_HOOK(name, types, statement)         \
	BEFORE(name, statement, struct page *page) \
	TRACEPOINT(name, types, statement, struct folio *page)

CACHE_HOOK(mm_filemap_add_to_page_cache, KI_BIT(KI_CACHE_INSERT) | KI_BIT(KI_MAPPED_IO),
	   capture_page_cache(c, KI_CACHE_INSERT, page); capture_mapped_io(c, page, KI_FILE_READ))
CACHE_HOOK(mm_filemap_delete_from_page_cache, KI_BIT(KI_CACHE_EVICT),
	   capture_page_cache(c, KI_CACHE_EVICT, page))
#if !defined(__KERNEL__) || HAVE_FOLIO
TRACEPOINT(writeback_dirty_folio, KI_BIT(KI_MAPPED_IO), capture_mapped_io(c, page, KI_FILE_WRITE),
	   struct folio *page, struct address_space *mapping)
#endif
TRACEPOINT(mm_page_alloc, KI_BIT(KI_MM_PAGE_ALLOC),
	   capture_page_alloc(c, page, order, (__force u32)flags, migratetype),
	   struct page *page, unsigned int order, gfp_t flags, int migratetype)
TRACEPOINT(mm_page_free, KI_BIT(KI_MM_PAGE_FREE), capture_page_free(c, page, order),
	   struct page *page, unsigned int order)

KPROBE(tcp_conn_request, KI_BIT(KI_LISTEN_OVERFLOW), capture_listen(c, (void *)ARGUMENT(2)))
KPROBE(__tasklet_schedule, KI_BIT(KI_TASKLET_ENQUEUE), capture_tasklet(c, false, (void *)ARGUMENT(0)))
KPROBE(__tasklet_hi_schedule, KI_BIT(KI_TASKLET_ENQUEUE), capture_tasklet(c, true, (void *)ARGUMENT(0)))
/* clang-format on */

#undef TRACEPOINT
#undef TYPED
#undef BEFORE
#undef KPROBE
#undef FALLBACK
