/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_BASE_MAP_H
#define OPKI_BASE_MAP_H

/* A hash table with 64-bit keys, for hot paths and for code that may not use GLib. */
#include "base/util.h"

/* A slot whose value is 0 (or NULL) is free, so values are never zero. Any key will do. */
struct map_slot {
	u64 key;
	union {
		u64 value;
		void *pointer;
	};
};

/* All zeros is an empty map. */
struct map {
	struct map_slot *slots;
	size_t room; /* a power of two */
	size_t count;
};

/*
 * Folds one more word into a hash, which may itself be a plain id or pointer. Each side has its
 * own multiplier, so that a small change in one does not cancel a small change in the other.
 */
static inline u64 hash_mix(u64 hash, u64 word)
{
	hash = hash * 0xbf58476d1ce4e5b9ULL + word * 0x9e3779b97f4a7c15ULL;
	return hash ^ hash >> 32;
}

/* The slot that holds key, or the free one where it belongs. The map must have slots. */
static inline struct map_slot *map_probe(const struct map *map, u64 key)
{
	for (size_t i = hash_mix(0, key);; i++) {
		struct map_slot *slot = &map->slots[i & (map->room - 1)];

		if (slot->key == key || !slot->value)
			return slot;
	}
}

static inline u64 map_get(const struct map *map, u64 key)
{
	return map->count ? map_probe(map, key)->value : 0;
}

static inline void *map_get_pointer(const struct map *map, u64 key)
{
	return map->count ? map_probe(map, key)->pointer : NULL;
}

/* These three return 0 or -ENOMEM. map_add() adds to the value, which starts at 0. */
int map_set(struct map *map, u64 key, u64 value);
int map_set_pointer(struct map *map, u64 key, void *pointer);
int map_add(struct map *map, u64 key, u64 amount);
/* For a map that only saves work: starts afresh once it is large, and may fail to set. */
void map_remember(struct map *map, u64 key, u64 value);
void map_remove(struct map *map, u64 key);
void map_free(struct map *map);

static inline struct map_slot *map_next(const struct map *map, const struct map_slot *after)
{
	for (size_t i = after ? after - map->slots + 1 : 0; i < map->room; i++)
		if (map->slots[i].value)
			return &map->slots[i];
	return NULL;
}

/* In no useful order. The map must not change meanwhile. */
/* NOLINTBEGIN(bugprone-macro-parentheses): slot is being declared */
#define map_for_each(map, slot) \
	for (struct map_slot *slot = map_next(map, NULL); (slot); (slot) = map_next(map, slot))
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
