/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_ANALYSIS_VALUES_SKETCH_H
#define OPKI_ANALYSIS_VALUES_SKETCH_H

/*
 * The most frequent values of a stream, in a few slots: the Space-Saving method of Metwally,
 * Agrawal and El Abbadi. With k slots and n values, no error is above n / k.
 */
#include "base/util.h"

#define SKETCH_SLOTS 32

/* The value occurred at least `count` times, and at most `error` times more. */
struct sketch_slot {
	u64 value, count, error;
};

/* All zeros is an empty one. */
struct sketch {
	struct sketch_slot *slots;
	u32 used, room;
	u64 unlisted; /* no value without a slot occurred more often */
};

/* *budget is the slots that all sketches may still take. Without them, errors are larger. */
void sketch_add(struct sketch *sketch, u64 value, size_t *budget);
/* The surest first. */
void sketch_sort(struct sketch *sketch);
void sketch_free(struct sketch *sketch);

#endif
