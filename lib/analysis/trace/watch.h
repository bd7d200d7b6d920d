/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_ANALYSIS_TRACE_WATCH_H
#define OPKI_ANALYSIS_TRACE_WATCH_H

/*
 * Finds the slow requests and the stalls of a trace while it is being made, by the rules of
 * requests.h and stalls.h. It runs for any length of time in level memory.
 */
#include "recording/incident.h"
#include "recording/ki/batch.h"

struct watch_setup {
	u64 limit_ns[TRIGGER_KINDS]; /* only longer events are told; 0: none of that kind */
	u64 types, features; /* as in a struct trace_setup */
	/* If set, it says which threads a filtered trace follows, as task events would. */
	bool (*follows)(void *context, s32 tid);
	void (*each)(void *context, const struct trigger_event *event);
	void *context;
};

struct watch;

struct watch *watch_new(const struct watch_setup *setup);
void watch_free(struct watch *watch);

void watch_feed(struct watch *watch, const struct ki_batch *batch);
/* Every record up to that time has been fed. Call it about twice a second. */
void watch_advance(struct watch *watch, u64 time);
/* The trace has ended, so no answer can go on. */
void watch_finish(struct watch *watch);

#endif
