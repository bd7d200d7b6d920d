/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_KI_CHECK_H
#define OPKI_KI_CHECK_H

/* The checks that every record passes. They are inline for the reader's sake. */
#include "recording/ki/batch.h"
#include "recording/ki/types.h"

static inline bool ki_length_fits(const struct ki_header *record, size_t room)
{
	u32 length = record->length;

	return length >= sizeof(*record) && length <= KI_MAX_RECORD && !(length & 7) &&
	       length <= room;
}

static inline bool ki_wild_tid(s32 tid)
{
	return (u32)tid + 1 > KI_MAX_TID + 1;
}

static inline bool ki_wild_cpu(s64 cpu)
{
	return (u64)cpu >= KI_MAX_CPUS;
}

/* Everything but the header's ids, for a record of any type. */
const char *ki_body_fault(const struct ki_header *record);

/* What is wrong with a record whose length fits, in a few words; or NULL. */
static inline const char *ki_record_fault(const struct ki_header *record)
{
	if (unlikely(ki_wild_tid(record->tid) || ki_wild_tid(record->pid)))
		return "a record has an impossible thread or process id";
	if (unlikely(ki_wild_cpu(record->cpu)))
		return "a record has an impossible CPU number";
	/* Most records are of these two types, which one test covers. */
	if (likely(record->type - KI_SYSCALL_ENTER < 2 &&
		   record->length >= ki_types[record->type].size &&
		   (u32)((const struct ki_syscall_exit *)record)->nr + 1 <= KI_SYSCALL_LIMIT))
		return NULL;
	return ki_body_fault(record);
}

#endif
