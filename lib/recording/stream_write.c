// SPDX-License-Identifier: GPL-2.0-or-later
#include "recording/stream.h"

#include <sys/stat.h>
#include <zstd.h>

#include "base/file.h"
#include "recording/segment.h"

struct segment {
	char name[64];
	u64 size;
	u64 records; /* that this writer has stored there and not yet reported as lost */
	bool is_earlier;
	bool is_lost;
};

struct stream_writer {
	const struct dir *dir;
	char stream[32];
	ARRAY(struct segment) segments; /* those that should exist; the last is being written */
	u64 next_number;
	int fd;
	u64 written;
	u64 unwritten;
	u64 deleted;
	ZSTD_CCtx *zstd;
	u32 block_records;
	u32 block_size;
	u8 block[SEGMENT_BLOCK_SIZE];
	u8 stored[sizeof(u32) + ZSTD_COMPRESSBOUND(SEGMENT_BLOCK_SIZE)];
};

static struct segment *current(const struct stream_writer *w)
{
	return &w->segments.items[w->segments.count - 1];
}

static int fail_write(const struct stream_writer *w, int code, struct err *err)
{
	return fail_code(err, code, "cannot write %s/%s", w->dir->path, current(w)->name);
}

/* A failure leaves the writer on its old segment. */
static int start_segment(struct stream_writer *w, struct err *err)
{
	struct segment_header header = { .version = SEGMENT_VERSION };
	struct segment segment = { .size = sizeof(header) };
	char *name = segment.name;
	__auto_close int fd = -1;
	int ret;

	if (!array_reserve(&w->segments, w->segments.count + 1))
		return fail_memory(err);
	snprintf(name, sizeof(segment.name), "%s.%llu", w->stream, w->next_number);
	fd = dir_create_file(w->dir, name, err);
	if (fd < 0)
		return fd;
	memcpy(header.magic, SEGMENT_MAGIC, sizeof(header.magic));
	ret = write_all(fd, &header, sizeof(header));
	if (ret) {
		unlinkat(w->dir->fd, name, 0);
		return fail_code(err, ret, "cannot write %s/%s", w->dir->path, name);
	}
	cleanup_close(&w->fd);
	w->fd = take_fd(&fd);
	w->segments.items[w->segments.count++] = segment;
	w->next_number++;
	w->written += sizeof(header);
	return 0;
}

static bool note_earlier_segments(struct stream_writer *w, const name_list *names)
{
	for (size_t i = 0; i < names->count; i++) {
		struct segment *segment = array_add(&w->segments);

		if (!segment)
			return false;
		snprintf(segment->name, sizeof(segment->name), "%s", names->items[i]);
		segment->size = max(dir_file_size(w->dir, segment->name), 0);
		segment->is_earlier = true;
	}
	return true;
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
	ret = w->zstd && note_earlier_segments(w, &old) ? start_segment(w, err) : fail_memory(err);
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
		current(w)->size += size;
		current(w)->records += w->block_records;
		w->written += size;
	} else if (!ftruncate(w->fd, current(w)->size)) {
		lseek(w->fd, current(w)->size, SEEK_SET);
	}
	return ret;
}

int stream_flush(struct stream_writer *writer, struct err *err)
{
	int ret = writer->block_size ? store_block(writer) : 0;

	if (ret)
		writer->unwritten += writer->block_records;
	writer->block_size = 0;
	writer->block_records = 0;
	return ret ? fail_write(writer, ret, err) : 0;
}

int stream_write(struct stream_writer *writer, const struct rec_header *record, struct err *err)
{
	int ret = 0;

	if (record->type == REC_RAW_SAMPLE || !rec_is_valid(record)) {
		writer->unwritten++;
		return fail_write(writer, -EINVAL, err);
	}
	if (writer->block_size + record->size > sizeof(writer->block))
		ret = stream_flush(writer, err);
	if (ret) {
		writer->unwritten++;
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
	struct segment *all = writer->segments.items;
	size_t first_kept = writer->segments.count - 1;
	u64 kept = all[first_kept].size;
	int ret = 0;

	while (first_kept && kept + all[first_kept - 1].size <= bytes)
		kept += all[--first_kept].size;
	for (size_t i = 0; !ret && i < first_kept; i++)
		ret = dir_remove(writer->dir, all[i].name, err);
	writer->segments.count -= first_kept;
	memmove(all, all + first_kept, writer->segments.count * sizeof(*all));
	return ret;
}

static bool is_intact(const struct stream_writer *w, const struct segment *segment)
{
	struct stat named, open;

	if (fstatat(w->dir->fd, segment->name, &named, AT_SYMLINK_NOFOLLOW))
		return errno != ENOENT;
	if ((u64)named.st_size < segment->size)
		return false;
	if (segment != current(w) || fstat(w->fd, &open))
		return true;
	return open.st_ino == named.st_ino;
}

bool stream_find_loss(struct stream_writer *writer, bool every_segment, struct stream_loss *loss)
{
	struct segment *last = current(writer);

	for (struct segment *s = every_segment ? writer->segments.items : last; s <= last; s++) {
		if (s->is_lost ? !s->records : is_intact(writer, s))
			continue;
		*loss = (struct stream_loss){ "", s->records, s == last, s->is_earlier };
		memcpy(loss->segment, s->name, sizeof(s->name));
		writer->deleted += s->records;
		s->records = 0;
		s->is_lost = true;
		return true;
	}
	return false;
}

u64 stream_segment_size(const struct stream_writer *writer)
{
	return current(writer)->size;
}

u64 stream_written(const struct stream_writer *writer)
{
	return writer->written;
}

u64 stream_unwritten(const struct stream_writer *writer)
{
	return writer->unwritten;
}

u64 stream_dropped(const struct stream_writer *writer)
{
	return writer->unwritten + writer->deleted;
}

void stream_close(struct stream_writer *writer)
{
	if (!writer)
		return;
	cleanup_close(&writer->fd);
	array_free(&writer->segments);
	ZSTD_freeCCtx(writer->zstd);
	free(writer);
}
