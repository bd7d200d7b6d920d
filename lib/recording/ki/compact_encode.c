// SPDX-License-Identifier: GPL-2.0-or-later
#include "recording/ki/compact.h"

#include <string.h>

#include "base/map.h"
#include "recording/ki/checksum.h"
#include "recording/ki/syscalls.h"
#include "recording/ki/types.h"

#define ZSTD_LEVEL 1
#define INDEX_SIZE (2 * COMPACT_MAX_SLOTS)
#define KINDS 256
/* What one record can add to the columns. */
#define MAX_ENCODED (KI_MAX_RECORD + 10 * (COMPACT_MAX_FIXED_WORDS + 6))

/* The words of a record. */
enum {
	WORD_SHAPE = 1, /* the type and the length */
	WORD_THREAD,
	WORD_SEQNO,
	WORD_BODY = sizeof(struct ki_header) / sizeof(u64)
};

struct compact_encoder {
	struct compact_frame frame;
	size_t frame_bytes;
	u8 *columns[COMPACT_COLUMNS], *ends[COMPACT_COLUMNS];
	u32 slot_count, words_used;
	/* These two hold slot numbers, which count from 1. A collision only costs bytes. */
	u16 by_key[INDEX_SIZE];
	u16 by_kind[KINDS];
	u32 slot_starts[COMPACT_MAX_SLOTS + 1];
	/* A slot is a copy of the latest record that used it, with its key in place of its time. */
	u64 words[COMPACT_MAX_SLOT_BYTES / sizeof(u64)];
};

struct compact_encoder *compact_encoder_new(size_t frame_bytes)
{
	struct compact_encoder *encoder = malloc(sizeof(*encoder));
	u8 *columns = malloc((size_t)COMPACT_COLUMNS * COMPACT_MAX_COLUMN_BYTES);

	if (!encoder || !columns) {
		free(encoder);
		free(columns);
		return NULL;
	}
	encoder->frame_bytes = min(frame_bytes, (size_t)COMPACT_MAX_COLUMN_BYTES - MAX_ENCODED);
	for (size_t i = 0; i < COMPACT_COLUMNS; i++)
		encoder->columns[i] = columns + i * COMPACT_MAX_COLUMN_BYTES;
	compact_encoder_clear(encoder);
	return encoder;
}

void compact_encoder_free(struct compact_encoder *encoder)
{
	if (encoder)
		free(encoder->columns[0]);
	free(encoder);
}

void compact_encoder_clear(struct compact_encoder *encoder)
{
	encoder->frame = (struct compact_frame){ COMPACT_MAGIC, .version = COMPACT_VERSION };
	encoder->slot_count = encoder->words_used = 0;
	memcpy(encoder->ends, encoder->columns, sizeof(encoder->ends));
	memset(encoder->by_key, 0, sizeof(encoder->by_key));
	memset(encoder->by_kind, 0, sizeof(encoder->by_kind));
}

size_t compact_encoder_size(const struct compact_encoder *encoder)
{
	size_t size = 0;

	for (size_t i = 0; i < COMPACT_COLUMNS; i++)
		size += encoder->ends[i] - encoder->columns[i];
	return size;
}

static inline u8 *put_varint(u8 *to, u64 number)
{
	for (; number >= 0x80; number >>= 7)
		*to++ = number | 0x80;
	*to++ = number;
	return to;
}

static inline void put_number(struct compact_encoder *encoder, enum compact_column column,
			      u64 number)
{
	encoder->ends[column] = put_varint(encoder->ends[column], number);
}

/* Records of one kind have much in common: they are of one type, and of one call if of any. */
static inline u64 kind_of(const struct ki_header *record, const u64 *words, u32 fixed)
{
	bool is_call = record->type - KI_SYSCALL_ENTER < 2 && fixed > WORD_BODY;

	return hash_mix(record->type, is_call ? words[WORD_BODY] << 8 : 0);
}

/* Records with one key are likely to be equal but for a field or two. */
static inline u64 key_of(const struct ki_header *record, const u64 *words, u32 fixed)
{
	const struct ki_syscall_enter *call = (const void *)record;
	u64 key = hash_mix(hash_mix(0, words[WORD_SHAPE]), words[WORD_THREAD]);

	if (fixed > WORD_BODY)
		key = hash_mix(key, words[WORD_BODY]);
	if (record->type == KI_SYSCALL_ENTER && fixed == sizeof(*call) / sizeof(u64) &&
	    (u32)call->nr < KI_SYSCALL_LIMIT &&
	    ki_syscall_role(call->is32bit, call->nr) - 1U < KI_ROLE_VMSPLICE)
		key = hash_mix(key, call->args[0]);
	for (u32 i = fixed; i < record->length / sizeof(u64); i++)
		key = (key << 7 | key >> 57) + words[i] * 0x9e3779b97f4a7c15ULL;
	return hash_mix(key, 0);
}

/* The slot that has this key and the record's tail, or 0. */
static inline u32 find_slot(const struct compact_encoder *encoder, u64 key, const u64 *words,
			    u32 fixed, u32 count)
{
	u32 number = encoder->by_key[key % INDEX_SIZE];
	const u64 *slot;
	u64 difference;

	if (!number)
		return 0;
	slot = encoder->words + encoder->slot_starts[number];
	if (slot[0] != key || slot[WORD_SHAPE] != words[WORD_SHAPE])
		return 0;
	difference = 0;
	for (u32 i = fixed; i < count; i++)
		difference |= slot[i] ^ words[i];
	return difference ? 0 : number;
}

/* Makes a slot with the record's tail, and the fixed part of the last new slot of its kind. */
static u32 add_slot(struct compact_encoder *encoder, const struct ki_header *record, u64 key,
		    u32 fixed)
{
	const u64 *words = (const u64 *)record;
	u16 *latest = &encoder->by_kind[kind_of(record, words, fixed) % KINDS];
	u32 tail_size = record->length - fixed * sizeof(u64), number = encoder->slot_count + 1;
	u64 *slot = encoder->words + encoder->words_used;
	size_t room = min(2 * encoder->frame_bytes + KI_MAX_RECORD, sizeof(encoder->words));

	if (number > COMPACT_MAX_SLOTS || encoder->words_used * sizeof(u64) + record->length > room)
		return 0;
	memset(slot, 0, fixed * sizeof(u64));
	if (*latest) {
		const struct ki_header *model =
			(const void *)(encoder->words + encoder->slot_starts[*latest]);

		memcpy(slot, model, min(fixed * (u32)sizeof(u64), model->length));
	}
	slot[0] = key;
	slot[WORD_SHAPE] = words[WORD_SHAPE];
	memcpy(slot + fixed, words + fixed, tail_size);

	put_number(encoder, COMPACT_CONTROL, 0);
	put_number(encoder, COMPACT_CONTROL, *latest ? number - *latest : 0);
	put_number(encoder, COMPACT_CONTROL, record->type);
	put_number(encoder, COMPACT_CONTROL, fixed);
	put_number(encoder, COMPACT_CONTROL, tail_size / sizeof(u64));
	encoder->ends[COMPACT_TAILS] =
		mempcpy(encoder->ends[COMPACT_TAILS], words + fixed, tail_size);

	encoder->slot_starts[number] = encoder->words_used;
	encoder->words_used += record->length / sizeof(u64);
	return encoder->slot_count = *latest = encoder->by_key[key % INDEX_SIZE] = number;
}

/* Brings the slot up to date. In it, the record's number is only how many were skipped. */
static inline void put_changes(struct compact_encoder *encoder, u64 *slot, const u64 *words,
			       u32 fixed, u64 skipped)
{
	u8 *to = encoder->ends[COMPACT_CHANGES];
	u32 mask = 0;

	for (u32 i = WORD_THREAD; i < fixed; i++) {
		u64 word = i == WORD_SEQNO ? skipped : words[i], change = word - slot[i];

		if (!change)
			continue;
		slot[i] = word;
		mask |= 1U << (i - WORD_THREAD);
		to = put_varint(to, change << 1 ^ -(change >> 63));
	}
	encoder->ends[COMPACT_CHANGES] = to;
	put_number(encoder, COMPACT_CONTROL, mask);
}

bool compact_encoder_add(struct compact_encoder *encoder, const struct ki_header *record, u64 seqno)
{
	struct compact_frame *frame = &encoder->frame;
	const u64 *words = (const u64 *)record;
	u32 count = record->length / sizeof(u64);
	u32 fixed = min(max(ki_type_info(record->type)->size / (u32)sizeof(u64), (u32)WORD_BODY),
			count);
	u64 key = key_of(record, words, fixed);
	u32 number;

	if (compact_encoder_size(encoder) > encoder->frame_bytes ||
	    frame->length + record->length > COMPACT_MAX_LENGTH)
		return false;
	number = find_slot(encoder, key, words, fixed, count);
	if (likely(number))
		put_number(encoder, COMPACT_CONTROL, number);
	else
		number = add_slot(encoder, record, key, fixed);
	if (!number)
		return false;
	if (unlikely(!frame->count++)) {
		frame->first_time = frame->last_time = record->time;
		frame->first_seqno = frame->next_seqno = seqno;
	}
	put_number(encoder, COMPACT_TIMES, record->time - frame->last_time);
	put_changes(encoder, encoder->words + encoder->slot_starts[number], words, fixed,
		    seqno - frame->next_seqno);
	frame->last_time = record->time;
	frame->next_seqno = seqno + 1;
	frame->length += record->length;
	return true;
}

bool compact_encoder_pack(const struct compact_encoder *encoder, ZSTD_CCtx *zstd, u64 sync_time,
			  struct compact_frame *frame)
{
	ZSTD_outBuffer out = { frame, COMPACT_MAX_FRAME, sizeof(*frame) };

	*frame = encoder->frame;
	frame->sync_time = sync_time;
	ZSTD_CCtx_reset(zstd, ZSTD_reset_session_and_parameters);
	ZSTD_CCtx_setParameter(zstd, ZSTD_c_compressionLevel, ZSTD_LEVEL);
	ZSTD_CCtx_setPledgedSrcSize(zstd, compact_encoder_size(encoder));
	/* A flush gives each column a block, and so an entropy code, of its own. */
	for (size_t i = 0; i < COMPACT_COLUMNS; i++) {
		ZSTD_inBuffer in = { encoder->columns[i], encoder->ends[i] - encoder->columns[i] };

		frame->column_sizes[i] = in.size;
		if (ZSTD_compressStream2(zstd, &out, &in,
					 i + 1 < COMPACT_COLUMNS ? ZSTD_e_flush : ZSTD_e_end))
			return false;
	}
	frame->size = out.pos;
	frame->sum =
		ki_checksum(&frame->version, out.pos - offsetof(struct compact_frame, version));
	return true;
}
