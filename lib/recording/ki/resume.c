// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the end of a file that a run is to add to. */
#include <errno.h>
#include <string.h>
#include <sys/mman.h>

#include "recording/ki/writer.h"

#define MAX_TORN_BYTES ((u64)ZSTD_COMPRESSBOUND(KI_CHUNK_SIZE))

/* Keeps the whole records of the size bytes that were read. False if there are none. */
static bool salvage(struct ki_position *end, size_t size)
{
	struct ki_chunk *chunk = end->chunk;
	u32 whole = 0;

	if (size > KI_CHUNK_SIZE || size < sizeof(*chunk) || chunk->version != KI_VERSION)
		return false;
	chunk->length = min((size_t)chunk->length, size - sizeof(*chunk));
	for (const struct ki_header *record = NULL; (record = ki_chunk_next(chunk, record));) {
		whole += record->length;
		end->time = record->time;
		end->seqno = record->seqno + 1;
	}
	chunk->length = whole;
	return whole;
}

/* After a crash the last chunk may be cut short of its first record; then the one before it is. */
static bool find_last_chunk(int fd, u64 size, struct ki_position *end)
{
	u64 count = (size + KI_CHUNK_SIZE - 1) / KI_CHUNK_SIZE;

	for (u64 i = count; i && i + 2 > count; i--) {
		end->chunk_number = i - 1;
		end->offset = end->chunk_number * KI_CHUNK_SIZE;
		if (salvage(end, pread(fd, end->chunk, KI_CHUNK_SIZE, end->offset)))
			return true;
	}
	return false;
}

/* Likewise the last whole zstd frame may hold no record. */
static bool find_last_frame(int fd, u64 file_size, struct ki_position *end)
{
	const char *data = mmap(NULL, file_size, PROT_READ, MAP_PRIVATE, fd, 0);
	u64 starts[3] = {}; /* where the whole frames end, and where the last two begin */
	bool found = false;
	u64 count = 0;
	size_t size;

	if (data == MAP_FAILED)
		return false;
	while (starts[0] < file_size &&
	       !ZSTD_isError(size = ZSTD_findFrameCompressedSize(data + starts[0],
								 file_size - starts[0]))) {
		memmove(starts + 1, starts, 2 * sizeof(starts[0]));
		starts[0] += size;
		count++;
	}
	for (size_t i = 1; !found && i < ARRAY_SIZE(starts) && i <= count; i++) {
		end->offset = starts[i];
		end->chunk_number = count - i;
		found = salvage(end, ZSTD_decompress(end->chunk, KI_CHUNK_SIZE, data + starts[i],
						     starts[i - 1] - starts[i]));
	}
	munmap((void *)data, file_size);
	return found;
}

/* Compact frames may be of any length, so the next one simply follows the last that is intact. */
static int find_compact_end(int fd, u64 size, struct ki_position *end)
{
	__auto_free struct compact_frame *frame = malloc(COMPACT_MAX_FRAME);

	if (!frame)
		return -ENOMEM;
	while (pread(fd, frame, sizeof(*frame), end->offset) == sizeof(*frame) &&
	       compact_header_is_valid(frame)) {
		size_t frame_size = frame->size;

		if (size - end->offset <= COMPACT_MAX_FRAME &&
		    (pread(fd, frame, frame_size, end->offset) != (ssize_t)frame_size ||
		     frame->size != frame_size || !compact_frame_is_valid(frame)))
			break;
		end->offset += frame_size;
		if (frame->count) {
			end->time = frame->last_time;
			end->seqno = frame->next_seqno;
		}
	}
	return size - end->offset > COMPACT_MAX_FRAME ? -EBADMSG : 0;
}

int ki_find_end(int fd, u64 size, enum ki_format format, struct ki_position *end)
{
	*end = (struct ki_position){ 0 };
	if (!size)
		return 0;
	if (format == KI_FORMAT_COMPACT)
		return find_compact_end(fd, size, end);
	end->chunk = malloc(KI_CHUNK_SIZE);
	if (!end->chunk)
		return -ENOMEM;
	if (format == KI_FORMAT_ZSTD ? find_last_frame(fd, size, end) :
				       find_last_chunk(fd, size, end))
		return size - end->offset > 2 * MAX_TORN_BYTES ? -EBADMSG : 0;
	free(end->chunk);
	*end = (struct ki_position){ 0 };
	return size > MAX_TORN_BYTES ? -EBADMSG : 0;
}
