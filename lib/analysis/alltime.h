/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_ANALYSIS_ALLTIME_H
#define OPKI_ANALYSIS_ALLTIME_H

/* One profile of all time: a recording's samples joined with its trace. */
#include "analysis/profile/profile.h"
#include "analysis/trace/load.h"
#include "analysis/trace/stacks.h"

enum time_kind {
	TIME_CPU,
	TIME_OFF_CPU,
	TIME_WALL,
};

int parse_time_kind(const char *text, enum time_kind *kind, struct err *err);

/*
 * In place of profile_load(). Leaves one selected event, whose weights are nanoseconds and whose
 * "samples" are microseconds.
 */
int alltime_load(struct profile *profile, enum time_kind kind, struct err *err);

/* The rest is for exports that keep the time of each interval, and so do the join themselves. */

/* Runs the pass over the trace. counts_run is set if run time will be shared among samples. */
int alltime_trace(struct profile *profile, const struct trace_observer *observer, bool counts_run,
		  struct trace_report **report, struct err *err);

#define ALLTIME_MAX_FRAMES (TRACE_MOST_FRAMES + 1)

/*
 * Fills in the task and the calls that a task's time in one state is charged to. traced may be
 * NULL, and time chooses among the task's names. False if the selection leaves the stack out.
 */
bool alltime_stack(struct profile *profile, const struct trace_task *task, enum trace_state state,
		   const struct trace_stack *traced, u64 time,
		   const struct location *room[ALLTIME_MAX_FRAMES], struct profile_stack *stack);
/* Whether the selection's binaries and modes let a sample's share of run time through. */
bool alltime_shows_sample(const struct profile *profile, const struct profile_stack *sample);

#endif
