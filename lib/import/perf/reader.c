// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * perf copies each CPU's ring in turn, and then marks the end of a round. No record is older than
 * the newest of two rounds before its own, so each mark lets the records up to that time go.
 */
#include "import/perf/reader.h"

#include <zstd.h>

#include "base/progress.h"

#define HEADER_SIZE sizeof(struct perf_event_header)
#define DECOMPRESSED_ROOM (256 << 10)
/* How much of one stream is read before the reader looks for one that lags behind. */
#define TURN_BYTES (256 << 10)

struct queued {
	u64 time;
	u64 number; /* keeps records of one time in the file's order */
	const u8 *bytes;
	u32 size;
	bool is_copy;
};

struct stream_state {
	struct perf_stream *stream;
	u64 time; /* of its latest record */
	/* Its compressed records are one zstd stream, in which a record may span two of them. */
	ZSTD_DStream *zstd;
	u8 *decompressed;
	size_t held;
	u64 bytes_in, bytes_out;
};

struct reader {
	struct perf_file *file;
	perf_visitor *visit;
	void *context;
	ARRAY(struct queued) queue;
	u64 queued_bytes;
	u64 records, invalid;
	u64 newest, newest_of_last_round;
};

static int by_time(const void *left, const void *right)
{
	const struct queued *a = left, *b = right;

	return compare(a->time, b->time) ?: compare(a->number, b->number);
}

static u64 memory_of(const struct queued *queued)
{
	return sizeof(*queued) + (queued->is_copy ? queued->size : 0);
}

static void drop_first(struct reader *reader, size_t count)
{
	struct queued *items = reader->queue.items;

	for (size_t i = 0; i < count; i++) {
		reader->queued_bytes -= memory_of(&items[i]);
		if (items[i].is_copy)
			g_free((void *)items[i].bytes);
	}
	reader->queue.count -= count;
	if (count)
		memmove(items, items + count, reader->queue.count * sizeof(*items));
}

/* Visits the oldest records: at most so many, and none that is later than the time. */
static int release(struct reader *reader, size_t most, u64 until, struct err *err)
{
	size_t count = 0;
	int ret = 0;

	array_sort(&reader->queue, by_time);
	while (!ret && count < most && reader->queue.items[count].time <= until) {
		const struct queued *queued = &reader->queue.items[count++];
		struct perf_record record;

		if (perf_parse_record(reader->file,
				      (struct cursor){ { queued->bytes, queued->size } }, &record))
			ret = reader->visit(&record, reader->context, err);
	}
	drop_first(reader, count);
	return ret;
}

static int enqueue(struct reader *reader, struct stream_state *state, struct cursor bytes,
		   bool is_transient, struct err *err)
{
	struct perf_record record;
	struct queued *queued;

	if (!perf_parse_record(reader->file, bytes, &record)) {
		reader->invalid++;
		return 0;
	}
	state->time = record.time ?: state->time;
	reader->newest = max(reader->newest, record.time);
	queued = array_push(&reader->queue);
	*queued = (struct queued){ state->time, reader->records++,
				   is_transient ? g_memdup2(bytes.rest.data, bytes.rest.size) :
						  bytes.rest.data,
				   bytes.rest.size, is_transient };
	reader->queued_bytes += memory_of(queued);
	if (reader->queued_bytes < PERF_MAX_QUEUED_BYTES)
		return 0;
	return release(reader, reader->queue.count / 2, ~0ULL, err);
}

static int end_round(struct reader *reader, struct err *err)
{
	u64 until = reader->newest_of_last_round;

	reader->newest_of_last_round = reader->newest;
	/* The threads of `perf record --threads` do not keep in step. */
	if (reader->file->streams.count > 1)
		return 0;
	return release(reader, reader->queue.count, until, err);
}

static int take_plain(struct reader *reader, struct stream_state *state,
		      const struct perf_event_header *header, struct cursor bytes,
		      bool is_transient, struct err *err)
{
	if (header->type < RECORD_FIRST_OF_PERF)
		return enqueue(reader, state, bytes, is_transient, err);
	if (header->type == RECORD_FINISHED_ROUND)
		return end_round(reader, err);
	cursor_split(&bytes, HEADER_SIZE);
	return perf_file_take_record(reader->file, header, bytes, err);
}

/* Nothing marks where a record starts, so the rest of a stream cannot be found again. */
static void abandon(struct reader *reader, struct stream_state *state, const char *why)
{
	struct perf_stream *stream = state->stream;

	perf_file_damage(reader->file, "%s at offset %zu; what comes before is read", why,
			 (size_t)(stream->records.rest.data - stream->file.rest.data));
	stream->records.rest.size = state->held = 0;
	stream->records.failed = true;
}

static int take_decompressed(struct reader *reader, struct stream_state *state, struct err *err)
{
	struct cursor unread = { { state->decompressed, state->held } };
	struct perf_event_header header;
	int ret = 0;

	while (!ret && unread.rest.size >= HEADER_SIZE) {
		cursor_copy(unread, &header, HEADER_SIZE);
		if (header.size < HEADER_SIZE) {
			abandon(reader, state, "has a compressed record of an impossible size");
			return 0;
		}
		if (header.size > unread.rest.size)
			break;
		ret = take_plain(reader, state, &header, cursor_split(&unread, header.size), true,
				 err);
	}
	memmove(state->decompressed, unread.rest.data, unread.rest.size);
	state->held = unread.rest.size;
	return ret;
}

static int decompress(struct reader *reader, struct stream_state *state, struct cursor data,
		      struct err *err)
{
	ZSTD_inBuffer in = { data.rest.data, data.rest.size };
	ZSTD_outBuffer out = { 0 };
	int ret = 0;

	if (!state->zstd) {
		state->zstd = ZSTD_createDStream();
		state->decompressed = g_malloc(DECOMPRESSED_ROOM);
		must(!state->zstd);
	}
	state->bytes_in += data.rest.size;
	while (!ret && !state->stream->records.failed &&
	       (in.pos < in.size || out.pos == out.size)) {
		out = (ZSTD_outBuffer){ state->decompressed, DECOMPRESSED_ROOM, state->held };
		if (data.failed || ZSTD_isError(ZSTD_decompressStream(state->zstd, &out, &in))) {
			abandon(reader, state, "has corrupt compressed data");
			break;
		}
		state->bytes_out += out.pos - state->held;
		state->held = out.pos;
		if (state->bytes_out > state->bytes_in * PERF_MAX_EXPANSION)
			return fail(
				err, -EFBIG,
				"%s expands past the limit of %d times its size; record it without -z",
				reader->file->name, PERF_MAX_EXPANSION);
		ret = take_decompressed(reader, state, err);
	}
	return ret;
}

/* Two types of record are followed by data that their size does not include. */
static int take_record(struct reader *reader, struct stream_state *state,
		       const struct perf_event_header *header, struct cursor bytes, struct err *err)
{
	struct cursor body = cursor_part(bytes, HEADER_SIZE, bytes.rest.size - HEADER_SIZE);
	struct cursor *records = &state->stream->records;

	switch (header->type) {
	case RECORD_COMPRESSED:
		return decompress(reader, state, body, err);
	case RECORD_COMPRESSED2:
		return decompress(reader, state, cursor_split(&body, cursor_u64(&body)), err);
	case RECORD_TRACING_DATA:
		reader->file->tracing_data = cursor_split(records, cursor_u32(&body));
		break;
	case RECORD_AUXTRACE:
		reader->file->has_aux_trace = true;
		cursor_split(records, cursor_u64(&body));
		break;
	default:
		return take_plain(reader, state, header, bytes, false, err);
	}
	if (records->failed)
		abandon(reader, state, "is cut short in a record");
	return 0;
}

static int take_turn(struct reader *reader, struct stream_state *state, struct err *err)
{
	struct cursor *records = &state->stream->records;
	size_t leave = records->rest.size - min(records->rest.size, (size_t)TURN_BYTES);
	struct perf_event_header header;
	int ret = 0;

	while (!ret && records->rest.size > leave) {
		cursor_copy(*records, &header, HEADER_SIZE);
		if (records->rest.size < HEADER_SIZE || header.size > records->rest.size)
			abandon(reader, state, "is cut short in a record");
		else if (header.size < HEADER_SIZE)
			abandon(reader, state, "has a record of an impossible size");
		else
			ret = take_record(reader, state, &header,
					  cursor_split(records, header.size), err);
	}
	if (!ret && !records->rest.size && state->held)
		abandon(reader, state, "is cut short in a compressed record");
	return ret;
}

static struct stream_state *find_laggard(struct stream_state *states, size_t count, u64 *left)
{
	struct stream_state *laggard = NULL;

	*left = 0;
	for (struct stream_state *state = states; state < states + count; state++) {
		*left += state->stream->records.rest.size;
		if (state->stream->records.rest.size && (!laggard || state->time < laggard->time))
			laggard = state;
	}
	return laggard;
}

static int read_streams(struct reader *reader, struct stream_state *states, struct err *err)
{
	size_t count = reader->file->streams.count;
	struct progress progress;
	u64 total, left;
	int ret = 0;

	find_laggard(states, count, &total);
	progress_start(&progress, "converting", total);
	for (struct stream_state *next; !ret && (next = find_laggard(states, count, &left));) {
		progress_update(&progress, total - left);
		ret = take_turn(reader, next, err);
	}
	ret = ret ?: release(reader, reader->queue.count, ~0ULL, err);
	progress_end(&progress);
	return ret;
}

int perf_read_records(struct perf_file *file, perf_visitor *visit, void *context, struct err *err)
{
	g_autofree struct stream_state *states = g_new0(struct stream_state, file->streams.count);
	struct reader reader = { file, visit, context };
	int ret;

	for (size_t i = 0; i < file->streams.count; i++)
		states[i].stream = &file->streams.items[i];
	ret = read_streams(&reader, states, err);
	if (reader.invalid)
		perf_file_damage(
			file,
			"has %llu records that are too short or of no known event; they are left out",
			reader.invalid);
	drop_first(&reader, reader.queue.count);
	array_free(&reader.queue);
	for (size_t i = 0; i < file->streams.count; i++) {
		ZSTD_freeDStream(states[i].zstd);
		g_free(states[i].decompressed);
	}
	return ret;
}
