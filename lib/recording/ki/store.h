/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_KI_STORE_H
#define OPKI_KI_STORE_H

/*
 * The files of a trace that is being recorded. Each CPU has one for LiKI's types and one for ours,
 * made when the first such record comes. Each file numbers its own records, and ki.bin's numbers
 * show the loss of both kinds.
 */
#include "recording/dir.h"
#include "recording/ki/writer.h"

struct ki_store;

/* Files that are already in dir are added to. They keep their tag and their format. */
int ki_store_open(const struct dir *dir, enum ki_format format, struct ki_store **result,
		  struct err *err);
void ki_store_close(struct ki_store *store);
const char *ki_store_tag(const struct ki_store *store);
enum ki_format ki_store_format(const struct ki_store *store);

/*
 * Adds the next record of its CPU, after `lost` that were dropped. A write that fails is
 * remembered, not returned, and later records are only counted.
 */
void ki_store_add(struct ki_store *store, const struct ki_header *record, u64 lost);
/* Makes the CPU's files readable. No record of it that is older than time may follow. */
void ki_store_sync(struct ki_store *store, u32 cpu, u64 time);
/* Takes back all that was added. */
void ki_store_rewind(struct ki_store *store);
/* Begins anew each file that somebody has deleted or emptied. */
void ki_store_check_files(struct ki_store *store);

struct ki_store_status {
	u64 bytes; /* by which the files have grown */
	u64 unwritten; /* records that came too late for a disk that failed */
	u64 deleted; /* records that were in files that are gone */
	int failure; /* the first, as a negative errno; or 0 */
	const char *why;
};

struct ki_store_status ki_store_status(const struct ki_store *store);

#endif
