/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_ANALYSIS_HISTOGRAM_H
#define OPKI_ANALYSIS_HISTOGRAM_H

/* Eight buckets to each power of two, so that a percentile is within about 6 %. */
#include "base/util.h"

#define HISTOGRAM_STEP_BITS 3
#define HISTOGRAM_OCTAVES 42
#define HISTOGRAM_BUCKETS ((HISTOGRAM_OCTAVES - HISTOGRAM_STEP_BITS + 1) << HISTOGRAM_STEP_BITS)

struct histogram {
	u64 count, total, min, max;
	u64 buckets[HISTOGRAM_BUCKETS];
};

/* The values from low up to, but not including, high. */
struct histogram_bar {
	u64 low, high, count;
	double of_tallest;
};

size_t histogram_bucket(u64 value);
void histogram_add(struct histogram *histogram, u64 value);
void histogram_merge(struct histogram *into, const struct histogram *from);
u64 histogram_percentile(const struct histogram *histogram, double percent);
/* One bar a power of two, from the first that has values to the last. Returns how many. */
size_t histogram_bars(const struct histogram *histogram,
		      struct histogram_bar bars[HISTOGRAM_OCTAVES]);

#endif
