/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_SYMBOLS_SEARCH_H
#define OPKI_SYMBOLS_SEARCH_H

#include "base/util.h"

/* Each item starts with a u64, by which they are sorted. Returns how many have one up to key. */
static inline size_t count_up_to(const void *items, size_t count, size_t item_size, u64 key)
{
	size_t low = 0, high = count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (*(const u64 *)((const char *)items + middle * item_size) <= key)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

#define array_count_up_to(array, key) \
	count_up_to((array)->items, (array)->count, sizeof(*(array)->items), key)

#endif
