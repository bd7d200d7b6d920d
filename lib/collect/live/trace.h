/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_COLLECT_LIVE_TRACE_H
#define OPKI_COLLECT_LIVE_TRACE_H

/* A collector whose trace is not stored, but delivered in batches as the reader of files does it.
 */
#include "collect/config.h"
#include "recording/ki/batch.h"
#include "recording/ki/names.h"

struct live_trace;

/* What a recording would have in its manifest and side files. */
struct live_facts {
	struct manifest manifest;
	struct ki_names *names;
};

/* Changes the config, which must outlive the trace. Only this thread may use the trace. */
int live_trace_start(struct live_trace **trace, struct collect_config *config, struct err *err);
void live_trace_close(struct live_trace *trace);
const struct live_facts *live_trace_facts(const struct live_trace *trace);

/* Drains the rings. Sets *limit to `until`, or to the time up to which all is known if sooner. */
int live_trace_poll(struct live_trace *trace, u64 until, u64 *limit, struct err *err);
/* Replaces the batch with the next records up to that limit. Returns how many. */
size_t live_trace_read(struct live_trace *trace, u64 limit, struct ki_batch *batch);
/*
 * Sleeps until the rings want draining, or a moment has passed, but not past `until`. True if it is
 * woken by a signal handler, or by input on wake_fd, which may be -1.
 */
bool live_trace_wait(struct live_trace *trace, u64 until, int wake_fd);

/* Adds the names of this machine's devices, and of the tasks that the filter selects. */
int live_names_survey(struct ki_names *names, const struct collect_filter *filter, struct err *err);

#endif
