/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_ANALYSIS_TRACE_LOAD_H
#define OPKI_ANALYSIS_TRACE_LOAD_H

/* Analyses a stored trace, with its names, its task events and what is wrong with it. */
#include "analysis/trace/trace.h"
#include "recording/trust.h"

struct symbols;

/* Bit n stands for the n-th counter of struct ki_msr. */
#define TRACE_MSR_BIT(counter) (1U << offsetof(struct ki_msr, counter) / sizeof(u64))

struct trace_report {
	const struct trace_result *result;
	struct symbols *symbols; /* for the stacks; NULL in a live report */
	const struct ki_names *names; /* may be NULL */
	char host[65]; /* "" if not known */
	const char *backend; /* NULL for LinuxKI's files */
	u64 records, lost; /* of the whole trace, whatever the window */
	struct trust trust;
	u32 msr_counters; /* those that the CPU had */
};

/*
 * path is a recording, a folder of LinuxKI's files or one ki.bin file. Of config, only the filter
 * and the observer are used. jobs is the most threads to use; 0 lets it choose.
 */
int trace_load(struct trace_report **report, const char *path, const struct trace_setup *config,
	       unsigned int jobs, struct err *err);
void trace_report_free(struct trace_report *report);

/* Adds what the result itself shows: what the trace cannot tell, and which counters counted. */
void trace_report_assess(struct trace_report *report);

static inline void cleanup_trace_report(struct trace_report **report)
{
	trace_report_free(*report);
}

#endif
