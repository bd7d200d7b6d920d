// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/profile/stack_store.h"

#include <stdint.h>

#include "base/must.h"

#define MAX_DEPTH 0x7fffU
#define MAX_ID_BYTES 5
#define BLOCK_BYTES (1 << 20)

/* Writes each location's id, seven bits a byte, where the next stack would go. Returns the end. */
static u8 *pack(const struct call_stack *calls, u32 depth, u8 *at)
{
	for (u32 i = 0; i < depth; i++) {
		u32 id = calls->frames[i]->id;

		for (; id >= 0x80; id >>= 7)
			*at++ = id | 0x80;
		*at++ = id;
	}
	return at;
}

static u64 hash_stack(const struct profile_stack *stack, u32 depth)
{
	u64 hash = hash_mix((u64)stack->event << 32 | stack->cpu, (uintptr_t)stack->task);

	for (u32 i = 0; i < depth; i += 2) {
		u64 next = i + 1 < depth ? stack->calls.frames[i + 1]->id : 0;

		hash = hash_mix(hash, next << 32 | stack->calls.frames[i]->id);
	}
	return hash;
}

/* The stored one may be shorter, but the comparison then stays within its block. */
static bool same_stack(const struct stored_stack *a, const struct stored_stack *b, size_t size)
{
	return a->task == b->task && a->event == b->event && a->cpu == b->cpu &&
	       a->depth == b->depth && a->truncated == b->truncated &&
	       !memcmp(a->frames, b->frames, size);
}

static void remember_locations(struct stack_store *store, const struct call_stack *calls)
{
	must(!array_reserve(&store->unpacked, calls->depth));
	for (u32 i = 0; i < calls->depth; i++) {
		const struct location *location = calls->frames[i];

		must(!array_reserve(&store->locations, location->id + 1UL));
		store->locations.items[location->id] = location;
	}
}

u32 stack_store_add(struct stack_store *store, const struct profile_stack *stack)
{
	u32 depth = min(stack->calls.depth, MAX_DEPTH);
	struct stored_stack stored = {
		.task = stack->task,
		.cpu = stack->cpu,
		.event = stack->event,
		.depth = depth,
		.truncated = stack->calls.truncated || depth < stack->calls.depth,
	};
	struct stored_stack *kept;
	u64 key, number;
	size_t size;
	u8 *frames;

	if (!store->blocks.count ||
	    store->block_used + (size_t)depth * MAX_ID_BYTES > BLOCK_BYTES) {
		*array_push(&store->blocks) = g_malloc0(BLOCK_BYTES);
		store->block_used = 0;
	}
	stored.frames = frames = store->blocks.items[store->blocks.count - 1] + store->block_used;
	size = pack(&stack->calls, depth, frames) - frames;
	for (key = hash_stack(stack, depth); (number = map_get(&store->index, key)); key++)
		if (same_stack(&store->items[number - 1], &stored, size))
			break;
	if (!number) {
		*array_push(store) = stored;
		number = store->count;
		store->block_used += size;
		must(map_set(&store->index, key, number));
		remember_locations(store, &stack->calls);
	}
	kept = &store->items[number - 1];
	kept->samples += stack->samples;
	kept->weight += stack->weight;
	kept->variance += stack->variance;
	return number - 1;
}

struct profile_stack stack_store_get(const struct stack_store *store, size_t index)
{
	const struct stored_stack *stored = &store->items[index];
	const u8 *at = stored->frames;

	for (u32 i = 0; i < stored->depth; i++) {
		u32 id = 0, shift = 0;

		for (; *at & 0x80; shift += 7)
			id |= (*at++ & 0x7fU) << shift;
		id |= (u32)*at++ << shift;
		store->unpacked.items[i] = store->locations.items[id];
	}
	return (struct profile_stack){
		.event = stored->event,
		.cpu = stored->cpu,
		.task = stored->task,
		.samples = stored->samples,
		.weight = stored->weight,
		.variance = stored->variance,
		.calls = { store->unpacked.items, stored->depth, stored->truncated },
	};
}

void stack_store_free(struct stack_store *store)
{
	for (size_t i = 0; i < store->blocks.count; i++)
		g_free(store->blocks.items[i]);
	array_free(&store->blocks);
	array_free(&store->locations);
	array_free(&store->unpacked);
	map_free(&store->index);
	array_free(store);
}
