/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_KI_TOURNAMENT_H
#define OPKI_KI_TOURNAMENT_H

/*
 * Which of many streams has the earliest record; of equal ones, the first. An update costs one
 * comparison a level and no branch, as the order of CPUs' records cannot be predicted.
 */
#include <errno.h>

#include "recording/ki/batch.h"

struct tournament_entry {
	u64 time; /* KI_FOREVER: the stream has ended */
	size_t stream;
};

struct tournament {
	size_t leaves;
	struct tournament_entry *nodes; /* node n has the children 2n and 2n + 1 */
};

/* Every stream starts as ended. Returns 0 or -ENOMEM; free the nodes. */
static inline int tournament_init(struct tournament *tree, size_t streams)
{
	for (tree->leaves = 1; tree->leaves < streams;)
		tree->leaves *= 2;
	tree->nodes = calloc(2 * tree->leaves, sizeof(*tree->nodes));
	if (!tree->nodes)
		return -ENOMEM;
	for (size_t i = 0; i < 2 * tree->leaves; i++)
		tree->nodes[i].time = KI_FOREVER;
	return 0;
}

static inline struct tournament_entry tournament_winner(const struct tournament *tree)
{
	return tree->nodes[1];
}

/* Returns the new winner. */
static inline struct tournament_entry tournament_update(struct tournament tree, size_t stream,
							u64 time)
{
	for (size_t node = tree.leaves + stream;; node /= 2) {
		tree.nodes[node] = (struct tournament_entry){ time, stream };
		if (node == 1)
			return (struct tournament_entry){ time, stream };

		struct tournament_entry rival = tree.nodes[node ^ 1];
		/* A rival on the left wins a tie. No time is 0. */
		size_t loses = -(size_t)(rival.time - (node & 1) < time);

		stream ^= (stream ^ rival.stream) & loses;
		time = min(time, rival.time);
	}
}

#endif
