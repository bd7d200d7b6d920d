/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_ANALYSIS_SWITCH_STACKS_H
#define OPKI_ANALYSIS_SWITCH_STACKS_H

/*
 * The trace walks user stacks by frame pointers, which libc lacks. Samples of the context-switches
 * event are unwound in full, so where a recording has them they give the better stack.
 */
#include "analysis/profile/profile.h"

struct user_stack {
	bool truncated;
	u32 depth;
	const struct location *frames[]; /* innermost first */
};

struct switch_stacks;

/* Leaves *result NULL if that event was not sampled. */
int switch_stacks_load(struct switch_stacks **result, struct profile *profile, struct err *err);
void switch_stacks_free(struct switch_stacks *stacks);

/* The stack of a switch of that thread between two times, or NULL. Equal stacks are one pointer. */
const struct user_stack *switch_stacks_find(const struct switch_stacks *stacks, u32 tid, u64 from,
					    u64 to);

#endif
