/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_ANALYSIS_TRACE_STACKS_H
#define OPKI_ANALYSIS_TRACE_STACKS_H

/* Stacks by the names of their functions, where the analysis had only addresses. */
#include "analysis/trace/result.h"

struct symbols;
struct trace_report;
struct why;

#define TRACE_MOST_FRAMES 256

struct trace_frames {
	const char *names[TRACE_MOST_FRAMES]; /* innermost first */
	size_t count;
	size_t in_kernel; /* how many of the first are the kernel's */
};

/* Either argument may be NULL, and there are then no frames. */
void trace_frames_of(struct trace_frames *frames, struct symbols *symbols,
		     const struct trace_stack *stack);

/*
 * Binaries are opened on first need, but a report starts with its warnings. These name stacks ahead
 * of time, and add what is wrong with their binaries to the report's trust. kinds has a bit for
 * each enum trace_tally_kind that is wanted; those without stacks must be left out.
 */
void trace_check_tally_stacks(struct trace_report *report, u32 kinds);
void trace_check_why_stacks(struct trace_report *report, const struct why *why);

typedef ARRAY(struct trace_tally) tally_array;

/*
 * Copies a list of tallies of stacks, adding up those whose innermost `depth` frames have the same
 * names. False if there is no memory.
 */
bool trace_tallies_by_name(tally_array *merged, struct symbols *symbols,
			   const struct trace_tally *list, size_t depth);

#endif
