// SPDX-License-Identifier: GPL-2.0-or-later
#include "recording/ki/compact.h"

#include <string.h>

#include "recording/ki/checksum.h"

#define HEADER_WORDS (sizeof(struct ki_header) / sizeof(u64))
/* A record's time and shape are never among its changes. */
#define FIRST_CHANGED_WORD 2

struct column {
	const u8 *at, *end;
};

struct slot {
	u16 start; /* in words */
	u16 fixed; /* the words that can change */
};

struct compact_decoder {
	ZSTD_DCtx *zstd;
	struct column columns[COMPACT_COLUMNS];
	bool malformed;
	u32 count_left, length_left;
	u64 time, seqno;
	u32 slot_count, words_used;
	struct slot slots[COMPACT_MAX_SLOTS + 1];
	u64 record[KI_MAX_RECORD / sizeof(u64)];
	u64 words[COMPACT_MAX_SLOT_BYTES / sizeof(u64)];
	u8 bytes[COMPACT_MAX_COLUMN_BYTES];
};

static u64 total_column_size(const struct compact_frame *frame)
{
	u64 size = 0;

	for (size_t i = 0; i < COMPACT_COLUMNS; i++)
		size += frame->column_sizes[i];
	return size;
}

bool compact_header_is_valid(const struct compact_frame *frame)
{
	return frame->magic == COMPACT_MAGIC && frame->version == COMPACT_VERSION &&
	       frame->size >= sizeof(*frame) && frame->size <= COMPACT_MAX_FRAME &&
	       frame->length <= COMPACT_MAX_LENGTH && !(frame->length % sizeof(u64)) &&
	       total_column_size(frame) <= COMPACT_MAX_COLUMN_BYTES;
}

bool compact_frame_is_valid(const struct compact_frame *frame)
{
	return compact_header_is_valid(frame) &&
	       frame->sum == ki_checksum(&frame->version,
					 frame->size - offsetof(struct compact_frame, version));
}

struct compact_decoder *compact_decoder_new(void)
{
	__auto_free struct compact_decoder *decoder = malloc(sizeof(*decoder));

	if (!decoder)
		return NULL;
	memset(decoder, 0, offsetof(struct compact_decoder, slots));
	decoder->zstd = ZSTD_createDCtx();
	return decoder->zstd ? take_ptr(decoder) : NULL;
}

void compact_decoder_free(struct compact_decoder *decoder)
{
	if (decoder)
		ZSTD_freeDCtx(decoder->zstd);
	free(decoder);
}

bool compact_decoder_start(struct compact_decoder *decoder, const struct compact_frame *frame)
{
	size_t size = ZSTD_decompressDCtx(decoder->zstd, decoder->bytes, sizeof(decoder->bytes),
					  frame + 1, frame->size - sizeof(*frame));
	const u8 *at = decoder->bytes;

	decoder->count_left = decoder->length_left = 0;
	decoder->malformed = false;
	if (size != total_column_size(frame))
		return false;
	for (size_t i = 0; i < COMPACT_COLUMNS; at += frame->column_sizes[i++])
		decoder->columns[i] = (struct column){ at, at + frame->column_sizes[i] };
	decoder->count_left = frame->count;
	decoder->length_left = frame->length;
	decoder->time = frame->first_time;
	decoder->seqno = frame->first_seqno;
	decoder->slot_count = decoder->words_used = 0;
	return true;
}

static inline u64 take_number(struct compact_decoder *decoder, enum compact_column which)
{
	struct column *column = &decoder->columns[which];
	const u8 *at = column->at;
	u64 number = 0;

	for (u32 shift = 0; likely(at < column->end && shift < 64); shift += 7) {
		number |= (u64)(*at & 0x7f) << shift;
		if (*at++ < 0x80) {
			column->at = at;
			return number;
		}
	}
	decoder->malformed = true;
	return 0;
}

/* Returns the new slot's number, or 0 if its description is impossible. */
static u32 add_slot(struct compact_decoder *decoder)
{
	u64 distance = take_number(decoder, COMPACT_CONTROL);
	u64 type = take_number(decoder, COMPACT_CONTROL);
	u64 fixed = take_number(decoder, COMPACT_CONTROL);
	u64 tail = take_number(decoder, COMPACT_CONTROL);
	struct column *tails = &decoder->columns[COMPACT_TAILS];
	u64 *words = decoder->words + decoder->words_used;
	struct ki_header *record = (void *)words;
	u32 number = decoder->slot_count + 1;

	if (number > COMPACT_MAX_SLOTS || distance >= number || fixed < HEADER_WORDS ||
	    fixed > COMPACT_MAX_FIXED_WORDS || tail > ARRAY_SIZE(decoder->record) - fixed ||
	    fixed + tail > ARRAY_SIZE(decoder->words) - decoder->words_used ||
	    tail > (size_t)(tails->end - tails->at) / sizeof(u64))
		return 0;
	memset(words, 0, fixed * sizeof(u64));
	if (distance) {
		const struct ki_header *model =
			(const void *)(decoder->words + decoder->slots[number - distance].start);

		memcpy(words, model, min((u32)(fixed * sizeof(u64)), model->length));
	}
	record->type = type;
	record->length = (fixed + tail) * sizeof(u64);
	memcpy(words + fixed, tails->at, tail * sizeof(u64));
	tails->at += tail * sizeof(u64);
	decoder->slots[number] = (struct slot){ decoder->words_used, fixed };
	decoder->words_used += fixed + tail;
	return decoder->slot_count = number;
}

/* Returns the length of the record that it stored, or 0. */
static inline u32 decode(struct compact_decoder *decoder, struct ki_header *to)
{
	u64 number, mask, *words;
	const struct ki_header *record;

	if (!decoder->count_left || decoder->malformed)
		return 0;
	number = take_number(decoder, COMPACT_CONTROL) ?: add_slot(decoder);
	mask = take_number(decoder, COMPACT_CONTROL);
	if (unlikely(!number || number > decoder->slot_count ||
		     mask >> (decoder->slots[number].fixed - FIRST_CHANGED_WORD))) {
		decoder->malformed = true;
		return 0;
	}
	words = decoder->words + decoder->slots[number].start;
	record = (const void *)words;
	for (; mask; mask &= mask - 1) {
		u64 change = take_number(decoder, COMPACT_CHANGES);

		words[FIRST_CHANGED_WORD + __builtin_ctzll(mask)] += change >> 1 ^ -(change & 1);
	}
	decoder->time += take_number(decoder, COMPACT_TIMES);
	decoder->malformed |= record->length > decoder->length_left;
	if (unlikely(decoder->malformed))
		return 0;
	memcpy(to, record, record->length);
	to->time = decoder->time;
	to->seqno = decoder->seqno + record->seqno;
	decoder->seqno = to->seqno + 1;
	decoder->count_left--;
	decoder->length_left -= record->length;
	return record->length;
}

const struct ki_header *compact_decoder_next(struct compact_decoder *decoder)
{
	struct ki_header *record = (void *)decoder->record;

	return decode(decoder, record) ? record : NULL;
}

size_t compact_decoder_read(struct compact_decoder *decoder, u8 *to, size_t room)
{
	size_t size = 0;
	u32 length;

	while (room - size >= KI_MAX_RECORD && (length = decode(decoder, (void *)(to + size))))
		size += length;
	return size;
}

bool compact_decoder_is_done(const struct compact_decoder *decoder)
{
	return !decoder->count_left && !decoder->length_left;
}
