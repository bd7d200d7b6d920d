/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_DAEMON_TRACE_WRITER_H
#define OPKI_DAEMON_TRACE_WRITER_H

/*
 * Takes a run's trace to its files, or to a flight recorder, and keeps the side files. A write that
 * fails is remembered, not returned: the rings are still emptied, so that the count is whole.
 */
#include "collect/source.h"
#include "daemon/side_files.h"
#include "recording/ki/flight.h"

/* All zeros is a run without a trace, on which every function but the first does nothing. */
struct trace_writer {
	const struct collect_config *config;
	struct ki_store *store;
	struct flight *flight;
	struct flight_dump *dump; /* while one is being written */
	u64 kept_since; /* by the latest dump */
	struct side_files side;
	u64 next_seqno[KI_MAX_CPUS];
	int failure;
	struct err why;
};

/* Close the writer even if this fails. */
int trace_writer_open(struct trace_writer *writer, const struct dir *dir,
		      const struct collect_config *config, struct sink *sink, struct err *err);
void trace_writer_close(struct trace_writer *writer);
/* NULL without a trace. */
const char *trace_writer_tag(const struct trace_writer *writer);

/* The chunk function of a sink. */
int trace_writer_put(struct trace_writer *writer, u32 cpu, const struct ki_chunk *chunk,
		     struct err *err);
/* After each flush of the collector. */
void trace_writer_flush(struct trace_writer *writer);

/*
 * After that, for --dump: describes the living tasks, and replaces the files with what a flight
 * recorder holds, as far as max_bytes go. Step until it returns false; chunks may come meanwhile.
 */
void trace_writer_begin_dump(struct trace_writer *writer, u64 max_bytes);
bool trace_writer_step_dump(struct trace_writer *writer);
/* After the last chunk: flushes, dumps, and tells the sink what never reached the files. */
void trace_writer_finish(struct trace_writer *writer, u64 max_bytes, struct sink *sink);

/* Adds the size of the files, and moves the records that they lack from kept to lost. */
void trace_writer_totals(const struct trace_writer *writer, struct source_totals *totals);

#endif
