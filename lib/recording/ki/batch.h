/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_KI_BATCH_H
#define OPKI_KI_BATCH_H

/*
 * A stretch of a trace, in time order, as the reader and a live trace deliver it. Each record is
 * whole and has passed ki_record_fault(), so its fields need no further checks.
 */
#include <opki/ki.h>

#include "base/util.h"

/* Other writers may add types below this. Only the header of such a record means anything. */
#define KI_TYPE_LIMIT 3000
/* Ids run from KI_INTERRUPT to this: the kernel's limit, doubled for other PID namespaces. */
#define KI_MAX_TID (8 << 20)
/* System call numbers run from -1 to just below this. */
#define KI_SYSCALL_LIMIT 1024
#define KI_MAX_RECORD 8192

/* The type of a struct ki_gap, which no file holds. */
#define KI_GAP KI_TYPE_LIMIT
#define KI_FOREVER (~0ULL)

/*
 * Nothing is known of CPU h.cpu from h.time, that of its last record, until its next one. A gap
 * comes in the stream where it begins. Records missing before a CPU's first give a gap of no
 * length.
 */
struct ki_gap {
	struct ki_header h;
	u64 until; /* KI_FOREVER where a file is cut */
	u64 lost; /* records that the collector dropped; 0 where damage is the cause */
};

#define KI_BATCH_BYTES (256 << 10)
/* Room past the end, so that records can be copied in whole blocks. */
#define KI_BATCH_SLACK (KI_MAX_RECORD + 128)

/* Large: allocate it. */
struct ki_batch {
	size_t count;
	size_t used; /* bytes of data */
	const struct ki_header *records[KI_BATCH_BYTES / sizeof(struct ki_header) + 1];
	u64 data[(KI_BATCH_BYTES + KI_BATCH_SLACK) / sizeof(u64)];
};

static inline void ki_batch_clear(struct ki_batch *batch)
{
	batch->count = 0;
	batch->used = 0;
}

static inline bool ki_batch_full(const struct ki_batch *batch)
{
	return batch->used >= KI_BATCH_BYTES;
}

/* Copies a record into a batch that is not full. */
void ki_batch_add(struct ki_batch *batch, const struct ki_header *record);

/* The record that follows this one in memory. */
static inline const struct ki_header *ki_after(const struct ki_header *record)
{
	return (const void *)((const u8 *)record + record->length);
}

/* The record after this one in a chunk, or the first for NULL. NULL at the end, or at a broken one.
 */
static inline const struct ki_header *ki_chunk_next(const struct ki_chunk *chunk,
						    const struct ki_header *record)
{
	const struct ki_header *next = record ? ki_after(record) : (const void *)(chunk + 1);
	size_t room = (const u8 *)(chunk + 1) + chunk->length - (const u8 *)next;

	if (room < sizeof(*next) || next->length < sizeof(*next) || next->length % 8 ||
	    next->length > room || !next->time)
		return NULL;
	return next;
}

#endif
