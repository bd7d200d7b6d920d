/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_COLLECT_COUNT_COUNT_H
#define OPKI_COLLECT_COUNT_COUNT_H

/* Counting events without sampling them, for ocount. */
#include "base/map.h"
#include "base/units.h"
#include "events/event.h"

enum count_split {
	SPLIT_NONE,
	SPLIT_THREADS,
	SPLIT_CPUS
};

/* With no tasks, whole CPUs are counted. */
struct count_target {
	id_list pids; /* every thread, and what they start from now on */
	id_list tids; /* these threads alone */
	id_list cpus; /* none: all */
	bool on_exec; /* pids is one process that is about to call exec */
	enum count_split split;
	bool together; /* the hardware events count at the same moments, or not at all */
	bool optional; /* leave out the events that the kernel lacks */
};

/* An event on one kind of core. */
struct count_column {
	struct event event;
	unsigned int code;
	bool narrowed; /* this user may not count in the kernel, so event.kernel was cleared */
	bool left_out;
	bool opened;
	id_list cpus; /* those of its PMU; none: all */
};

struct count_tally {
	u64 count;
	u64 wanted_ns; /* for how long there was something to count */
	u64 counted_ns; /* for how much of that the event had a counter */
	bool present;
};

/* A table with a tally for each column. Row 0 is the total; the others are threads or CPUs. */
struct counts {
	size_t width;
	ARRAY(s32) ids;
	ARRAY(struct count_tally) tallies;
	struct map rows;
};

static inline struct count_tally *counts_row(const struct counts *counts, size_t row)
{
	return &counts->tallies.items[row * counts->width];
}

/* Adds to the row of an id, or to the total for -1. Returns 0 or -ENOMEM. */
int counts_add(struct counts *counts, s32 id, size_t column, const struct count_tally *tally);
/* Makes difference, which starts empty, what has been counted since an earlier reading. */
int counts_since(const struct counts *now, const struct counts *earlier, struct counts *difference);
void counts_free(struct counts *counts);

struct counting_slot;

/* All zeros is closed. */
struct counting {
	const struct count_target *target;
	ARRAY(struct count_column) columns;
	ARRAY(struct counting_slot) slots;
	struct counts exited; /* the threads of a command that have ended, when split by thread */
	u64 lost_exits;
	/* These have 8 bits and start again at each read, so read them every few seconds. */
	bool has_slots_shares;
	int wake_fd; /* readable when counting_drain() is due; or 0 */
};

/* Counting starts at once, or with the exec. target must last. Close it after a failure too. */
int counting_open(struct counting *counting, const struct count_target *target,
		  const event_set *events, struct err *err);
void counting_close(struct counting *counting);
int counting_drain(struct counting *counting, struct err *err);
/* Everything so far. counts starts empty. */
int counting_read(struct counting *counting, struct counts *counts, struct err *err);

#endif
