/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_ANALYSIS_TRACE_WAIT_STACKS_H
#define OPKI_ANALYSIS_TRACE_WAIT_STACKS_H

/*
 * The unwound user stacks that a recording has for its waits and their wakers. They replace what
 * frame pointers gave the trace. A short wait that has none takes that of the latest like it.
 */
#include "recording/recording.h"

struct trace;
struct trace_interval;
struct tracked_task;
struct wait_stacks;

/* NULL if the recording has none. Give it every record of the samples. */
struct wait_stacks *wait_stacks_new(const struct recording *recording);
void wait_stacks_take(struct wait_stacks *stacks, const struct rec_header *record);
/* Call it after the last record. */
void wait_stacks_sort(struct wait_stacks *stacks);
void wait_stacks_free(struct wait_stacks *stacks);

/* For an interval off the CPU: completes the task's stack, and sets the interval's waker_stack. */
void wait_stacks_apply(struct trace *trace, struct tracked_task *task,
		       struct trace_interval *interval);
/* Whether the thread has the stack of a wait that began before the recording. NULL is fine. */
bool wait_stacks_found_asleep(const struct wait_stacks *stacks, s32 tid);

#endif
