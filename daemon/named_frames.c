// SPDX-License-Identifier: GPL-2.0-or-later
#include "daemon/named_frames.h"

#include <string.h>

#define MAX_BYTES (48 << 20)

struct kept_frame {
	u64 stored_in; /* the segment, plus one */
	u64 record[];
};

void named_frames_add(struct named_frames *frames, const struct rec_frame *frame)
{
	struct kept_frame *kept;

	if (frame->h.flags & REC_FRAME_STARTS_AFRESH)
		named_frames_free(frames);
	if (frames->bytes > MAX_BYTES || map_get(&frames->by_word, frame->word))
		return;
	kept = calloc(1, sizeof(*kept) + frame->h.size);
	if (!kept || map_set_pointer(&frames->by_word, frame->word, kept)) {
		free(kept);
		return;
	}
	memcpy(kept->record, frame, frame->h.size);
	*(struct rec_header *)kept->record = (struct rec_header){ REC_FRAME, 0, frame->h.size };
	frames->bytes += frame->h.size;
}

const struct rec_header *named_frames_take(struct named_frames *frames, u64 word)
{
	struct kept_frame *kept =
		stack_is_named_frame(word) ? map_get_pointer(&frames->by_word, word) : NULL;

	if (!kept || kept->stored_in == frames->segment + 1ULL)
		return NULL;
	kept->stored_in = frames->segment + 1ULL;
	return (const void *)kept->record;
}

void named_frames_free(struct named_frames *frames)
{
	map_for_each(&frames->by_word, slot)
		free(slot->pointer);
	map_free(&frames->by_word);
	frames->bytes = 0;
}
