/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_ANALYSIS_TRACE_FIRING_H
#define OPKI_ANALYSIS_TRACE_FIRING_H

/* The request or stall that fired an incident, found again in its trace and explained. */
#include "analysis/trace/blame.h"
#include "recording/incident.h"

struct firing {
	struct trigger_event event; /* set it before the pass */
	/* firing_finish() sets these. */
	const struct trace_task *task; /* NULL if the window or the trace lacks the event */
	blamed_array causes; /* they add up to the event */
	bool forgot; /* some of its time is unknown because the history is too short */
};

struct firing *firing_new(const struct trace_history *history);
void firing_free(struct firing *firing);
struct trace_observer firing_observer(struct firing *firing);
void firing_finish(struct firing *firing, const struct trace_report *report);

#endif
