/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_KI_WRITER_H
#define OPKI_KI_WRITER_H

/*
 * Writes records, which must come in time order, as one file of a trace. The file's last chunk is
 * partial, and is written over as it grows. Compressed, each chunk is a zstd frame of its own.
 */
#include "recording/ki/compact.h"

enum ki_format {
	KI_FORMAT_PLAIN,
	KI_FORMAT_ZSTD,
	KI_FORMAT_COMPACT,
};

/* What the writers of one trace share. Zero it and set the format. */
struct ki_compressor {
	enum ki_format format;
	ZSTD_CCtx *zstd;
	void *frame;
	u64 second, bytes_this_second;
};

void ki_compressor_free(struct ki_compressor *compressor);

/* Where a writer starts in its file. All zeros is the beginning. */
struct ki_position {
	u64 offset;
	u64 chunk_number;
	u64 time; /* of the latest record before it */
	u64 seqno; /* of the next record */
	struct ki_chunk *chunk; /* the records that are to be written again at offset, or NULL */
};

struct ki_writer {
	struct ki_compressor *compressor;
	int fd; /* borrowed */
	bool sequential; /* fd may be a pipe, so there is only one sync */
	int sums_fd; /* borrowed, or -1 */
	struct ki_chunk *chunk; /* one of these two holds the records of the last chunk */
	struct compact_encoder *encoder;
	u64 offset; /* of the last chunk */
	u64 chunk_number;
	u64 size; /* of the file */
	u32 stored; /* bytes of the last chunk's records that the file has */
	bool synced; /* the file ends in a sync chunk, and lacks no record */
	u64 time; /* of the latest record */
	u64 records; /* added so far */
	u64 written; /* those of them that the file has */
	u64 sealed; /* those of them that are in earlier chunks */
};

/* All of these return 0 or a negative errno. Set the descriptors before adding a record. */
int ki_writer_init(struct ki_writer *writer, struct ki_compressor *compressor);
void ki_writer_free(struct ki_writer *writer);
/* Forgets what was added, and goes on from there in a file of that size. */
void ki_writer_seek(struct ki_writer *writer, const struct ki_position *position, u64 size);
/* Keeps the last chunk, to be the first of an empty file. */
void ki_writer_restart(struct ki_writer *writer);
/* Adds the record with that number in place of its own. */
int ki_writer_add(struct ki_writer *writer, const struct ki_header *record, u64 seqno);
/* Writes the last chunk as it stands. With a time of 0 the file then reads as cut. */
int ki_writer_sync(struct ki_writer *writer, u64 time);

/*
 * Finds where to go on in a file that an earlier run left. Only what a crash can leave will be
 * written over: other damage at the end gives -EBADMSG. Free end->chunk.
 */
int ki_find_end(int fd, u64 size, enum ki_format format, struct ki_position *end);

#endif
