/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_KI_READER_H
#define OPKI_KI_READER_H

/*
 * Reads a trace once, in time order, in memory that does not grow with its length. Damage is never
 * an error: what is intact is delivered, what is not becomes a gap, and the trust says where.
 */
#include "recording/ki/batch.h"
#include "recording/recording.h"

struct ki_cpu_totals {
	u64 records;
	u64 lost;
	u64 gaps;
};

struct ki_totals {
	/* The recording's flaws with those that the reader found. Gaps do not count as records. */
	struct trust trust;
	u64 first_time;
	u64 last_time;
	ARRAY(struct ki_cpu_totals) cpus; /* by CPU number */
};

struct ki_reader;

/* The recording must outlive the reader. Fails with -ENOENT if it has no trace. */
int ki_reader_open(struct ki_reader **reader, const struct recording *recording, struct err *err);
/* Also delivers the KI_GAP_END records, which a copy needs to show the same loss. */
int ki_reader_open_to_copy(struct ki_reader **reader, const struct recording *recording,
			   struct err *err);
void ki_reader_close(struct ki_reader *reader);
/* The time of the first record, or 0 if there is none. */
u64 ki_reader_start_time(const struct ki_reader *reader);
/* Shows how far the reading has got, if standard error is a terminal. */
void ki_reader_show_progress(struct ki_reader *reader, const char *label);

/* The next batch, valid until the next call; NULL at the end. */
const struct ki_batch *ki_reader_next(struct ki_reader *reader);

/*
 * From now on another thread reads ahead of ki_reader_next(). If there is a `first`, that thread
 * gives it each batch before queueing it, and so can take a share of the work. If no thread can be
 * had, ki_reader_next() does both jobs.
 */
void ki_reader_run_ahead(struct ki_reader *reader,
			 void (*first)(void *context, struct ki_batch *batch), void *context);

/* In place of those two, for callers with threads of their own. False at the end. */
bool ki_reader_fill(struct ki_reader *reader, struct ki_batch *batch);

/* Stops reading, and says what has been read. Ours are joined with the manifest's account. */
const struct ki_totals *ki_reader_finish(struct ki_reader *reader);

static inline void cleanup_ki_reader(struct ki_reader **reader)
{
	ki_reader_close(*reader);
}

#endif
