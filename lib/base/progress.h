/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_BASE_PROGRESS_H
#define OPKI_BASE_PROGRESS_H

/*
 * A line on standard error that shows how far long work has got. It appears only on a terminal,
 * and only once the work has taken a while. All zeros is one that shows nothing.
 */
#include "base/util.h"

struct progress {
	const char *label;
	u64 total;
	u64 started;
	u64 due;
	bool shown;
};

void progress_start(struct progress *progress, const char *label, u64 total);
/* Reads the clock, so call it once a block rather than once a record. */
void progress_update(struct progress *progress, u64 done);
/* Wipes the line. */
void progress_end(struct progress *progress);

#endif
