/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "recording/ki/writer.h"

#include <string.h>

#include "base/file.h"

int ki_writer_add(struct ki_writer *writer, const struct ki_header *record)
{
	struct ki_chunk *chunk = &writer->chunk;

	if (record->length > KI_CHUNK_PAYLOAD - chunk->length) {
		memset(writer->records + chunk->length, 0, KI_CHUNK_PAYLOAD - chunk->length);

		int ret = write_all(writer->fd, chunk, KI_CHUNK_SIZE);

		if (ret)
			return ret;
		chunk->length = 0;
	}
	if (!chunk->length)
		*chunk = (struct ki_chunk){ .time = record->time, .version = KI_VERSION };
	memcpy(writer->records + chunk->length, record, record->length);
	chunk->length += record->length;
	writer->last_time = record->time;
	return 0;
}

int ki_writer_finish(struct ki_writer *writer, bool whole)
{
	writer->chunk.version = KI_VERSION;
	writer->chunk.sync_time = whole ? writer->last_time + 1 : 0;
	return write_all(writer->fd, &writer->chunk, sizeof(writer->chunk) + writer->chunk.length);
}
