/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_CAPTURE_STATE_H
#define OPKI_CAPTURE_STATE_H

/* What the fillers remember, and which hooks they need. The collector includes this too. */
#include <opki/trace.h>

#define CAPTURE_REQUEST_BUCKETS 4096
#define CAPTURE_REQUEST_WAYS 8
#define CAPTURE_NAMED_FILES 16384
#define CAPTURE_EXITING_TASKS 4096
#define CAPTURE_ARRIVALS 16384

struct task_ids {
	s32 tid;
	s32 pid;
};

struct capture_cpu {
	u64 stack_time;
	u64 steal_time;
	u32 softirq; /* the latest to begin */
	u32 in_timer; /* a high-resolution timer's function is running */
} __attribute__((__aligned__(64)));

/* When a socket's unread data began to arrive. A collision only loses the time. */
struct capture_arrival {
	u32 tag;
	u32 position;
	u64 time;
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
	struct capture_arrival arrivals[CAPTURE_ARRIVALS];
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

/* In place of types, for hooks that write nothing and only keep this state up to date. */
#define CAPTURE_TASK_UPKEEP KI_BIT(0)
#define CAPTURE_REQUEST_UPKEEP KI_BIT(63)
#define CAPTURE_ORIGIN_UPKEEP KI_BIT(62)
#define CAPTURE_ARRIVAL_UPKEEP KI_BIT(61)
/* If one of these hooks is skipped, a record says less, but none is lost. */
#define CAPTURE_DETAIL_UPKEEP (CAPTURE_ORIGIN_UPKEEP | CAPTURE_ARRIVAL_UPKEEP)
#define CAPTURE_UPKEEP (CAPTURE_TASK_UPKEEP | CAPTURE_REQUEST_UPKEEP | CAPTURE_DETAIL_UPKEEP)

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
	if (needed & KI_BIT(KI_SCHED_WAKEUP))
		needed |= CAPTURE_ORIGIN_UPKEEP;
	if (needed & KI_BIT(KI_SOCKET_TRANSFER))
		needed |= CAPTURE_ARRIVAL_UPKEEP;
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
