// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/trace/chunker.h"

#include <errno.h>

int chunker_init(struct chunker *chunker, u32 cpu)
{
	*chunker = (struct chunker){ .chunk = malloc(KI_CHUNK_SIZE), .cpu = cpu, .taken = true };
	return chunker->chunk ? 0 : -ENOMEM;
}

void chunker_free(struct chunker *chunker)
{
	free(take_ptr(chunker->chunk));
}

void chunker_ready(struct chunker *chunker)
{
	if (chunker->taken)
		*chunker->chunk = (struct ki_chunk){ .version = KI_VERSION };
	chunker->taken = false;
}

bool chunker_add(struct chunker *chunker, const struct ki_header *record)
{
	chunker_ready(chunker);
	if (!chunker_has_room(chunker, record->length))
		return false;
	memcpy(chunker_end(chunker), record, record->length);
	chunker_commit(chunker);
	return true;
}

const struct ki_chunk *chunker_take(struct chunker *chunker)
{
	memset(chunker_end(chunker), 0, KI_CHUNK_PAYLOAD - chunker->chunk->length);
	chunker->chunk->sync_time = 0;
	chunker->taken = true;
	return chunker->chunk;
}

const struct ki_chunk *chunker_sync(struct chunker *chunker, u64 time)
{
	chunker_ready(chunker);
	chunker->time = chunker->chunk->sync_time = max(time, chunker->time);
	chunker->chunk->time = chunker->chunk->time ?: chunker->time;
	return chunker->chunk;
}
