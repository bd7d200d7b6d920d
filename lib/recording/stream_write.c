// SPDX-License-Identifier: GPL-2.0-or-later
#include "recording/stream.h"

#include <zstd.h>

#include "base/file.h"
#include "recording/segment.h"

struct stream_writer {
	const struct dir *dir;
	char stream[32];
	char segment[64];
	u64 next_number;
	int fd;
	u64 segment_size;
	u64 written;
	u64 dropped;
	ZSTD_CCtx *zstd;
	u32 block_records;
	u32 block_size;
	u8 block[SEGMENT_BLOCK_SIZE];
	u8 stored[sizeof(u32) + ZSTD_COMPRESSBOUND(SEGMENT_BLOCK_SIZE)];
};

static int fail_write(const struct stream_writer *w, int code, struct err *err)
{
	return fail_code(err, code, "cannot write %s/%s", w->dir->path, w->segment);
}

/* A failure leaves the writer on its old segment. */
static int start_segment(struct stream_writer *w, struct err *err)
{
	static const struct segment_header header = { SEGMENT_MAGIC, SEGMENT_VERSION };
	char name[sizeof(w->segment)];
	__auto_close int fd = -1;
	int ret;

	snprintf(name, sizeof(name), "%s.%llu", w->stream, w->next_number);
	fd = dir_create_file(w->dir, name, err);
	if (fd < 0)
		return fd;
	ret = write_all(fd, &header, sizeof(header));
	if (ret) {
		unlinkat(w->dir->fd, name, 0);
		return fail_code(err, ret, "cannot write %s/%s", w->dir->path, name);
	}
	cleanup_close(&w->fd);
	w->fd = take_fd(&fd);
	memcpy(w->segment, name, sizeof(name));
	w->next_number++;
	w->segment_size = sizeof(header);
	w->written += sizeof(header);
	return 0;
}

int stream_create(struct stream_writer **writer, const struct dir *dir, const char *name,
		  struct err *err)
{
	__auto_names name_list old = { 0 };
	struct stream_writer *w;
	int ret = segment_list(dir, name, &old, err);

	if (ret)
		return ret;
	w = calloc(1, sizeof(*w));
	if (!w)
		return fail_memory(err);
	w->dir = dir;
	w->fd = -1;
	snprintf(w->stream, sizeof(w->stream), "%s", name);
	if (old.count)
		w->next_number =
			strtoull(old.items[old.count - 1] + strlen(name) + 1, NULL, 10) + 1;
	w->zstd = ZSTD_createCCtx();
	ret = w->zstd ? start_segment(w, err) : fail_memory(err);
	if (ret) {
		stream_close(w);
		return ret;
	}
	ZSTD_CCtx_setParameter(w->zstd, ZSTD_c_compressionLevel, 1);
	ZSTD_CCtx_setParameter(w->zstd, ZSTD_c_checksumFlag, 1);
	*writer = w;
	return 0;
}

static int store_block(struct stream_writer *w)
{
	size_t size = ZSTD_compress2(w->zstd, w->stored + sizeof(u32),
				     sizeof(w->stored) - sizeof(u32), w->block, w->block_size);
	u32 length = size;
	int ret;

	if (ZSTD_isError(size))
		return -ENOMEM;
	memcpy(w->stored, &length, sizeof(length));
	size += sizeof(length);
	ret = write_all(w->fd, w->stored, size);
	if (!ret) {
		w->segment_size += size;
		w->written += size;
	} else if (!ftruncate(w->fd, w->segment_size)) {
		lseek(w->fd, w->segment_size, SEEK_SET);
	}
	return ret;
}

int stream_flush(struct stream_writer *writer, struct err *err)
{
	int ret = writer->block_size ? store_block(writer) : 0;

	if (ret)
		writer->dropped += writer->block_records;
	writer->block_size = 0;
	writer->block_records = 0;
	return ret ? fail_write(writer, ret, err) : 0;
}

int stream_write(struct stream_writer *writer, const struct rec_header *record, struct err *err)
{
	int ret = 0;

	if (record->type == REC_RAW_SAMPLE || !rec_is_valid(record)) {
		writer->dropped++;
		return fail_write(writer, -EINVAL, err);
	}
	if (writer->block_size + record->size > sizeof(writer->block))
		ret = stream_flush(writer, err);
	if (ret) {
		writer->dropped++;
		return ret;
	}
	memcpy(writer->block + writer->block_size, record, record->size);
	writer->block_size += record->size;
	writer->block_records++;
	return 0;
}

int stream_rotate(struct stream_writer *writer, struct err *err)
{
	return stream_flush(writer, err) ?: start_segment(writer, err);
}

int stream_trim(struct stream_writer *writer, u64 bytes, struct err *err)
{
	__auto_names name_list segments = { 0 };
	int ret = segment_list(writer->dir, writer->stream, &segments, err);
	u64 newer = 0;

	for (size_t i = segments.count; !ret && i--;) {
		newer += max(dir_file_size(writer->dir, segments.items[i]), 0);
		if (newer > bytes && strcmp(segments.items[i], writer->segment))
			ret = dir_remove(writer->dir, segments.items[i], err);
	}
	return ret;
}

u64 stream_segment_size(const struct stream_writer *writer)
{
	return writer->segment_size;
}

u64 stream_written(const struct stream_writer *writer)
{
	return writer->written;
}

u64 stream_dropped(const struct stream_writer *writer)
{
	return writer->dropped;
}

void stream_close(struct stream_writer *writer)
{
	if (!writer)
		return;
	cleanup_close(&writer->fd);
	ZSTD_freeCCtx(writer->zstd);
	free(writer);
}
