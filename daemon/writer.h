/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_DAEMON_WRITER_H
#define OPKI_DAEMON_WRITER_H

/*
 * Takes a run's records to the sample and task streams, by way of the unwinder. A write that fails
 * is counted and remembered, not returned: the rings are still emptied, so that the count is whole.
 */
#include "daemon/copies.h"
#include "daemon/named_frames.h"
#include "recording/stream.h"

/* For a flight recorder: one segment of each stream, which together can be read alone. */
struct generation {
	u64 since;
	struct cpu_time cpu_time; /* the run's, up to `since` */
	u64 sample_bytes;
	u64 task_bytes;
	u64 snapshot_bytes; /* of the task events that it began with */
};

struct writer {
	const struct dir *dir;
	u32 depth;
	struct stream_writer *samples;
	struct stream_writer *tasks;
	struct unwind_client *unwinder;
	struct copies copies;
	struct named_frames frames;
	u64 unwinder_warnings;
	ARRAY(struct generation) generations; /* oldest first; the last is being written */
	int failure;
	struct err why;
	union sample_buffer shortened;
};

/* All zeros is closed. Close it even if one of the first two fails. */
int writer_open(struct writer *writer, const struct dir *dir, const struct collect_config *config,
		struct err *err);
int writer_start(struct writer *writer, const struct copy_terms *terms, struct err *err);
void writer_close(struct writer *writer);

void writer_put(struct writer *writer, const struct rec_header *record);
/* Whether samples up to that time are still on their way. */
bool writer_owes(const struct writer *writer, u64 time);
void writer_flush(struct writer *writer);
/* Waits for the unwinder, flushes, and makes the last copies. */
void writer_finish(struct writer *writer, struct sink *sink);

/* Counts the records of segments that somebody has deleted. True if task events were among them. */
bool writer_check_files(struct writer *writer, struct sink *sink);

static inline struct generation *writer_newest(const struct writer *writer)
{
	return &writer->generations.items[writer->generations.count - 1];
}

/* Whether so much has been written that a flight recorder of that size should not wait to trim. */
bool writer_is_overdue(const struct writer *writer, u64 bytes);
/*
 * After a flush: keeps the streams within `bytes` by dropping their oldest part. Returns true if it
 * has begun a new generation, which must then be told what is running.
 */
bool writer_trim(struct writer *writer, u64 bytes, u64 *kept_since);

#endif
