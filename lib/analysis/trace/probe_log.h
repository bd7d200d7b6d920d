/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_ANALYSIS_TRACE_PROBE_LOG_H
#define OPKI_ANALYSIS_TRACE_PROBE_LOG_H

/* The calls of the user's probes, in the order of their ends, with their stacks. */
#include "analysis/trace/trace.h"
#include "base/map.h"

struct logged_call {
	u64 end, start;
	s32 tid;
	u16 probe, flags;
};

/* All zeros is an empty one. */
struct probe_log {
	ARRAY(struct logged_call) calls;
	size_t next;
	struct map stacks; /* the distinct ones */
	struct map stack_of_call;
};

/* For every record of the samples. Then call probe_log_sort(). */
void probe_log_take(struct probe_log *log, const struct rec_header *record);
void probe_log_sort(struct probe_log *log);
void probe_log_free(struct probe_log *log);

static inline u64 probe_log_next_time(const struct probe_log *log)
{
	return log->next < log->calls.count ? log->calls.items[log->next].end : ~0ULL;
}

void probe_log_feed(struct probe_log *log, struct trace *trace);

#endif
