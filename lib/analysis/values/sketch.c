// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/values/sketch.h"

#include <glib.h>

static u64 at_most(const struct sketch_slot *slot)
{
	return slot->count + slot->error;
}

static bool grow(struct sketch *sketch, size_t *budget)
{
	u32 more = sketch->room ?: 1;

	if (sketch->room == SKETCH_SLOTS || (sketch->room && more > *budget))
		return false;
	*budget -= min(*budget, (size_t)more);
	sketch->room += more;
	sketch->slots = g_renew(struct sketch_slot, sketch->slots, sketch->room);
	return true;
}

void sketch_add(struct sketch *sketch, u64 value, size_t *budget)
{
	u32 least = 0;

	for (u32 i = 0; i < sketch->used; i++) {
		if (sketch->slots[i].value == value) {
			sketch->slots[i].count++;
			return;
		}
		if (at_most(&sketch->slots[i]) < at_most(&sketch->slots[least]))
			least = i;
	}
	if (sketch->used < sketch->room || grow(sketch, budget))
		least = sketch->used++;
	else
		sketch->unlisted = at_most(&sketch->slots[least]);
	sketch->slots[least] = (struct sketch_slot){ value, 1, sketch->unlisted };
}

static int surest_first(const void *left, const void *right)
{
	const struct sketch_slot *a = left, *b = right;

	return compare(b->count, a->count) ?: compare(a->value, b->value);
}

void sketch_sort(struct sketch *sketch)
{
	if (sketch->used)
		qsort(sketch->slots, sketch->used, sizeof(*sketch->slots), surest_first);
}

void sketch_free(struct sketch *sketch)
{
	g_free(sketch->slots);
	*sketch = (struct sketch){};
}
