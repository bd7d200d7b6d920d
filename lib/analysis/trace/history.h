/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_ANALYSIS_TRACE_HISTORY_H
#define OPKI_ANALYSIS_TRACE_HISTORY_H

/*
 * The latest intervals and samples of all tasks, for walking back through a task's past and on to
 * its wakers'. A cursor is a place in one task's past; 0 is before its first entry.
 */
#include "analysis/trace/trace.h"

/* How many intervals and samples are kept, at 56 bytes each. */
#define HISTORY_SIZE (1U << 20)

struct trace_history;

/* An interval, cut to the stretch of time that a walk covers. */
struct history_piece {
	const struct trace_task *task;
	u64 start, end;
	enum trace_state state; /* unknown also if the task was not followed */
	enum trace_cause cause;
	u8 role; /* of the call in which it slept: an enum ki_role */
	bool held;
	bool unborn; /* the task did not exist yet, and its parent stands as the waker */
	bool forgotten; /* unknown only because the history no longer reaches that far */
	u32 dev;
	const struct trace_stack *stack, *waker_stack; /* of a sleep */
	const struct trace_task *waker, *rival;
	u64 cursor; /* the waker's as it woke the task; of a run, that of its samples */
};

/* Give the task's cursor as of `to` or later. If that was then, the task must have been running. */
struct history_walk {
	const struct trace_history *history;
	const struct trace_task *task;
	u64 cursor;
	u64 from, to;
	/* Who ended the wait that the walk has just passed, if that wait was a retry. */
	const struct trace_task *retry_waker;
	u64 retry_cursor;
};

/* size is a power of two. */
struct trace_history *trace_history_new(size_t size);
void trace_history_free(struct trace_history *history);
/* It must come before the observers that read the history. */
struct trace_observer trace_history_observer(struct trace_history *history);

u64 trace_history_cursor(const struct trace_history *history, const struct trace_task *task);
/* How many entries have ever been added. */
u64 trace_history_age(const struct trace_history *history);

/*
 * The pieces come latest first, and cover the walk's time exactly. A wait on a futex that timed out
 * and was tried again, as for Python's GIL, has the waker of the last try.
 */
bool history_next(struct history_walk *walk, struct history_piece *piece);
/* Takes the next sample out of a run. Its stack may be NULL. */
bool history_next_sample(const struct trace_history *history, struct history_piece *run,
			 const struct trace_stack **stack);

/* What the waker did during a sleep. */
static inline struct history_walk history_of_waker(const struct trace_history *history,
						   const struct history_piece *sleep)
{
	return (struct history_walk){ history, sleep->waker, sleep->cursor, sleep->start,
				      sleep->end };
}

#endif
