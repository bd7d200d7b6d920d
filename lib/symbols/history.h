/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_SYMBOLS_HISTORY_H
#define OPKI_SYMBOLS_HISTORY_H

/*
 * What each process had mapped, and what each thread was called, at any time. Events may be added
 * in any order, and between lookups.
 */
#include "symbols/symbols.h"

struct mapping {
	u64 time;
	u64 start;
	u64 end;
	u64 offset;
	const struct image *image;
	bool is_moved; /* the image's code was copied to anonymous memory at the same address */
};

struct history *history_new(void);
void history_free(struct history *history);

void history_map(struct history *history, u32 pid, const struct mapping *mapping);
void history_fork(struct history *history, u32 pid, u64 time, u32 parent);
void history_exec(struct history *history, u32 pid, u64 time);
void history_exit(struct history *history, u32 pid, u64 time);
/* Events of unknown processes were dropped in this span. */
void history_lose(struct history *history, u64 since, u64 until);
/* The name must outlive the history. */
void history_rename(struct history *history, u32 tid, u64 time, const char *name);
void history_new_thread(struct history *history, u32 tid, u64 time, u32 parent_tid);

/* The mapping at an address; or NULL and a reason, if none is certain. It lasts until the next
 * event is added. */
const struct mapping *history_find(struct history *history, u32 pid, u64 time, u64 address,
				   enum unresolved *reason);
/* The first time after `time` at which history_find() may answer otherwise, or TIME_LATEST. */
u64 history_next_change(struct history *history, u32 pid, u64 time);
/* The first file that was mapped after the latest exec, or NULL. */
const struct image *history_program(struct history *history, u32 pid, u64 time);
/* The program's own mapping that overlaps a range, whatever has been mapped over it since. */
const struct mapping *history_program_mapping(struct history *history, u32 pid, u64 time, u64 start,
					      u64 end);
/* If the process came from a fork and has not called exec, moves to its parent at that fork. */
bool history_parent(struct history *history, u32 *pid, u64 *time);
/* Visits the image of every mapping that the process had made or inherited by then. */
void history_for_each_image(struct history *history, u32 pid, u64 time,
			    void (*visit)(const struct image *image, void *context), void *context);
const char *history_name(struct history *history, u32 tid, u64 time);

/* Drops the processes that ended before then, unless a child still shares their mappings. */
void history_forget(struct history *history, u64 before);
bool history_knows(const struct history *history, u32 pid);

#endif
