/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_KI_QUEUES_H
#define OPKI_KI_QUEUES_H

/* Puts the records of a trace that is still being made in time order, with its gaps. */
#include "base/array.h"
#include "recording/ki/tournament.h"

/* One CPU's records and gaps that have left its ring, and wait for their turn. */
struct ki_queue {
	ARRAY(u8) bytes;
	size_t taken;
	u64 next_seqno;
	u64 last_time;
};

/* All zeros is empty. */
struct ki_queues {
	struct tournament tree;
	u64 time; /* of the latest record that was delivered */
	u32 cpu_count;
	struct ki_queue cpus[KI_MAX_CPUS];
};

/* Adds the next record of its CPU. A jump in its number is a gap. Returns 0 or -ENOMEM. */
int ki_queues_add(struct ki_queues *queues, const struct ki_header *record);
/* Call it between adding and reading. Returns 0 or -ENOMEM. */
int ki_queues_settle(struct ki_queues *queues);
/* Replaces the batch with the next records up to a time that every CPU has reached. */
size_t ki_queues_read(struct ki_queues *queues, u64 limit, struct ki_batch *batch);
void ki_queues_free(struct ki_queues *queues);

#endif
