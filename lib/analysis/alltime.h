/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_ANALYSIS_ALLTIME_H
#define OPKI_ANALYSIS_ALLTIME_H

/* One profile of all time: a recording's samples joined with its trace. */
#include "analysis/profile/profile.h"
#include "analysis/trace/load.h"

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
/*
 * Likewise, but adds an event for each enum trace_state, from *first_event on, and leaves the
 * others as they are. observer, if not NULL, watches the same pass. Free the report.
 */
int alltime_load_states(struct profile *profile, const struct trace_observer *observer,
			u32 *first_event, struct trace_report **report, struct err *err);

#endif
