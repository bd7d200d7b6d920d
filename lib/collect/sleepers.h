/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_COLLECT_SLEEPERS_H
#define OPKI_COLLECT_SLEEPERS_H

/* The user stacks of threads that are asleep, read without stopping or signalling them. */
#include "base/map.h"
#include "collect/source.h"

/*
 * Gives the sink a REC_RAW_SAMPLE for the wait of each chosen thread that sleeps, and counts them.
 * left_at is as gate_list_threads() fills it.
 */
int sleepers_copy_stacks(const struct source_setup *setup, const struct map *left_at, u64 *count,
			 struct err *err);

#endif
