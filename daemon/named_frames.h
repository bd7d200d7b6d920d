/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_DAEMON_NAMED_FRAMES_H
#define OPKI_DAEMON_NAMED_FRAMES_H

/*
 * The frames of runtimes that the unwinder has named. It sends each once, but each segment of the
 * task stream needs those of its own samples, since a flight recorder drops the older segments.
 */
#include "base/map.h"
#include "recording/records.h"

/* All zeros is empty. */
struct named_frames {
	struct map by_word;
	size_t bytes;
	u32 segment; /* add one when a new segment begins */
};

/* Past its limit on memory it drops the frame, whose samples are then unresolved. */
void named_frames_add(struct named_frames *frames, const struct rec_frame *frame);
/* The record to store for a word of a stack, or NULL if this segment needs none. */
const struct rec_header *named_frames_take(struct named_frames *frames, u64 word);
void named_frames_free(struct named_frames *frames);

#endif
