/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_RECORDING_STREAM_H
#define OPKI_RECORDING_STREAM_H

/*
 * A stream of the records in records.h, stored as numbered segments: samples.0, samples.1 and so
 * on. A writer always starts a new one, so what a killed daemon left is never written over.
 * Records are in the order of writing, which is not that of time across CPUs.
 */
#include "recording/records.h"
#include "recording/trust.h"

#define STREAM_SAMPLES "samples"
#define STREAM_TASKS "tasks"

struct stream_writer;

/* dir must outlive the writer. */
int stream_create(struct stream_writer **writer, const struct dir *dir, const char *name,
		  struct err *err);
/*
 * Records are buffered. When a block cannot be written, the file is cut back to its last whole
 * block, and the block's records count in stream_unwritten().
 */
int stream_write(struct stream_writer *writer, const struct rec_header *record, struct err *err);
int stream_flush(struct stream_writer *writer, struct err *err);
/* For a flight recorder: start the next segment; delete the oldest until the rest fit in bytes. */
int stream_rotate(struct stream_writer *writer, struct err *err);
int stream_trim(struct stream_writer *writer, u64 bytes, struct err *err);
/* Bytes written by this writer: to its present segment, and to all. */
u64 stream_segment_size(const struct stream_writer *writer);
u64 stream_written(const struct stream_writer *writer);
/* Records that could not be written; and those together with what stream_find_loss() found. */
u64 stream_unwritten(const struct stream_writer *writer);
u64 stream_dropped(const struct stream_writer *writer);

/* A segment that somebody else has deleted, replaced or cut. */
struct stream_loss {
	char segment[64];
	u64 records;
	bool is_current; /* rotate the stream, or later records go the same way */
	bool is_earlier; /* an earlier writer made it, so its records were not counted */
};

/* Looks at the current segment, or at every one. Each loss is found once. */
bool stream_find_loss(struct stream_writer *writer, bool every_segment, struct stream_loss *loss);
/* Does not flush. NULL is fine. */
void stream_close(struct stream_writer *writer);

/* The record is valid, may be of an unknown type, and lasts until the call returns. */
typedef int stream_visitor(const struct rec_header *record, void *context, struct err *err);

/*
 * Visits every intact record, until a visit returns other than 0, which is then the result.
 * Damage is no error: it goes into trust, with its file and offset.
 */
int stream_read(const struct dir *dir, const char *name, stream_visitor *visit, void *context,
		struct trust *trust, struct err *err);
/* The same for one segment. */
int stream_read_segment(int fd, const char *path, stream_visitor *visit, void *context,
			struct trust *trust, struct err *err);
/* As stream_read(), in time order. It holds the stream in memory, so it is for the task stream. */
int stream_read_sorted(const struct dir *dir, const char *name, stream_visitor *visit,
		       void *context, struct trust *trust, struct err *err);

#endif
