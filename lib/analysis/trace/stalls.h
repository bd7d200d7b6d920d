/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_ANALYSIS_TRACE_STALLS_H
#define OPKI_ANALYSIS_TRACE_STALLS_H

/* The longest interruptions of tasks that are otherwise brisk. docs/requests.md gives the rules. */
#include "analysis/trace/blame.h"

#define MAX_STALLS 1000

struct stall {
	const struct trace_task *task;
	u64 start, ns;
	bool is_turn; /* from one wait for work to the next; otherwise one stay off the CPU */
	bool slept;
	struct blame blame;
	/* stalls_finish() sets these. */
	u64 usual_ns; /* about the task's median turn, or stay off the CPU */
	blamed_array causes;
};

struct stalls {
	ARRAY(struct stall) list; /* the longest first, after stalls_finish() */
	bool is_cut; /* there were more than MAX_STALLS */
	bool forgot; /* some of their time is unknown because the history is too short */
};

struct stalls *stalls_new(const struct trace_history *history);
void stalls_free(struct stalls *stalls);
struct trace_observer stalls_observer(struct stalls *stalls);
void stalls_finish(struct stalls *stalls, const struct trace_report *report);

#endif
