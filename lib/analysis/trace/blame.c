// SPDX-License-Identifier: GPL-2.0-or-later
/* Sums the ends of the chains of wakers. blame_rank.c makes causes of them. */
#include "analysis/trace/blame.h"

#include <stdint.h>

#include "base/must.h"

/* In a lock convoy, each waiter is one hop. */
#define MAX_HOPS 128

static struct blame_part *part_like(struct blame *blame, const struct blame_part *like)
{
	u64 key =
		hash_mix(hash_mix(like->task->id, (uintptr_t)like->stack), (uintptr_t)like->other);
	struct blame_part *part;
	size_t place;

	key = hash_mix(key, (u64)like->dev << 32 | like->state << 24 | like->cause << 16 |
				    like->relation << 8 | like->held << 1 | like->is_sample);
	place = map_get(&blame->places, key);
	if (place)
		return &blame->parts.items[place - 1];
	part = array_push(&blame->parts);
	*part = *like;
	part->amount = part->count = 0;
	part->episode = ~0ULL;
	must(map_set(&blame->places, key, blame->parts.count));
	return part;
}

static void add_end(struct blame *blame, const struct trace_history *history,
		    struct history_piece *piece, enum blame_relation relation, double weight)
{
	struct blame_part like = {
		.task = piece->task,
		.other = piece->waker ?: piece->rival,
		.stack = piece->stack,
		.dev = piece->dev,
		.state = piece->state,
		.cause = piece->cause,
		.relation =
			relation == BLAME_LOOP && piece->state != TRACE_RUN ? BLAME_OWN : relation,
		.held = piece->held,
	};
	struct blame_part *part = part_like(blame, &like);

	part->amount += weight * (double)(piece->end - piece->start);
	part->count += part->episode != blame->episode;
	part->episode = blame->episode;
	blame->forgot |= piece->forgotten;
	like.is_sample = true;
	while (piece->state == TRACE_RUN && history_next_sample(history, piece, &like.stack)) {
		part = part_like(blame, &like);
		part->amount += weight;
		part->count++;
		blame->steps++;
	}
}

static void add_piece(struct blame *blame, const struct trace_history *history,
		      struct history_piece *piece, enum blame_relation relation, double weight,
		      unsigned int hops)
{
	struct history_walk walk;
	struct history_piece next;

	blame->steps++;
	if (!piece->waker || !piece->waker->followed || hops == MAX_HOPS) {
		add_end(blame, history, piece, relation, weight);
		return;
	}
	walk = history_of_waker(history, piece);
	while (history_next(&walk, &next))
		add_piece(blame, history, &next, BLAME_WAKER, weight, hops + 1);
}

void blame_add_piece(struct blame *blame, const struct trace_history *history,
		     struct history_piece *piece, enum blame_relation relation, double weight)
{
	add_piece(blame, history, piece, relation, weight, 0);
}

void blame_add_walk(struct blame *blame, struct history_walk walk, enum blame_relation relation,
		    double weight)
{
	struct history_piece piece;

	while (history_next(&walk, &piece))
		add_piece(blame, walk.history, &piece, relation, weight, 0);
}

void blame_merge(struct blame *into, const struct blame *from, double scale, double share)
{
	for (size_t i = 0; i < from->parts.count; i++) {
		struct blame_part *part = part_like(into, &from->parts.items[i]);

		part->amount += scale * from->parts.items[i].amount;
		part->count += share * from->parts.items[i].count;
	}
	into->forgot |= from->forgot;
}

void blame_free(struct blame *blame)
{
	array_free(&blame->parts);
	map_free(&blame->places);
}
