// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/array.h"

bool array_grow(void *items, size_t *room, size_t wanted, size_t item_size)
{
	size_t larger = max(wanted, *room + *room / 2 + 2);
	void *moved = reallocarray(*(void **)items, larger, item_size);

	if (!moved)
		return false;
	*(void **)items = moved;
	*room = larger;
	return true;
}
