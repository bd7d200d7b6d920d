/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_ANALYSIS_TRACE_STACKS_H
#define OPKI_ANALYSIS_TRACE_STACKS_H

/* Stacks by the names of their functions, where the analysis had only addresses. */
#include "analysis/trace/result.h"
#include "base/map.h"
#include "recording/records.h"

struct trace_report;

/* A stack that has more is cut. */
#define TRACE_MOST_FRAMES (2 * REC_MAX_DEPTH)

/* Names a stack in `room`. If either argument is NULL, there are no frames. */
struct call_stack trace_stack_resolve(struct symbols *symbols, const struct trace_stack *stack,
				      const struct location *room[TRACE_MOST_FRAMES]);

struct trace_frames {
	/* Innermost first. The last is CALL_STACK_TRUNCATED if the stack is cut. */
	const char *names[TRACE_MOST_FRAMES + 1];
	size_t count;
	size_t in_kernel; /* how many of the first are the kernel's */
};

void trace_frames_of(struct trace_frames *frames, struct symbols *symbols,
		     const struct trace_stack *stack);

/*
 * "f < g < h": the innermost of the program's own functions, preferring those with names. If the
 * stack has none, those that it does have, or with only_own NULL. Free it.
 */
char *trace_stack_code(struct symbols *symbols, const struct trace_stack *stack, bool only_own);

/* The list of prefixes ends with NULL. */
bool starts_with_any(const char *name, const char *const *prefixes);
bool trace_stack_has(struct symbols *symbols, const struct trace_stack *stack,
		     const char *const *prefixes);

/*
 * Binaries are opened on first need, but a report starts with its warnings. This names stacks ahead
 * of time, and adds what is wrong with their binaries to the report's trust. kinds has a bit for
 * each enum trace_tally_kind that is wanted; those without stacks must be left out.
 */
void trace_check_tally_stacks(struct trace_report *report, u32 kinds);

typedef ARRAY(struct trace_tally) tally_array;

/*
 * Copies a list of tallies of stacks, adding up those whose innermost `depth` frames have the same
 * names. At a depth of 1, samples are told apart as in opreport, by function and binary.
 */
void trace_tallies_by_name(tally_array *merged, struct symbols *symbols,
			   const struct trace_tally *list, size_t depth);

/* Stacks with weights, to choose one that stands for them all. All zeros is empty. */
struct stack_weights {
	struct map by_stack;
};

/* stack may be NULL. */
void stack_weights_add(struct stack_weights *weights, const struct trace_stack *stack, u64 weight);
void stack_weights_add_tallies(struct stack_weights *weights, const struct trace_tally *list);
/*
 * The stack that lies along the heaviest callee at each level, from the outermost frame in. It so
 * names a costly function even if the cost is spread over many leaves. NULL if there is none.
 */
const struct trace_stack *stack_weights_typical(const struct stack_weights *weights,
						struct symbols *symbols);
void stack_weights_free(struct stack_weights *weights);

#endif
