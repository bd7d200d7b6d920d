/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_RENDER_HTML_SERIES_H
#define OPKI_RENDER_HTML_SERIES_H

/*
 * Things that happened at a time, in bounded memory. Each is kept exactly while there is room.
 * After that the longest still are, and the others are added up in ever wider buckets of time, so
 * the totals stay exact and only their times blur.
 */
#include "base/array.h"
#include "base/map.h"

struct cell {
	u64 start, end; /* equal for an instant; in a merged cell, the bucket's */
	u64 what; /* a stack, or a bar of a histogram */
	u64 value; /* of an interval, its length */
	u64 count;
	u32 task;
	u32 kind;
	bool merged;
	/* These are lost when the cell is merged. */
	u8 cause;
	u32 other_task; /* a waker or a rival */
	u64 other_what;
};

/* Set the limit, and leave the rest zero. */
struct series {
	size_t limit; /* of cells; it grows if they do not fit even in one bucket */
	ARRAY(struct cell) cells;
	u32 shift; /* a bucket is 2 to this power of nanoseconds; 0 until cells are merged */
	u64 least_exact_ns;
	u64 first, last; /* times */
	struct map index;
};

void series_add(struct series *series, const struct cell *cell);
/* Merges again, after the caller has changed what some cells are of. */
void series_refit(struct series *series, size_t limit);
void series_free(struct series *series);

#endif
