/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_ANALYSIS_TRACE_BLAME_H
#define OPKI_ANALYSIS_TRACE_BLAME_H

/*
 * Where stretches of time went in the end. Each sleep is followed through its wakers, as in `why`,
 * and the ends are summed. Once the trace is finished, the sums are named and ranked as causes.
 */
#include "analysis/trace/history.h"
#include "analysis/trace/load.h"
#include "base/map.h"

/* How a task's time bears on what is being explained. */
enum blame_relation {
	BLAME_OWN, /* it was doing that very work */
	BLAME_LOOP, /* it was to do that work, but was busy with something else */
	BLAME_WAKER, /* it was waited for */
};

/* One task's time in one state, or its samples with one stack. */
struct blame_part {
	const struct trace_task *task,
		*other; /* other is a rival, or a waker that is not followed */
	const struct trace_stack *stack;
	u32 dev;
	u8 state, cause, relation;
	bool held, is_sample;
	double amount; /* weighted nanoseconds, or weighted samples */
	double count; /* the samples, or the episodes in which the time occurs */
	u64 episode;
};

/* All zeros is empty. */
struct blame {
	ARRAY(struct blame_part) parts;
	struct map places;
	u64 episode; /* the caller counts each request or stall */
	u64 steps; /* a measure of the work done so far */
	bool forgot; /* some time is unknown only because the history is too short */
};

void blame_add_walk(struct blame *blame, struct history_walk walk, enum blame_relation relation,
		    double weight);
void blame_add_piece(struct blame *blame, const struct trace_history *history,
		     struct history_piece *piece, enum blame_relation relation, double weight);
/* Amounts are multiplied by scale, and counts by share. */
void blame_merge(struct blame *into, const struct blame *from, double scale, double share);
void blame_free(struct blame *blame);

struct blamed {
	const struct trace_task *task; /* of tasks that are alike, the one with the largest part */
	enum trace_state state;
	enum trace_cause cause;
	bool held;
	u32 dev;
	const struct trace_task *rival, *waker;
	const struct trace_stack *stack; /* the typical one; may be NULL */
	u64 ns;
	u64 noise_ns; /* one standard error, from how few episodes and samples there are */
	u64 samples;
};

typedef ARRAY(struct blamed) blamed_array;

/*
 * What `blame` has beyond `usual`, which may be NULL, the largest first. Tasks whose names differ
 * only by a number at the end are one cause, unless by_task is set.
 */
blamed_array blame_rank(const struct blame *blame, const struct blame *usual, bool by_task,
			const struct trace_report *report);
/* "janitor (8) ran in compact_index < janitor". Free it. */
char *blamed_describe(const struct blamed *cause, const struct trace_report *report);

#endif
