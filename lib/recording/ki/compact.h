/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_KI_COMPACT_H
#define OPKI_KI_COMPACT_H

/*
 * The compact encoding of a row of records, which keeps every bit of them. Each record is stored as
 * its difference from an earlier one of the same kind, in four columns that zstd then compresses.
 * docs/ki-bin.md has the format.
 */
#include <zstd.h>

#include "recording/ki/batch.h"

#define COMPACT_MAGIC 0x636b706f /* "opkc" */
#define COMPACT_VERSION 1

/* Limits of one frame, which are part of the format. */
#define COMPACT_MAX_SLOTS 4096
#define COMPACT_MAX_SLOT_BYTES (256 << 10)
#define COMPACT_MAX_COLUMN_BYTES (160 << 10) /* all four together */
#define COMPACT_MAX_LENGTH (16 << 20) /* of its records, as ki.bin has them */
#define COMPACT_MAX_FIXED_WORDS 32
#define COMPACT_MAX_FRAME (sizeof(struct compact_frame) + COMPACT_MAX_COLUMN_BYTES + 4096)

enum compact_column {
	COMPACT_TIMES,
	COMPACT_CONTROL,
	COMPACT_CHANGES,
	COMPACT_TAILS,
	COMPACT_COLUMNS
};

/* A frame can be decoded alone. One zstd frame of its columns follows this header. */
struct compact_frame {
	u32 magic;
	u32 sum; /* of all that follows it */
	u32 version;
	u32 size; /* of the whole frame, as stored */
	u32 length; /* of its records, as ki.bin has them */
	u32 count;
	u64 first_time, last_time;
	u64 first_seqno, next_seqno;
	u64 sync_time; /* as in a struct ki_chunk */
	u32 column_sizes[COMPACT_COLUMNS];
};

/* Whether the header is one that this release could have written. */
bool compact_header_is_valid(const struct compact_frame *frame);
/* Likewise for a frame whose frame->size bytes are all there. */
bool compact_frame_is_valid(const struct compact_frame *frame);

struct compact_encoder;

/* Its frames end at about that many bytes before compression. NULL if there is no memory. */
struct compact_encoder *compact_encoder_new(size_t frame_bytes);
void compact_encoder_free(struct compact_encoder *encoder);
/* Starts another frame. */
void compact_encoder_clear(struct compact_encoder *encoder);
/* Stores the record with that number in place of its own. False if the frame is full. */
bool compact_encoder_add(struct compact_encoder *encoder, const struct ki_header *record,
			 u64 seqno);
/* The bytes that the records have taken so far, before compression. */
size_t compact_encoder_size(const struct compact_encoder *encoder);
/* Writes the frame as it stands, in at most COMPACT_MAX_FRAME bytes. False if there is no memory.
 */
bool compact_encoder_pack(const struct compact_encoder *encoder, ZSTD_CCtx *zstd, u64 sync_time,
			  struct compact_frame *frame);

struct compact_decoder;

/* NULL if there is no memory. */
struct compact_decoder *compact_decoder_new(void);
void compact_decoder_free(struct compact_decoder *decoder);
/* Takes a valid frame, which it then no longer needs. False if it does not decompress. */
bool compact_decoder_start(struct compact_decoder *decoder, const struct compact_frame *frame);
/* The next record, valid until the next call. NULL at the end, or if the frame is malformed. */
const struct ki_header *compact_decoder_next(struct compact_decoder *decoder);
/* Writes as many whole records as surely fit, and returns their size. */
size_t compact_decoder_read(struct compact_decoder *decoder, u8 *to, size_t room);
/* Whether all the records of the frame have been given. */
bool compact_decoder_is_done(const struct compact_decoder *decoder);

#endif
