/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_ANALYSIS_TRACE_HOLDERS_H
#define OPKI_ANALYSIS_TRACE_HOLDERS_H

/* Who held each lock while others waited for it, and what they did meanwhile. */
#include "analysis/trace/blame.h"

/* Of the waits that were explained, which on a busy lock are only some. All zeros is empty. */
struct holding {
	struct blame blame;
	struct map holders; /* nanoseconds, by the address of a task */
	struct map sleeps; /* the same, by the stack in which a holder waited for input */
	u64 total_ns;
};

struct holders;

struct holders *holders_new(const struct trace_history *history);
void holders_free(struct holders *holders);
struct trace_observer holders_observer(struct holders *holders);

/* Adds what is known of a futex to `sum`. */
void holders_add_to(struct holding *sum, const struct holders *holders,
		    const struct trace_futex *futex);
void holding_free(struct holding *holding);

#endif
