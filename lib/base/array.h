/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_BASE_ARRAY_H
#define OPKI_BASE_ARRAY_H

/* A growing array that reports a lack of memory. All zeros is an empty one. */
#include <string.h>

#include "base/util.h"

#define ARRAY(type)                  \
	struct {                     \
		typeof(type) *items; \
		size_t count;        \
		size_t room;         \
	}

/* False if there is no memory, and the array is then unchanged. */
#define array_reserve(array, wanted)  \
	((wanted) <= (array)->room || \
	 array_grow(&(array)->items, &(array)->room, wanted, sizeof(*(array)->items)))

/* Adds a zeroed item and returns it, or NULL. Earlier items may move. */
#define array_add(array)                                                               \
	((typeof((array)->items))(array_reserve(array, (array)->count + 1) ?           \
					  memset(&(array)->items[(array)->count++], 0, \
						 sizeof(*(array)->items)) :            \
					  NULL))

/* Adds a copy of item. False if there is no memory. */
#define array_append(array, item)                    \
	(array_reserve(array, (array)->count + 1) && \
	 ((array)->items[(array)->count++] = (item), true))

#define array_sort(array, order)                                                                  \
	((array)->count ? qsort((array)->items, (array)->count, sizeof(*(array)->items), order) : \
			  (void)0)

#define array_free(array) (free((array)->items), (void)memset(array, 0, sizeof(*(array))))

/* items is the address of the pointer to them. */
bool array_grow(void *items, size_t *room, size_t wanted, size_t item_size);

#endif
