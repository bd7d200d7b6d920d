/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The two merged streams: of the caller's sources, and of the running trace. */
#include <stdatomic.h>

#include "liki/session.h"

/* The length of the next sample. Whichever stream is read next takes it. */
static _Atomic u64 sample_request;

static struct {
	merge_params_t params;
	struct ki_merge merge;
	u64 *buffers; /* a chunk for each source */
	u64 sample_end;
	u64 latest_sync;
	bool active;
} merging;

static u64 live_sample_end;
static u64 live_ended_at; /* session.changes when the end of a stopped trace was given */

void liki_set_end_of_sample(unsigned long interval_ns)
{
	sample_request = interval_ns;
}

static void begin_sample(u64 *end, u64 start)
{
	u64 length = atomic_exchange(&sample_request, 0);

	if (length)
		*end = start + min(length, KI_FOREVER / 2);
}

static struct ki_chunk *begin_chunk(char *buffer)
{
	struct ki_chunk *chunk = (void *)buffer;

	*chunk = (struct ki_chunk){ .version = KI_VERSION };
	return chunk;
}

/* Adds the records that are ready, up to the time limit. False once the chunk is full. */
static bool fill_chunk(struct ki_chunk *chunk, struct ki_merge *merge, u64 limit)
{
	const struct ki_header *record;

	while ((record = ki_merge_peek(merge, limit))) {
		if (record->length > KI_CHUNK_PAYLOAD - chunk->length)
			return false;
		chunk->time = chunk->time ?: record->time;
		memcpy((u8 *)(chunk + 1) + chunk->length, record, record->length);
		chunk->length += record->length;
		ki_merge_pop(merge);
	}
	return true;
}

static int end_chunk(struct ki_chunk *chunk, u64 sync_time)
{
	chunk->time = chunk->time ?: sync_time;
	chunk->sync_time = sync_time;
	return sizeof(*chunk) + chunk->length;
}

static const struct ki_chunk *read_source(void *unused, size_t source)
{
	struct ki_chunk *chunk = (void *)(merging.buffers + source * (CHUNK_SIZE / sizeof(u64)));
	ssize_t size = merging.params.read_func(merging.params.src_data[source], chunk);

	if (size <= 0)
		return NULL;
	if ((size_t)size < sizeof(*chunk) || (size_t)size < BYTES_IN_CHUNK(chunk)) {
		merging.merge.broken = true;
		return NULL;
	}
	merging.latest_sync = max(merging.latest_sync, chunk->sync_time);
	return chunk;
}

void liki_end_merge(void)
{
	ki_merge_free(&merging.merge);
	free(merging.params.src_data);
	free(merging.buffers);
	memset(&merging, 0, sizeof(merging));
}

int liki_begin_merge(merge_params_t *params)
{
	if (merging.active)
		return -EBUSY;
	if (!params || !params->read_func || !params->src_data || params->num_sources < 0)
		return -EINVAL;

	size_t count = params->num_sources;

	liki_end_merge();
	merging.params = *params;
	merging.params.src_data = calloc(count + 1, sizeof(int));
	merging.buffers = calloc(count + 1, CHUNK_SIZE);
	merging.merge.read = read_source;
	if (!merging.params.src_data || !merging.buffers || ki_merge_init(&merging.merge, count)) {
		liki_end_merge();
		return -ENOMEM;
	}
	memcpy(merging.params.src_data, params->src_data, count * sizeof(int));
	merging.active = count;
	return 0;
}

int liki_next_merged_chunk(char *buffer)
{
	struct ki_merge *merge = &merging.merge;

	if (!merging.active)
		return merge->broken ? -EMEDIUMTYPE : 0;

	struct ki_chunk *chunk = begin_chunk(buffer);

	/* A sample begins where the merge has got to, which only reading every source can tell. */
	while (merge->reached <= KI_MERGE_START && !ki_merge_ended(merge) &&
	       !ki_merge_peek(merge, KI_FOREVER))
		continue;
	begin_sample(&merging.sample_end, merge->reached);
	while (!ki_merge_ended(merge)) {
		u64 end = merging.sample_end ?: KI_FOREVER;

		if (!fill_chunk(chunk, merge, end))
			return end_chunk(chunk, 0);
		if (tournament_winner(&merge->tree).time > end && !ki_merge_ended(merge)) {
			merging.sample_end = 0;
			return end_chunk(chunk, end);
		}
	}
	merging.active = false;
	if (merge->broken)
		return chunk->length ? end_chunk(chunk, 0) : -EMEDIUMTYPE;
	if (!chunk->length && !merging.latest_sync)
		return 0;
	return end_chunk(chunk, max(merging.latest_sync, merge->reached) + 1);
}

int liki_open_live_stream(void)
{
	SESSION_GUARD();

	if (!session.stream.tracer)
		return like_write(-EINVAL, 0);
	if (session.streaming || session.open_rings)
		return like_write(-EBUSY, 0);
	session.streaming = true;
	live_sample_end = live_ended_at = 0;
	/* With no trace running there is nothing older to come. */
	if (!session.changes)
		session.stream.merge.reached = now_ns();
	return 0;
}

void liki_close_live_stream(void)
{
	SESSION_GUARD();

	if (!session.streaming)
		return;
	session.streaming = false;
	session_set_mask(TT_BITMASK_READS_BLOCK);

	/* What was not read must not turn up in a later stream. */
	u64 now = live_stream_poll(&session.stream, KI_FOREVER);

	while (ki_merge_peek(&session.stream.merge, now))
		ki_merge_pop(&session.stream.merge);
}

/* Returns 0 once the chunk is complete up to `end`, 1 if it is full first, or -EIO. */
static int fill_live_chunk(struct ki_chunk *chunk, u64 *end)
{
	struct live_stream *stream = &session.stream;

	while (session.streaming && !stream->merge.broken) {
		/* A stopped trace has nothing more to wait for. */
		if (!live_sample_end && session_stopped() && live_ended_at != session.changes)
			*end = now_ns() - 1;

		u64 limit = live_stream_poll(stream, *end);

		if (!fill_chunk(chunk, &stream->merge, limit))
			return 1;
		if (limit == *end && tournament_winner(&stream->merge.tree).time > limit)
			return 0;
		session_clear_wake();
		pthread_mutex_unlock(&session.lock);
		live_stream_wait(stream, *end, session.wake_fd);
		pthread_mutex_lock(&session.lock);
	}
	return -EIO;
}

int liki_next_live_chunk(char *buffer)
{
	SESSION_GUARD();

	if (!session.streaming)
		return -EIO;
	begin_sample(&live_sample_end, session.stream.merge.reached);

	struct ki_chunk *chunk = begin_chunk(buffer);
	u64 end = live_sample_end ?: now_ns() + LIKI_SYNC_INTERVAL;
	int ret = fill_live_chunk(chunk, &end);

	if (ret)
		return ret < 0 ? ret : end_chunk(chunk, 0);

	bool sampled = live_sample_end;
	bool ended = session_stopped() && live_ended_at == session.changes;
	int size = end_chunk(chunk, end);

	live_sample_end = 0;
	if (!sampled && session_stopped())
		live_ended_at = session.changes;
	return ended && !sampled && !chunk->length ? 0 : size;
}
