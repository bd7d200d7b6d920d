/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_COLLECT_ARGUMENT_WATCH_H
#define OPKI_COLLECT_ARGUMENT_WATCH_H

/*
 * For --arguments: reads a process's arguments from /proc after each exec, and looks now and then
 * whether it has written a title over them.
 */
#include "base/map.h"
#include "collect/source.h"

/* All zeros knows of no process. */
struct argument_watch {
	struct map processes; /* struct watched_process, by pid */
	id_list due; /* processes to read at the next update */
	u64 next_round;
};

/* Learns of processes from the task events. Returns 0 or -ENOMEM. */
int argument_watch_see(struct argument_watch *watch, const struct rec_header *record);
/* After each drain: gives the sink a REC_ARGUMENTS for whatever is new. */
int argument_watch_update(struct argument_watch *watch, struct sink *sink, struct err *err);
void argument_watch_free(struct argument_watch *watch);

#endif
