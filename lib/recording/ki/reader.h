/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_KI_READER_H
#define OPKI_KI_READER_H

/*
 * Reads a trace once, in time order, in memory that does not grow with its length. Damage is never
 * an error: what is intact is delivered, what is not becomes a gap, and the trust says where.
 */
#include "recording/ki/batch.h"
#include "recording/ki/files.h"

struct ki_cpu_totals {
	u64 records;
	u64 lost;
	u64 gaps;
};

struct ki_trust {
	u64 records; /* gaps are not records */
	u64 lost;
	bool complete; /* no file is cut, damaged or unclosed */
	u64 first_time;
	u64 last_time;
	ARRAY(struct ki_cpu_totals) cpus; /* by CPU number */
	name_list warnings; /* one line each, loss included; the reader's own */
};

/* Whether --strict should end with status 2. */
static inline bool ki_trust_missing(const struct ki_trust *trust)
{
	return trust->lost || !trust->complete;
}

struct ki_reader;

/* path is as for ki_files_find(). */
int ki_reader_open(struct ki_reader **reader, const char *path, struct err *err);
/* Also delivers the KI_GAP_END records, which a copy needs to show the same loss. */
int ki_reader_open_to_copy(struct ki_reader **reader, const char *path, struct err *err);
void ki_reader_close(struct ki_reader *reader);
/* Its recording is the one to give symbols_open(), if the trace is ours. */
struct ki_files *ki_reader_files(struct ki_reader *reader);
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
const struct ki_trust *ki_reader_finish(struct ki_reader *reader);

static inline void cleanup_ki_reader(struct ki_reader **reader)
{
	ki_reader_close(*reader);
}

#endif
