/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_ANALYSIS_CALL_STACK_H
#define OPKI_ANALYSIS_CALL_STACK_H

/* A stack with names, whether it came from a sample or from the trace. */
#include "recording/stack.h"
#include "symbols/symbols.h"

/* The name of the frame that stands for the missing callers of a cut stack. */
#define CALL_STACK_TRUNCATED "[truncated]"

/* A view: the frames belong to whoever made it. */
struct call_stack {
	const struct location *const *frames; /* innermost first */
	u32 depth;
	bool truncated; /* outer frames are missing */
};

/*
 * Names a stored stack as of a time, in `room`, which needs a place for each of its words. unwound
 * is false if the stack was walked by frame pointers, and so may have been cut without a sign.
 */
struct call_stack call_stack_resolve(struct symbols *symbols, u32 pid, u64 time,
				     const struct stack *stored, bool unwound,
				     const struct location **room);

/* How many of the innermost frames are the kernel's. */
u32 call_stack_kernel_depth(const struct call_stack *stack);
/* Whether the kernel was serving a page fault. */
bool call_stack_in_fault(const struct call_stack *stack);

#endif
