/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_ANALYSIS_TRACE_LOCKS_H
#define OPKI_ANALYSIS_TRACE_LOCKS_H

/* Locks as a programmer knows them: by name, and one for all the futexes that make it up. */
#include "analysis/trace/holders.h"

struct lock {
	const char *kind; /* that of its finding: lock, gil, file_lock or semaphore */
	char *name; /* "table_lock", "the lock taken in f < g", "Python's GIL" */
	char *symbol; /* or NULL */
	const struct trace_futex *futex; /* the part with the longest wait */
	ARRAY(const struct trace_futex *) parts;
	struct trace_tally waits;
	bool is_finding;
	const struct trace_task *holder; /* the one that kept others waiting longest, or NULL */
	double holder_share;
	blamed_array causes; /* what the holders did; their times add up to that of the waits */
};

typedef ARRAY(struct lock) lock_array;

/* The longest waited for first. Without holders there are no causes, and a holder is a waker. */
lock_array locks_gather(const struct trace_report *report, const struct holders *holders);
void locks_free(lock_array *locks);
/* Replaces the report's findings about locks. */
void locks_make_findings(const lock_array *locks, struct trace_report *report);

/* The variable in which the futex of a tally lies, as in symbols_variable(); or NULL. Free it. */
char *futex_symbol(const struct trace_report *report, const struct trace_tally *waits);

#endif
