/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_CAPTURE_STATE_H
#define OPKI_CAPTURE_STATE_H

/* What the fillers remember, and which hooks they need. The collector includes this too. */
#include <opki/trace.h>

#define CAPTURE_REQUEST_BUCKETS 4096
#define CAPTURE_REQUEST_WAYS 8
#define CAPTURE_NAMED_FILES 16384
#define CAPTURE_EXITING_TASKS 4096

struct task_ids {
	s32 tid;
	s32 pid;
};

struct capture_cpu {
	u64 stack_time;
	u64 steal_time;
	u64 followed_switches; /* counted under TRACE_GATE */
	u64 pad[5];
};

/* Starts as zeros. */
struct capture_state {
	struct trace_config config;
	u8 zeros[KI_MAX_APPENDAGE];
	struct capture_cpu cpus[KI_MAX_CPUS];
	/* Bios and requests of followed tasks; others may issue and complete them. */
	u32 requests[CAPTURE_REQUEST_BUCKETS][CAPTURE_REQUEST_WAYS];
	/* Hashes of files whose names were written. A collision only repeats a name. */
	u64 named_files[CAPTURE_NAMED_FILES];
	/* A task loses its ids in a PID namespace before it last leaves the CPU. */
	struct {
		s32 global_tid;
		struct task_ids ids;
	} exiting[CAPTURE_EXITING_TASKS];
#ifndef __bpf__
	/* BPF has these in a second map, which the collector maps here. Keep them last. */
	u8 marks[TRACE_ID_LIMIT] __attribute__((__aligned__(RING_PAGE)));
#endif
};

/* In place of types, for hooks that write nothing and only keep the filters up to date. */
#define CAPTURE_TASK_UPKEEP KI_BIT(0)
#define CAPTURE_REQUEST_UPKEEP KI_BIT(63)
#define CAPTURE_GATE_UPKEEP KI_BIT(62)
#define CAPTURE_UPKEEP (CAPTURE_TASK_UPKEEP | CAPTURE_REQUEST_UPKEEP | CAPTURE_GATE_UPKEEP)

/* Each tracepoint, and the types that it gives. */
#define CAPTURE_TRACEPOINTS(X)                                               \
	X(sched_process_fork, CAPTURE_TASK_UPKEEP)                           \
	X(sched_process_exec, CAPTURE_TASK_UPKEEP)                           \
	X(sched_process_exit, CAPTURE_TASK_UPKEEP)                           \
	X(block_getrq, CAPTURE_REQUEST_UPKEEP)                               \
	X(block_bio_frontmerge, CAPTURE_REQUEST_UPKEEP)                      \
	X(block_rq_merge, CAPTURE_REQUEST_UPKEEP)                            \
	X(sched_switch, KI_BIT(KI_SCHED_SWITCH))                             \
	X(sched_waking, KI_BIT(KI_SCHED_WAKEUP))                             \
	X(sched_wakeup_new, KI_BIT(KI_SCHED_WAKEUP))                         \
	X(sched_migrate_task, KI_BIT(KI_SCHED_MIGRATE_TASK))                 \
	X(block_rq_insert, KI_BIT(KI_BLOCK_RQ_INSERT))                       \
	X(block_rq_issue, KI_BIT(KI_BLOCK_RQ_ISSUE))                         \
	X(block_rq_complete, KI_BIT(KI_BLOCK_RQ_COMPLETE))                   \
	X(block_rq_requeue, KI_BIT(KI_BLOCK_RQ_REQUEUE))                     \
	X(sys_enter, KI_BIT(KI_SYSCALL_ENTER))                               \
	X(sys_exit, KI_BIT(KI_SYSCALL_EXIT))                                 \
	X(cpu_idle, KI_BIT(KI_POWER_START) | KI_BIT(KI_POWER_END))           \
	X(cpu_frequency, KI_BIT(KI_POWER_FREQ))                              \
	X(irq_handler_entry, KI_BIT(KI_IRQ_HANDLER_ENTRY))                   \
	X(irq_handler_exit, KI_BIT(KI_IRQ_HANDLER_EXIT))                     \
	X(softirq_entry, KI_BIT(KI_SOFTIRQ_ENTRY))                           \
	X(softirq_exit, KI_BIT(KI_SOFTIRQ_EXIT))                             \
	X(softirq_raise, KI_BIT(KI_SOFTIRQ_RAISE))                           \
	X(call_function_entry, KI_BIT(KI_CALL_FUNCTION_ENTRY))               \
	X(call_function_exit, KI_BIT(KI_CALL_FUNCTION_EXIT))                 \
	X(call_function_single_entry, KI_BIT(KI_CALL_FUNCTION_SINGLE_ENTRY)) \
	X(call_function_single_exit, KI_BIT(KI_CALL_FUNCTION_SINGLE_EXIT))   \
	X(scsi_dispatch_cmd_start, KI_BIT(KI_SCSI_DISPATCH_CMD_START))       \
	X(scsi_dispatch_cmd_done, KI_BIT(KI_SCSI_DISPATCH_CMD_DONE))         \
	X(workqueue_queue_work, KI_BIT(KI_WORKQUEUE_ENQUEUE))                \
	X(workqueue_execute_start, KI_BIT(KI_WORKQUEUE_EXECUTE))             \
	X(mm_filemap_add_to_page_cache, KI_BIT(KI_CACHE_INSERT))             \
	X(mm_filemap_delete_from_page_cache, KI_BIT(KI_CACHE_EVICT))         \
	X(mm_page_alloc, KI_BIT(KI_MM_PAGE_ALLOC))                           \
	X(mm_page_free, KI_BIT(KI_MM_PAGE_FREE))

/* Likewise each function that takes a kprobe, for want of a tracepoint. */
#define CAPTURE_KPROBES(X)                                \
	X(tcp_conn_request, KI_BIT(KI_LISTEN_OVERFLOW))   \
	X(__tasklet_schedule, KI_BIT(KI_TASKLET_ENQUEUE)) \
	X(__tasklet_hi_schedule, KI_BIT(KI_TASKLET_ENQUEUE))

/* The types whose hooks config needs, which are more than those that it writes. */
static inline u64 capture_hooks_needed(const struct trace_config *config)
{
	const u64 block = KI_BIT(KI_BLOCK_RQ_INSERT) | KI_BIT(KI_BLOCK_RQ_ISSUE) |
			  KI_BIT(KI_BLOCK_RQ_COMPLETE) | KI_BIT(KI_BLOCK_RQ_REQUEUE) |
			  KI_BIT(KI_SCSI_DISPATCH_CMD_START) | KI_BIT(KI_SCSI_DISPATCH_CMD_DONE);
	bool by_task = config->flags & (TRACE_BY_TASK | TRACE_BY_CGROUP);
	u64 needed = config->types & ~CAPTURE_UPKEEP;

	if (by_task || config->pid_namespace)
		needed |= CAPTURE_TASK_UPKEEP;
	if (by_task && (needed & block))
		needed |= CAPTURE_REQUEST_UPKEEP | KI_BIT(KI_BLOCK_RQ_COMPLETE);
	if (config->flags & TRACE_GATE)
		needed |= CAPTURE_GATE_UPKEEP;
	return needed;
}

/* Call it once the hooks that config needs are attached. */
static inline void capture_configure(struct capture_state *state, const struct trace_config *config)
{
	struct trace_config idle = *config;

	/* Records begin only when the filters are in place. */
	idle.types = config->flags & TRACE_PAUSED ? 0 : config->types & state->config.types;
	state->config = idle;
	ring_barrier();
	if (!(config->flags & TRACE_PAUSED))
		state->config.types = config->types;
}

#ifndef __bpf__
/* False if the mark makes no sense. */
static inline bool capture_mark(struct capture_state *state, const struct trace_mark *mark)
{
	u32 id;

	if (mark->id < TRACE_ID_LIMIT) {
		state->marks[mark->id] = (state->marks[mark->id] & ~mark->clear) | mark->set;
		return true;
	}
	if (mark->id != TRACE_EVERY_ID || mark->set)
		return false;
	for (id = 0; id < TRACE_ID_LIMIT; id++)
		if (state->marks[id])
			state->marks[id] &= ~mark->clear;
	return true;
}
#endif

#endif
