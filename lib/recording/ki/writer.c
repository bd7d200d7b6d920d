// SPDX-License-Identifier: GPL-2.0-or-later
#include "recording/ki/writer.h"

#include <string.h>

#include "base/file.h"
#include "recording/ki/checksum.h"

#define FRAME_ROOM ZSTD_COMPRESSBOUND(KI_CHUNK_SIZE)
/* A compact frame of this size is not worth compressing again at each sync, so it is left as is. */
#define SETTLED_FRAME_BYTES (32 << 10)

/* The busier the trace, the less time zstd may take. Busy traces shrink well anyway. */
static const struct {
	u64 bytes_a_second;
	int level;
} zstd_levels[] = { { 512 << 10, 7 }, { 16 << 20, 1 }, { ~0ULL, -1 } };

void ki_compressor_free(struct ki_compressor *compressor)
{
	ZSTD_freeCCtx(compressor->zstd);
	free(compressor->frame);
}

int ki_writer_init(struct ki_writer *writer, struct ki_compressor *compressor)
{
	_Static_assert(COMPACT_MAX_FRAME <= FRAME_ROOM, "either kind of frame fits the buffer");

	*writer = (struct ki_writer){ .compressor = compressor, .fd = -1, .sums_fd = -1 };
	if (compressor->format != KI_FORMAT_PLAIN) {
		compressor->zstd = compressor->zstd ?: ZSTD_createCCtx();
		compressor->frame = compressor->frame ?: malloc(FRAME_ROOM);
		if (!compressor->zstd || !compressor->frame)
			return -ENOMEM;
	}
	if (compressor->format == KI_FORMAT_COMPACT)
		writer->encoder = compact_encoder_new(COMPACT_MAX_COLUMN_BYTES);
	else
		writer->chunk = malloc(KI_CHUNK_SIZE);
	if (!writer->encoder && !writer->chunk)
		return -ENOMEM;
	ki_writer_seek(writer, &(struct ki_position){ 0 }, 0);
	return 0;
}

void ki_writer_free(struct ki_writer *writer)
{
	free(take_ptr(writer->chunk));
	compact_encoder_free(take_ptr(writer->encoder));
}

static void begin_chunk(struct ki_writer *writer, u64 offset, u64 number)
{
	if (writer->encoder)
		compact_encoder_clear(writer->encoder);
	else
		*writer->chunk = (struct ki_chunk){ .version = KI_VERSION };
	writer->offset = offset;
	writer->chunk_number = number;
	writer->stored = 0;
	writer->sealed = writer->records;
}

void ki_writer_seek(struct ki_writer *writer, const struct ki_position *position, u64 size)
{
	writer->records = writer->written = 0;
	begin_chunk(writer, position->offset, position->chunk_number);
	if (position->chunk && writer->chunk)
		memcpy(writer->chunk, position->chunk,
		       sizeof(*position->chunk) + position->chunk->length);
	writer->size = size;
	writer->time = position->time;
	writer->synced = false;
}

void ki_writer_restart(struct ki_writer *writer)
{
	writer->records -= writer->sealed;
	writer->offset = writer->chunk_number = writer->size = writer->stored = 0;
	writer->written = writer->sealed = 0;
	writer->synced = false;
}

static int write_at(int fd, u64 offset, const void *data, size_t size)
{
	return lseek(fd, offset, SEEK_SET) < 0 ? -errno : write_all(fd, data, size);
}

/* The header goes last, so that it never promises records that a crash left out. */
static int write_plain(const struct ki_writer *writer, size_t size)
{
	const struct ki_chunk *chunk = writer->chunk;
	size_t known = sizeof(*chunk) + writer->stored;

	if (writer->sequential)
		return write_all(writer->fd, chunk, size);
	if (!writer->stored)
		return write_at(writer->fd, writer->offset, chunk, size);
	return write_at(writer->fd, writer->offset + known, (const u8 *)chunk + known, size - known) ?:
		       write_at(writer->fd, writer->offset, chunk, sizeof(*chunk));
}

static int write_frame(const struct ki_writer *writer, size_t size)
{
	/* A full disk must not cost the shorter frame that this one replaces. */
	if (writer->offset < writer->size &&
	    fallocate(writer->fd, FALLOC_FL_KEEP_SIZE, writer->offset, size) && errno == ENOSPC)
		return -ENOSPC;
	return write_at(writer->fd, writer->offset, writer->compressor->frame, size);
}

static int choose_level(struct ki_compressor *compressor, size_t size)
{
	u64 second = now_ns() / NS_PER_S;
	size_t i = 0;

	if (second != compressor->second)
		compressor->bytes_this_second = 0;
	compressor->second = second;
	compressor->bytes_this_second += size;
	while (compressor->bytes_this_second > zstd_levels[i].bytes_a_second)
		i++;
	return zstd_levels[i].level;
}

static int write_compressed(const struct ki_writer *writer, size_t *size)
{
	struct ki_compressor *compressor = writer->compressor;
	ZSTD_CCtx *zstd = compressor->zstd;

	ZSTD_CCtx_setParameter(zstd, ZSTD_c_checksumFlag, 1);
	ZSTD_CCtx_setParameter(zstd, ZSTD_c_compressionLevel, choose_level(compressor, *size));
	*size = ZSTD_compress2(zstd, compressor->frame, FRAME_ROOM, writer->chunk, *size);
	return ZSTD_isError(*size) ? -ENOMEM : write_frame(writer, *size);
}

static int write_compact(const struct ki_writer *writer, u64 sync_time, size_t *size)
{
	struct compact_frame *frame = writer->compressor->frame;

	if (!compact_encoder_pack(writer->encoder, writer->compressor->zstd, sync_time, frame))
		return -ENOMEM;
	*size = frame->size;
	return write_frame(writer, *size);
}

static int write_chunk(const struct ki_writer *writer, bool full, u64 sync_time, size_t *size)
{
	struct ki_chunk *chunk = writer->chunk;

	chunk->sync_time = sync_time;
	*size = full ? KI_CHUNK_SIZE : sizeof(*chunk) + chunk->length;
	memset((u8 *)(chunk + 1) + chunk->length, 0, *size - sizeof(*chunk) - chunk->length);
	if (writer->compressor->format == KI_FORMAT_ZSTD)
		return write_compressed(writer, size);
	return write_plain(writer, *size);
}

static int write_sum(const struct ki_writer *writer)
{
	struct ki_sum sum = { writer->chunk->length,
			      ki_checksum(writer->chunk + 1, writer->chunk->length) };

	return write_at(writer->sums_fd, writer->chunk_number * sizeof(sum), &sum, sizeof(sum));
}

/* After a failure the file has exactly the records that it had before, so that loss is countable.
 */
static int write_last(struct ki_writer *writer, bool full, u64 sync_time)
{
	size_t size = 0;
	int ret = writer->encoder ? write_compact(writer, sync_time, &size) :
				    write_chunk(writer, full, sync_time, &size);
	u64 end = ret ? writer->size : writer->offset + size;

	if (!writer->sequential && (ret || end < writer->size) && ftruncate(writer->fd, end) &&
	    !ret)
		ret = -errno;
	if (ret)
		return ret;
	writer->size = end;
	writer->written = writer->records;
	writer->stored = writer->chunk ? writer->chunk->length : 0;
	return writer->chunk && writer->sums_fd >= 0 ? write_sum(writer) : 0;
}

static inline bool append(struct ki_writer *writer, const struct ki_header *record, u64 seqno)
{
	struct ki_chunk *chunk = writer->chunk;
	struct ki_header *copy;

	if (!chunk)
		return compact_encoder_add(writer->encoder, record, seqno);
	if (record->length > KI_CHUNK_PAYLOAD - chunk->length)
		return false;
	copy = memcpy((u8 *)(chunk + 1) + chunk->length, record, record->length);
	copy->seqno = seqno;
	if (!chunk->length)
		chunk->time = record->time;
	chunk->length += record->length;
	return true;
}

int ki_writer_add(struct ki_writer *writer, const struct ki_header *record, u64 seqno)
{
	while (unlikely(!append(writer, record, seqno))) {
		int ret = write_last(writer, true, 0);

		if (ret)
			return ret;
		begin_chunk(writer, writer->size, writer->chunk_number + 1);
	}
	writer->time = record->time;
	writer->records++;
	writer->synced = false;
	return 0;
}

int ki_writer_sync(struct ki_writer *writer, u64 time)
{
	int ret =
		writer->synced ? 0 : write_last(writer, false, time ? max(time, writer->time) : 0);

	if (ret)
		return ret;
	writer->synced = true;
	if (writer->encoder && compact_encoder_size(writer->encoder) >= SETTLED_FRAME_BYTES)
		begin_chunk(writer, writer->size, writer->chunk_number + 1);
	return 0;
}
