/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_KI_MERGE_H
#define OPKI_KI_MERGE_H

/*
 * Merges sources that are still being written, chunk by chunk. A sync chunk promises that its
 * source has nothing older than its sync time; it may come again, longer, with the same time.
 */
#include "recording/ki/tournament.h"

/* The time at which a source stands until it is first read. No record has time 0. */
#define KI_MERGE_START 1

struct ki_merge_source {
	const struct ki_chunk *chunk;
	u32 offset; /* of the next record, from the first */
};

struct ki_merge {
	/* NULL at a source's end. The chunk must last until the next call for that source. */
	const struct ki_chunk *(*read)(void *context, size_t source);
	void *context;
	struct ki_merge_source *sources;
	struct tournament tree;
	u64 reached; /* every older record has been given */
	bool broken; /* by a chunk that is not one */
};

/* Set `read` and `context` first. Returns 0 or -ENOMEM; free it either way. */
int ki_merge_init(struct ki_merge *merge, size_t sources);
void ki_merge_free(struct ki_merge *merge);

/*
 * The earliest record, unless it is later than limit. Also NULL when a source has to be waited for,
 * in which case `reached` is short of limit.
 */
const struct ki_header *ki_merge_peek(struct ki_merge *merge, u64 limit);
/* Moves past the record that ki_merge_peek() gave, which stays valid until that is called again. */
void ki_merge_pop(struct ki_merge *merge);

/* A source's next record, if it has been read yet. */
const struct ki_header *ki_merge_next_of(const struct ki_merge *merge, size_t source);

static inline bool ki_merge_ended(const struct ki_merge *merge)
{
	return merge->broken || tournament_winner(&merge->tree).time == KI_FOREVER;
}

#endif
