/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_LIKI_LIVE_STREAM_H
#define OPKI_LIKI_LIVE_STREAM_H

/* A tracer's records in time order, as they happen. It has no thread: its user keeps it drained. */
#include "collect/trace/tracer.h"
#include "recording/ki/merge.h"

struct live_stream {
	struct tracer *tracer;
	const char *backend; /* "builtin" or "driver" */
	struct ki_merge merge;
};

/* options.backend is chosen here. Close the stream after a failure too. */
int live_stream_open(struct live_stream *stream, enum collect_backend backend,
		     struct tracer_options options, struct err *err);
void live_stream_close(struct live_stream *stream);

/* Begins a round of reading. Returns the limit for ki_merge_peek(): `until`, or now if that is
 * sooner. */
u64 live_stream_poll(struct live_stream *stream, u64 until);

/*
 * Sleeps until the rings want draining, or a moment has passed, but not past `until`. True if it is
 * woken by a signal handler, or by input on wake_fd, which may be -1.
 */
bool live_stream_wait(const struct live_stream *stream, u64 until, int wake_fd);

#endif
