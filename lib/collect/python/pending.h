/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_COLLECT_PYTHON_PENDING_H
#define OPKI_COLLECT_PYTHON_PENDING_H

/* In a ring of either back end, a thread's Python frames come just before its sample. */
#include "recording/sample.h"

/* One for each ring. All zeros holds nothing. */
struct pending_frames {
	s32 tid;
	u32 size;
	u64 time;
	u8 *stack; /* for free() */
};

/* Keeps a struct python_stack with its items. Without memory, the sample goes without. */
void pending_frames_keep(struct pending_frames *pending, s32 tid, u64 time, const void *stack,
			 size_t size);
/* Adds them to the next sample, if it is theirs. It must lie in a union sample_buffer. */
void pending_frames_give(struct pending_frames *pending, struct rec_sample *sample);

#endif
