/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_COLLECT_PROBES_CALLS_H
#define OPKI_COLLECT_PROBES_CALLS_H

/*
 * Pairs the entries and returns of probed functions, and gives the sink a REC_PROBE_CALL for each.
 * It keeps the calls of one drain, for the stacks that the same drain brings.
 */
#include "base/map.h"
#include "collect/source.h"

enum hit_kind {
	HIT_ENTRY,
	HIT_RETURN,
	HIT_MARKER,
};

struct probe_hit {
	enum hit_kind kind;
	u32 probe;
	s32 pid, tid;
	u64 time;
	u64 sp;
	u64 top; /* the word at sp: on entry, the return address */
};

/* The owner sets the sink, and the rest starts as zeros. */
struct probe_calls {
	struct sink *sink;
	struct map threads;
};

/* Hits come in time order. */
int probe_calls_see(struct probe_calls *all, const struct probe_hit *hit, struct err *err);
/* Before a drain: forgets the calls that have returned. */
void probe_calls_forget(struct probe_calls *all);
/* Gives up the open calls of every thread, or of those that ended before the previous such call. */
int probe_calls_abandon(struct probe_calls *all, bool of_all, struct err *err);
void probe_calls_free(struct probe_calls *all);

/* The start of the call at whose entry a stack was taken, or 0 if it is not known. */
u64 probe_calls_find(const struct probe_calls *all, const struct probe_hit *entry);
/* A return probe replaces the return address. This puts the true ones back in a raw sample. */
void probe_calls_repair(const struct probe_calls *all, struct rec_sample *sample);

#endif
