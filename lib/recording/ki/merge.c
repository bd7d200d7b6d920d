/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "recording/ki/merge.h"

#include "recording/ki/check.h"

int ki_merge_init(struct ki_merge *merge, size_t sources)
{
	merge->sources = calloc(sources + 1, sizeof(*merge->sources));
	if (!merge->sources || tournament_init(&merge->tree, sources))
		return -ENOMEM;
	for (size_t i = 0; i < sources; i++)
		tournament_update(merge->tree, i, KI_MERGE_START);
	return 0;
}

void ki_merge_free(struct ki_merge *merge)
{
	free(merge->sources);
	free(merge->tree.nodes);
	*merge = (struct ki_merge){ 0 };
}

static const struct ki_header *next_record(const struct ki_merge_source *source)
{
	if (!source->chunk || source->offset >= source->chunk->length)
		return NULL;
	return (const void *)((const u8 *)(source->chunk + 1) + source->offset);
}

const struct ki_header *ki_merge_next_of(const struct ki_merge *merge, size_t source)
{
	return merge->broken ? NULL : next_record(&merge->sources[source]);
}

/* Enters a source with the earliest time that its next record can have. */
static void enter(struct ki_merge *merge, struct tournament_entry before)
{
	const struct ki_merge_source *source = &merge->sources[before.stream];
	const struct ki_header *record = next_record(source);
	size_t room = source->chunk->length - source->offset;

	if (record && (room < sizeof(*record) || !ki_length_fits(record, room))) {
		merge->broken = true;
		return;
	}

	u64 time = record ? record->time : source->chunk->sync_time;

	tournament_update(merge->tree, before.stream, min(max(time, before.time), KI_FOREVER - 1));
}

static void read_more(struct ki_merge *merge, struct tournament_entry winner)
{
	struct ki_merge_source *source = &merge->sources[winner.stream];
	struct ki_chunk before = source->chunk ? *source->chunk : (struct ki_chunk){ 0 };

	source->chunk = merge->read(merge->context, winner.stream);
	if (!source->chunk) {
		tournament_update(merge->tree, winner.stream, KI_FOREVER);
		return;
	}
	if (source->chunk->version != KI_VERSION || source->chunk->length > KI_CHUNK_PAYLOAD) {
		merge->broken = true;
		return;
	}
	if (!before.sync_time || before.time != source->chunk->time ||
	    source->offset > source->chunk->length)
		source->offset = 0;
	enter(merge, winner);
}

const struct ki_header *ki_merge_peek(struct ki_merge *merge, u64 limit)
{
	while (!ki_merge_ended(merge)) {
		struct tournament_entry winner = tournament_winner(&merge->tree);
		const struct ki_merge_source *source = &merge->sources[winner.stream];

		merge->reached = max(merge->reached, min(winner.time, limit));
		if (winner.time > limit)
			return NULL;
		if (next_record(source))
			return next_record(source);
		read_more(merge, winner);
		if (source->chunk && !next_record(source) && source->chunk->sync_time &&
		    source->chunk->sync_time <= limit)
			return NULL;
	}
	return NULL;
}

void ki_merge_pop(struct ki_merge *merge)
{
	struct tournament_entry winner = tournament_winner(&merge->tree);
	struct ki_merge_source *source = &merge->sources[winner.stream];

	source->offset += next_record(source)->length;
	enter(merge, winner);
}
