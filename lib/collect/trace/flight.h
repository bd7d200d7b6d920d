/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_COLLECT_TRACE_FLIGHT_H
#define OPKI_COLLECT_TRACE_FLIGHT_H

/* A flight recorder: the latest chunks, kept in memory until they are asked for. */
#include "collect/trace/writer.h"

struct flight;

/* Keeps size bytes of full chunks, at least one, and each CPU's partial one. NULL: no memory. */
struct flight *flight_new(u64 size, u32 cpu_count);
void flight_free(struct flight *flight);

int flight_put(struct flight *flight, u32 cpu, const struct ki_chunk *chunk, struct err *err);

/* The time since which every CPU's records are all there; 0 while nothing has been dropped. */
u64 flight_kept_since(const struct flight *flight);

/*
 * Writes the records since then in place of any earlier dump, as a trace of its own: numbered
 * from the start, and led by a startup record like the one given.
 */
int flight_dump(struct flight *flight, struct ki_writer *writer, const struct ki_startup *startup,
		struct err *err);

#endif
