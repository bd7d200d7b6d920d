/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Checking and counting chunks. */
#include <liki.h>

#include "base/file.h"
#include "recording/ki/check.h"

/* What a caller's last_time and last_seqno hold before the first record. */
#define UNSET (-1UL)
/* In last_seqno once a second CPU is seen, as loss can then no longer be told. */
#define MERGED (-2UL)

static void follow_numbering(const struct ki_header *record, unsigned long *last_seqno,
			     unsigned long *lost)
{
	/* The caller has nowhere to keep this between chunks. */
	static __thread int cpu;

	if (*last_seqno == UNSET)
		cpu = record->cpu;
	else if (lost && record->cpu == cpu && record->seqno > *last_seqno)
		*lost += record->seqno - *last_seqno - 1;
	*last_seqno = record->cpu == cpu ? record->seqno : MERGED;
}

int liki_validate_chunk(char *unused, char *buffer, unsigned long *last_time,
			unsigned long *last_seqno, unsigned long *records, unsigned long *lost)
{
	const struct ki_chunk *chunk = (const void *)buffer;
	const struct ki_header *record = (const void *)(chunk + 1);
	unsigned long time = last_time && *last_time != UNSET ? *last_time : 0;

	if (!chunk || chunk->version != KI_VERSION || chunk->length > KI_CHUNK_PAYLOAD)
		return -1;

	bool valid = chunk->time >= time;

	for (size_t room = chunk->length; room; room -= record->length, record = ki_after(record)) {
		if (room < sizeof(*record) || !ki_length_fits(record, room))
			return -1;
		valid &= record->time && record->time >= time && !ki_record_fault(record);
		time = record->time;
		if (last_time)
			*last_time = time;
		if (records)
			*records += record->type != KI_GAP_END;
		if (last_seqno && *last_seqno != MERGED)
			follow_numbering(record, last_seqno, lost);
	}
	return valid ? 0 : -1;
}

int liki_trace_count(int fd, unsigned long *chunks, unsigned long *records, unsigned long *lost)
{
	__auto_free char *buffer = malloc(CHUNK_SIZE);
	unsigned long last_time = UNSET, last_seqno = UNSET;
	ssize_t size;

	if (!chunks || !records || !lost || lseek(fd, 0, SEEK_SET))
		return -EINVAL;
	if (!buffer)
		return -ENOMEM;
	*chunks = *records = *lost = 0;
	while ((size = read_all(fd, buffer, CHUNK_SIZE)) > 0) {
		if ((size_t)size < sizeof(info_t) || (size_t)size < BYTES_IN_CHUNK(buffer) ||
		    liki_validate_chunk(NULL, buffer, &last_time, &last_seqno, records, lost))
			return -1;
		++*chunks;
	}
	if (last_seqno == MERGED)
		*lost = -1UL;
	return size < 0 ? -1 : 0;
}
