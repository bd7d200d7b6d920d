/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_ANALYSIS_TRACE_SAMPLE_LOG_H
#define OPKI_ANALYSIS_TRACE_SAMPLE_LOG_H

/* The samples that the pass over a trace has a use for, in time order. */
#include "analysis/profile/profile.h"
#include "analysis/trace/probe_log.h"

struct logged_sample {
	u64 time;
	u64 weight;
	u32 stack; /* an index in the arrays of stacks */
	bool selected;
};

/* All zeros is an empty one. */
struct sample_log {
	const struct trace_observer *observers; /* who see the scan; may be NULL */
	struct wait_stacks *wait_stacks; /* filled by the same scan; may be NULL */
	struct probe_log *probe_calls; /* likewise */
	struct profile *profile; /* finds the distinct stacks, and holds their tasks */
	const struct profile_event *clock; /* the event that follows CPU time, or NULL */
	ARRAY(struct logged_sample) samples;
	size_t next;
	size_t nr_stacks;
	struct profile_stack *unpacked; /* with frames that last */
	struct trace_stack *stacks;
	/* For each stack, its selected samples. They are the same ones that opreport counts. */
	struct trace_tally *tallies;
};

/* Takes the samples of every task within the window, since any task may be another's waker. */
int sample_log_load(struct sample_log *log, struct input *input, struct err *err);
void sample_log_free(struct sample_log *log);

static inline u64 sample_log_next_time(const struct sample_log *log)
{
	return log->next < log->samples.count ? log->samples.items[log->next].time : ~0ULL;
}

/* Passes the next sample to the analysis, if there is one. trace is NULL after its end. */
void sample_log_feed(struct sample_log *log, struct trace *trace);
/* Once all are fed: the list of the tallies. With only_selected_tasks, of the trace's choice. */
const struct trace_tally *sample_log_tallies(struct sample_log *log, bool only_selected_tasks);

#endif
