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

/* NULL, with a reason, unless it is certain. The result lasts until the next event is added. */
const struct mapping *history_find(struct history *history, u32 pid, u64 time, u64 address,
				   enum unresolved *reason);
/* The first time after `time` at which history_find() may answer otherwise, or TIME_LATEST. */
u64 history_next_change(struct history *history, u32 pid, u64 time);
/* The first file that was mapped after the latest exec, or NULL. */
const struct image *history_program(struct history *history, u32 pid, u64 time);
const char *history_name(struct history *history, u32 tid, u64 time);

/* Drops the processes that ended before then, unless a child still shares their mappings. */
void history_forget(struct history *history, u64 before);

#endif
