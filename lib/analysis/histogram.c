// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/histogram.h"

#include <math.h>

#define STEPS (1U << HISTOGRAM_STEP_BITS)

static unsigned int octave_of(u64 value)
{
	return 63 - __builtin_clzll(value | 1);
}

size_t histogram_bucket(u64 value)
{
	unsigned int shift = octave_of(value | STEPS) - HISTOGRAM_STEP_BITS;

	return min(shift * STEPS + (value >> shift), HISTOGRAM_BUCKETS - 1ULL);
}

static u64 bucket_start(size_t bucket)
{
	return bucket < STEPS ? bucket : (u64)(STEPS + bucket % STEPS) << (bucket / STEPS - 1);
}

void histogram_add(struct histogram *histogram, u64 value)
{
	histogram->min = histogram->count ? min(histogram->min, value) : value;
	histogram->max = max(histogram->max, value);
	histogram->count++;
	histogram->total += value;
	histogram->buckets[histogram_bucket(value)]++;
}

void histogram_merge(struct histogram *into, const struct histogram *from)
{
	if (!from->count)
		return;
	into->min = into->count ? min(into->min, from->min) : from->min;
	into->max = max(into->max, from->max);
	into->count += from->count;
	into->total += from->total;
	for (size_t i = 0; i < HISTOGRAM_BUCKETS; i++)
		into->buckets[i] += from->buckets[i];
}

u64 histogram_percentile(const struct histogram *histogram, double percent)
{
	u64 rank = (u64)ceil(histogram->count * percent / 100), seen = 0;

	for (size_t i = 0; rank < histogram->count && i < HISTOGRAM_BUCKETS; i++) {
		u64 middle = (bucket_start(i) + bucket_start(i + 1)) / 2;

		seen += histogram->buckets[i];
		if (seen >= rank)
			return min(max(middle, histogram->min), histogram->max);
	}
	return histogram->max;
}

size_t histogram_bars(const struct histogram *histogram,
		      struct histogram_bar bars[HISTOGRAM_OCTAVES])
{
	size_t count = 0, used = 0;
	u64 tallest = 0;

	for (size_t i = 0; i < HISTOGRAM_BUCKETS; i++) {
		u64 low = bucket_start(i), high = 2ULL << octave_of(low);

		if (!count && !histogram->buckets[i])
			continue;
		if (!count || bars[count - 1].high != high)
			bars[count++] = (struct histogram_bar){ low ? high / 2 : 0, high };
		bars[count - 1].count += histogram->buckets[i];
		tallest = max(tallest, bars[count - 1].count);
		if (histogram->buckets[i])
			used = count;
	}
	for (size_t i = 0; i < used; i++)
		bars[i].of_tallest = (double)bars[i].count / tallest;
	return used;
}
