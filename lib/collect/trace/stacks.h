/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_COLLECT_TRACE_STACKS_H
#define OPKI_COLLECT_TRACE_STACKS_H

#include <opki/ki.h>

#include "collect/machine/kallsyms.h"

/* The types whose records hold addresses of kernel code. */
#define TYPES_WITH_ADDRESSES                                                              \
	(KI_BIT(KI_SCHED_SWITCH) | KI_BIT(KI_HARDCLOCK) | KI_BIT(KI_SCHED_MIGRATE_TASK) | \
	 KI_BIT(KI_CACHE_EVICT) | KI_BIT(KI_MM_PAGE_ALLOC) | KI_BIT(KI_MM_PAGE_FREE) |    \
	 KI_BIT(KI_WORKQUEUE_ENQUEUE) | KI_BIT(KI_WORKQUEUE_EXECUTE) | KI_BIT(KI_TASKLET_ENQUEUE))

/*
 * Drops the tracer's and the scheduler's own frames from the record's stack, which shortens it,
 * and marks the symbols that it still refers to.
 */
void stacks_tidy(struct kallsyms *kallsyms, struct ki_header *record);

#endif
