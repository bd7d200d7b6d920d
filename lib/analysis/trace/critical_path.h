/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_ANALYSIS_TRACE_CRITICAL_PATH_H
#define OPKI_ANALYSIS_TRACE_CRITICAL_PATH_H

/*
 * What set the wall time. The walk goes back from the end, and unlike `why` it stays with a waker
 * until that task was itself woken or forked.
 */
#include "analysis/trace/blame.h"

/* The whole trace is walked at its end, so the history should be as long as memory allows. */
#define CRITICAL_PATH_HISTORY_SIZE (4 * HISTORY_SIZE)

/* One task's part of the path. */
struct path_step {
	struct blamed mostly; /* what the task did for longest; it names the task */
	u64 first; /* when the path first runs through it */
	u64 total_ns, state_ns[TRACE_STATES];
};

struct critical_path {
	const struct trace_task *last; /* where the path ends; NULL if there is no task */
	u64 start, end; /* the steps add up to this */
	ARRAY(struct path_step) steps; /* the longest first */
	bool forgot; /* its beginning is unknown because the history is too short */
};

/* Call it once the trace is finished, and free the steps. */
void critical_path_find(struct critical_path *path, const struct trace_history *history,
			const struct trace_report *report);

#endif
