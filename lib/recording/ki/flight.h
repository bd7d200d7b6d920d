/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_KI_FLIGHT_H
#define OPKI_KI_FLIGHT_H

/* A flight recorder: the latest records, kept in memory as compact frames until they are asked for.
 */
#include "recording/ki/store.h"

struct flight;

/* Keeps about size bytes. NULL if there is no memory. */
struct flight *flight_new(u64 size);
void flight_free(struct flight *flight);
/* Adds the next record of its CPU, with the tracer's number. Returns 0 or -ENOMEM. */
int flight_add(struct flight *flight, const struct ki_header *record);
/* The time since which every CPU's records are all there; 0 while nothing has been dropped. */
u64 flight_kept_since(const struct flight *flight);

/*
 * What a flight recorder held at one moment. It is written in steps, between which the recorder can
 * take more records, as a trace of its own that a startup record leads.
 */
struct flight_dump;

/*
 * Takes the records from `since` on, or from later if the recorder has no more, or if the files
 * would take more than max_bytes. NULL if there is no memory.
 */
struct flight_dump *flight_dump_begin(struct flight *flight, struct ki_store *store, u64 since,
				      u64 max_bytes);
/* As flight_kept_since(). */
u64 flight_dump_since(const struct flight_dump *dump);
/* Adds a few megabytes to the store. False once all is there, and readable. */
bool flight_dump_step(struct flight_dump *dump);
void flight_dump_free(struct flight_dump *dump);

#endif
