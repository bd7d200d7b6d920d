// SPDX-License-Identifier: GPL-2.0-or-later
#include "recording/stream.h"

#include <limits.h>
#include <zstd.h>

#include "base/file.h"
#include "base/units.h"
#include "recording/segment.h"

#define MOST_SORTED_BYTES (1U << 30)

struct segment_reader {
	int fd;
	ZSTD_DCtx *zstd;
	u8 frame[ZSTD_COMPRESSBOUND(SEGMENT_BLOCK_SIZE)];
	u32 frame_size;
	u64 block[SEGMENT_BLOCK_SIZE / sizeof(u64)];
	size_t block_size;
};

int segment_list(const struct dir *dir, const char *stream, name_list *names, struct err *err)
{
	size_t length = strlen(stream), kept = 0;
	int ret = dir_list(dir, stream, names, err);

	for (size_t i = 0; i < names->count; i++) {
		const char *end = names->items[i] + length;

		if (end[0] == '.' && end[1] && !end[1 + strspn(end + 1, "0123456789")])
			names->items[kept++] = names->items[i];
		else
			free(names->items[i]);
	}
	names->count = kept;
	return ret;
}

static bool block_is_valid(const u8 *block, size_t size)
{
	while (size) {
		const struct rec_header *record = (const void *)block;

		if (size < sizeof(*record) || record->size > size || !rec_is_valid(record))
			return false;
		block += record->size;
		size -= record->size;
	}
	return true;
}

/* Returns what is wrong with the next block, or NULL. At the end, frame_size is 0. */
static const char *read_block(struct segment_reader *r)
{
	ssize_t n;

	r->frame_size = 0;
	n = read_all(r->fd, &r->frame_size, sizeof(r->frame_size));
	if (!n)
		return NULL;
	if (n == sizeof(r->frame_size)) {
		if (!r->frame_size || r->frame_size > sizeof(r->frame))
			return "damaged";
		n = read_all(r->fd, r->frame, r->frame_size);
	} else if (n > 0) {
		return "cut short";
	}
	if (n != (ssize_t)r->frame_size)
		return n < 0 ? "unreadable" : "cut short";
	r->block_size =
		ZSTD_decompressDCtx(r->zstd, r->block, sizeof(r->block), r->frame, r->frame_size);
	if (ZSTD_isError(r->block_size) || !block_is_valid((u8 *)r->block, r->block_size))
		return "damaged";
	return NULL;
}

static int visit_block(const struct segment_reader *r, stream_visitor *visit, void *context,
		       struct err *err)
{
	int ret = 0;

	for (size_t at = 0; !ret && at < r->block_size;) {
		const struct rec_header *record = (const void *)((const u8 *)r->block + at);

		at += record->size;
		if (record->type != REC_RAW_SAMPLE)
			ret = visit(record, context, err);
	}
	return ret;
}

int stream_read_segment(int fd, const char *path, stream_visitor *visit, void *context,
			struct trust *trust, struct err *err)
{
	__auto_free struct segment_reader *r = malloc(sizeof(*r));
	struct segment_header header;
	u64 offset = sizeof(header);
	int ret = 0;

	if (read_all(fd, &header, sizeof(header)) != sizeof(header) ||
	    memcmp(header.magic, SEGMENT_MAGIC, sizeof(header.magic))) {
		trust_damage(trust, "%s is cut short or damaged at offset 0, and was left out",
			     path);
		return 0;
	}
	if (header.version != SEGMENT_VERSION)
		return fail(err, -ENOTSUP, "%s has format version %u; read it with a newer opki",
			    path, header.version);
	if (!r || !(r->zstd = ZSTD_createDCtx()))
		return fail_memory(err);
	r->fd = fd;
	while (!ret) {
		const char *fault = read_block(r);

		if (fault)
			trust_damage(trust, "%s is %s at offset %llu; what follows was left out",
				     path, fault, offset);
		if (fault || !r->frame_size)
			break;
		ret = visit_block(r, visit, context, err);
		offset += sizeof(r->frame_size) + r->frame_size;
	}
	ZSTD_freeDCtx(r->zstd);
	return ret;
}

int stream_read(const struct dir *dir, const char *name, stream_visitor *visit, void *context,
		struct trust *trust, struct err *err)
{
	__auto_names name_list segments = { 0 };
	int ret = segment_list(dir, name, &segments, err);

	for (size_t i = 0; !ret && i < segments.count; i++) {
		__auto_close int fd = dir_open_file(dir, segments.items[i], err);
		char path[PATH_MAX];

		snprintf(path, sizeof(path), "%s/%s", dir->path, segments.items[i]);
		/* A flight recorder may have deleted it since the listing. */
		if (fd != -ENOENT)
			ret = fd < 0 ? fd :
				       stream_read_segment(fd, path, visit, context, trust, err);
	}
	return ret;
}

struct sort_key {
	u64 time;
	size_t offset;
};

struct held_stream {
	const char *path;
	ARRAY(u8) bytes;
	ARRAY(struct sort_key) keys;
};

static int hold(const struct rec_header *record, void *context, struct err *err)
{
	struct held_stream *held = context;
	size_t offset = held->bytes.count;

	if (offset > MOST_SORTED_BYTES)
		return fail(err, -EFBIG, "%s has over %s of task events; record for less time",
			    held->path, format_bytes(MOST_SORTED_BYTES).text);
	if (!array_reserve(&held->bytes, offset + record->size) ||
	    !array_reserve(&held->keys, held->keys.count + 1))
		return fail_memory(err);
	memcpy(held->bytes.items + offset, record, record->size);
	held->bytes.count += record->size;
	held->keys.items[held->keys.count++] = (struct sort_key){ record->time, offset };
	return 0;
}

static int by_time(const void *left, const void *right)
{
	const struct sort_key *a = left, *b = right;

	return compare(a->time, b->time) ?: compare(a->offset, b->offset);
}

int stream_read_sorted(const struct dir *dir, const char *name, stream_visitor *visit,
		       void *context, struct trust *trust, struct err *err)
{
	struct held_stream held = { .path = dir->path };
	int ret = stream_read(dir, name, hold, &held, trust, err);

	array_sort(&held.keys, by_time);
	for (size_t i = 0; !ret && i < held.keys.count; i++)
		ret = visit((void *)(held.bytes.items + held.keys.items[i].offset), context, err);
	array_free(&held.bytes);
	array_free(&held.keys);
	return ret;
}
