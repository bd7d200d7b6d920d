// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/python/pending.h"

#include <string.h>

#include <opki/python.h>

#include "base/util.h"

#define MAX_SIZE (sizeof(struct python_stack) + PYTHON_MAX_ITEMS)
/* Frames that are older belong to a sample that was lost. */
#define MAX_AGE_NS (50 * NS_PER_MS)

void pending_frames_keep(struct pending_frames *pending, s32 tid, u64 time, const void *stack,
			 size_t size)
{
	pending->stack = pending->stack ?: malloc(MAX_SIZE);
	pending->size = pending->stack ? min(size, MAX_SIZE) & ~7U : 0;
	pending->tid = tid;
	pending->time = time;
	if (pending->size)
		memcpy(pending->stack, stack, pending->size);
}

void pending_frames_give(struct pending_frames *pending, struct rec_sample *sample)
{
	u64 *words = NULL;

	if (pending->size && sample->h.type == REC_RAW_SAMPLE && sample->h.tid == pending->tid &&
	    sample->h.time <= pending->time + MAX_AGE_NS)
		words = sample_resize_section(sample, SECTION_PYTHON, pending->size / sizeof(u64));
	if (words)
		memcpy(words, pending->stack, pending->size);
	pending->size = 0;
}
