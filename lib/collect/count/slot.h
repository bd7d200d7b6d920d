/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_COLLECT_COUNT_SLOT_H
#define OPKI_COLLECT_COUNT_SLOT_H

#include "collect/count/count.h"
#include "collect/perf/ring.h"

#define COUNT_READ_FORMAT \
	(PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING | PERF_FORMAT_ID)

struct count_reading {
	u64 count, enabled_ns, running_ns, id;
};

/* A task, a CPU, or a task while it is on a CPU. */
struct counting_slot {
	s32 tid, cpu; /* -1: any */
	bool inherit;
	/*
	 * A descriptor or -1 for each column, and then one for the clock. perf calls a task's event
	 * enabled wherever the task runs; the clock gives the time on this CPU, to scale by.
	 */
	int *fds;
	struct perf_ring ring; /* where ending threads leave their counts */
	int anchor_fd;
	struct map columns; /* by perf's id, plus 1 */
};

/* The threads of a command are not known in advance, so each reports as it ends. */
static inline bool reports_exits(const struct count_target *target)
{
	return target->on_exec && target->split == SPLIT_THREADS;
}

#endif
