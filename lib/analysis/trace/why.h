/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_ANALYSIS_TRACE_WHY_H
#define OPKI_ANALYSIS_TRACE_WHY_H

/*
 * What a task was really waiting for. Each sleep that another task ended is explained by what that
 * task did during that very sleep, and its sleeps likewise, so the children of a node add up to it.
 */
#include "analysis/trace/load.h"
#include "analysis/trace/stacks.h"

#define WHY_MAX_HOPS 8

typedef ARRAY(struct why_node *) why_nodes;

/* The time that one task spent in one way, while its parent node's task waited for it. */
struct why_node {
	const struct trace_task *task;
	enum trace_state state; /* unknown also if the task was not followed */
	bool held;
	/* Of a sleep; of a run or an end, the typical one, once why_name_code() has run. */
	const struct trace_stack *stack;
	u64 samples; /* behind the stack of a run; with 0, it is that of the task's other runs */
	enum trace_cause cause;
	const struct trace_task *waker;
	const struct trace_stack *waker_stack; /* the typical one, after why_name_code() */
	u32 dev;
	u64 count, total_ns;
	u32 id; /* in order of first appearance */
	why_nodes children;
	struct stack_weights stacks, waker_stacks;
};

struct why {
	s32 tid;
	struct why_node root; /* only its children and total_ns mean anything */
	why_nodes ends; /* the leaves of the tree, summed whatever their path */
	/* For this long a child worked on while the sleeps were put down to others that ended
	 * first. */
	u64 overlap_ns;
	bool forgot; /* some sleeps were too long, or the ways too many, to explain in full */
};

struct why *why_new(s32 tid);
void why_free(struct why *why);
struct trace_observer why_observer(struct why *why);
/* Call it once the trace is finished. The nodes point into the trace's result. */
int why_finish(const struct why *why, struct err *err);

/* Then gives each node its stack, and adds what is wrong with their binaries to the trust. */
void why_name_code(struct why *why, const struct trace_report *report);

static inline void cleanup_why(struct why **why)
{
	why_free(*why);
}

#endif
