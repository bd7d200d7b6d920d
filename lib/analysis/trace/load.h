/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_ANALYSIS_TRACE_LOAD_H
#define OPKI_ANALYSIS_TRACE_LOAD_H

/* Analyses a stored trace, with its names, its samples, its task events and what is wrong with it.
 */
#include "analysis/input.h"
#include "analysis/trace/trace.h"

/* Bit n stands for the n-th counter of struct ki_msr. */
#define TRACE_MSR_BIT(counter) (1U << offsetof(struct ki_msr, counter) / sizeof(u64))

struct trace_report {
	const struct trace_result *result;
	struct symbols *symbols; /* for the stacks; may be NULL */
	const struct ki_names *names; /* may be NULL */
	char host[65]; /* "" if not known */
	struct trust *trust; /* the input's */
	/* The event whose samples follow CPU time; NULL if the hardclock has to stand in. */
	const char *sampled_event;
	const struct trace_tally *samples; /* of that event: a list, the same as in opreport */
	u32 msr_counters; /* those that the CPU had */
};

/*
 * The input must outlive the report. observer may be NULL. jobs is the most threads to use; 0 lets
 * it choose.
 */
int trace_load(struct trace_report **report, struct input *input,
	       const struct trace_observer *observer, unsigned int jobs, struct err *err);
/* Leaves the samples unread, for a caller that has no use for the code that ran. */
int trace_load_alone(struct trace_report **report, struct input *input,
		     const struct trace_observer *observer, struct err *err);
void trace_report_free(struct trace_report *report);

/* Adds the findings that need names, what the trace cannot tell, and which counters counted. */
void trace_report_assess(struct trace_report *report);

/* Where the CPUs were busy, and the same for one task: lists of tallies of stacks. */
static inline const struct trace_tally *trace_profile(const struct trace_report *report)
{
	return report->sampled_event ? report->samples : report->result->totals[TALLY_PROFILE];
}

static inline const struct trace_tally *trace_task_profile(const struct trace_report *report,
							   const struct trace_task *task)
{
	return task->tallies[report->sampled_event ? TALLY_SAMPLE : TALLY_PROFILE];
}

static inline void cleanup_trace_report(struct trace_report **report)
{
	trace_report_free(*report);
}

#endif
