// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/map.h"

#include <errno.h>
#include <stdint.h>

#define MOST_REMEMBERED 200000

static int grow(struct map *map)
{
	struct map larger = { .room = map->room ? map->room * 2 : 4, .count = map->count };

	larger.slots = calloc(larger.room, sizeof(*larger.slots));
	if (!larger.slots)
		return -ENOMEM;
	map_for_each(map, slot)
		*map_probe(&larger, slot->key) = *slot;
	free(map->slots);
	*map = larger;
	return 0;
}

/* The slot for key, which the caller must leave with a value. */
static struct map_slot *claim(struct map *map, u64 key)
{
	struct map_slot *slot = map->room ? map_probe(map, key) : NULL;

	if (slot && slot->value)
		return slot;
	if (!slot || (map->count + 1) * 4 > map->room * 3) {
		if (grow(map))
			return NULL;
		slot = map_probe(map, key);
	}
	slot->key = key;
	map->count++;
	return slot;
}

int map_set(struct map *map, u64 key, u64 value)
{
	struct map_slot *slot;

	if (!value) {
		map_remove(map, key);
		return 0;
	}
	slot = claim(map, key);
	if (!slot)
		return -ENOMEM;
	slot->value = value;
	return 0;
}

int map_set_pointer(struct map *map, u64 key, void *pointer)
{
	return map_set(map, key, (uintptr_t)pointer);
}

int map_add(struct map *map, u64 key, u64 amount)
{
	struct map_slot *slot;

	if (!amount)
		return 0;
	slot = claim(map, key);
	if (!slot)
		return -ENOMEM;
	if (slot->value + amount)
		slot->value += amount;
	else
		map_remove(map, key);
	return 0;
}

void map_remember(struct map *map, u64 key, u64 value)
{
	if (map->count >= MOST_REMEMBERED)
		map_free(map);
	map_set(map, key, value);
}

void map_remove(struct map *map, u64 key)
{
	size_t mask = map->room - 1, hole;

	if (!map_get(map, key))
		return;
	/* Pull later entries of the run back, so that no probe stops short at the hole. */
	hole = map_probe(map, key) - map->slots;
	for (size_t i = (hole + 1) & mask; map->slots[i].value; i = (i + 1) & mask) {
		size_t home = hash_mix(0, map->slots[i].key);

		if (((i - home) & mask) >= ((i - hole) & mask)) {
			map->slots[hole] = map->slots[i];
			hole = i;
		}
	}
	map->slots[hole] = (struct map_slot){ 0 };
	map->count--;
}

void map_free(struct map *map)
{
	free(map->slots);
	*map = (struct map){ 0 };
}
