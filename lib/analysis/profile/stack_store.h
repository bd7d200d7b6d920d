/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_ANALYSIS_PROFILE_STACK_STORE_H
#define OPKI_ANALYSIS_PROFILE_STACK_STORE_H

/* The distinct stacks of a profile. There may be millions, so a frame takes only a byte or two. */
#include "analysis/call_stack.h"
#include "base/array.h"
#include "base/map.h"

struct profile_task;

/* One sample during a scan; or from a store, all that differ only in time. */
struct profile_stack {
	u32 event; /* an index in profile.events */
	u32 cpu;
	const struct profile_task *task;
	u64 samples;
	u64 weight; /* events, or nanoseconds */
	double variance; /* of the weight, from sampling noise */
	struct call_stack calls; /* has at least one frame */
};

/* A struct profile_stack with its frames packed. */
struct stored_stack {
	const struct profile_task *task;
	const u8 *frames;
	u64 samples;
	u64 weight;
	double variance;
	u32 cpu;
	u16 event;
	u16 depth : 15;
	u16 truncated : 1;
};

/* All zeros is an empty one. */
struct stack_store {
	struct stored_stack *items; /* in the order of first appearance */
	size_t count, room;

	struct map index;
	ARRAY(const struct location *) locations; /* by id */
	ARRAY(u8 *) blocks; /* hold the packed frames */
	size_t block_used;
	ARRAY(const struct location *) unpacked;
};

/* Adds to an equal stack, or copies this one. Returns its index. */
u32 stack_store_add(struct stack_store *store, const struct profile_stack *stack);
/* The frames last until the next call for this store. */
struct profile_stack stack_store_get(const struct stack_store *store, size_t index);
void stack_store_free(struct stack_store *store);

#endif
