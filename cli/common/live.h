/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_CLI_LIVE_H
#define OPKI_CLI_LIVE_H

/* A running trace of this machine, analysed as it happens: for likitop and likireport --live. */
#include "analysis/trace/load.h"

struct live;
struct settings;

/*
 * Starts tracing. settings holds what was typed of control/settings.h's filter_options, and
 * perhaps SET_TRACE (else the default types), SET_BUFFER_SIZE, SET_MSR and SET_DURATION.
 */
int live_open(struct live **out, const struct settings *settings, struct err *err);
void live_close(struct live *live);

/* The value of --interval. */
int live_parse_interval(const char *text, u64 *ns, struct err *err);

/* Fills in the names of a setup for trace_new(). */
void live_describe(const struct live *live, struct trace_setup *setup);
/*
 * Closes the interval with trace_finish(), and fills in a report of zeros. Its symbols are the
 * kernel's only. When done, free its trust and call trace_restart().
 */
int live_report(const struct live *live, struct trace *trace, struct trace_report *report,
		struct err *err);

enum live_status {
	LIVE_DUE, /* everything up to `until` has been fed */
	LIVE_WOKEN, /* by a signal handler, or by input on wake_fd */
	LIVE_ENDED, /* the duration is over, or every task of --pid and --tid has gone */
};

/*
 * Feeds one analysis the records and gaps, in time order, until the clock (now_ns()) reaches
 * `until`. wake_fd may be -1. Returns an enum live_status or a negative errno.
 */
int live_feed(struct live *live, struct trace *trace, u64 until, int wake_fd, struct err *err);

static inline void cleanup_live(struct live **live)
{
	live_close(*live);
}

#endif
