/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_COLLECT_TRACE_CHUNKER_H
#define OPKI_COLLECT_TRACE_CHUNKER_H

/* Orders, numbers and frames one CPU's records as ki.bin chunks. */
#include <string.h>

#include <opki/ki.h>

#include "base/util.h"

struct chunker {
	struct ki_chunk *chunk;
	u32 cpu;
	bool taken; /* the chunk was handed over for good, so the next record begins another */
	u64 seqno; /* of the next record; add to it for those that were lost */
	u64 time; /* no later record will be older */
};

/* Returns 0 or -ENOMEM. */
int chunker_init(struct chunker *chunker, u32 cpu);
void chunker_free(struct chunker *chunker);

/* Before adding to the chunker: begins a new chunk if the last one was taken. */
void chunker_ready(struct chunker *chunker);

static inline bool chunker_has_room(const struct chunker *chunker, u32 length)
{
	return chunker->chunk->length + length <= KI_CHUNK_PAYLOAD;
}

/* Where the next record goes. */
static inline struct ki_header *chunker_end(const struct chunker *chunker)
{
	return (struct ki_header *)((char *)(chunker->chunk + 1) + chunker->chunk->length);
}

/* Adds the record that was put at chunker_end(), and completes its header. */
static inline void chunker_commit(struct chunker *chunker)
{
	struct ki_header *record = chunker_end(chunker);

	chunker->time = record->time = max(record->time, chunker->time);
	record->cpu = chunker->cpu;
	record->seqno = chunker->seqno++;
	record->pad = 0;
	if (!chunker->chunk->length)
		chunker->chunk->time = chunker->chunk->time ?: record->time;
	chunker->chunk->length += record->length;
}

/* Adds a copy of the record. False if there is no room. */
bool chunker_add(struct chunker *chunker, const struct ki_header *record);

/* The chunk as a full one, padded with zeros. */
const struct ki_chunk *chunker_take(struct chunker *chunker);
/* The chunk as a partial one, with the promise that nothing older than time is to come. */
const struct ki_chunk *chunker_sync(struct chunker *chunker, u64 time);

#endif
