/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_DRIVER_LEASE_H
#define OPKI_DRIVER_LEASE_H

/*
 * Events borrowed from perf, pinned, with our overflow handler: every event in lease mode, and in
 * direct mode those that need no counter. The first two are called with the counters' lock held.
 */
#include "counters.h"

/* After a failure the caller detaches. */
int lease_attach(struct counters *counters, unsigned int cpu, struct opki_set_mode *request);
void lease_detach(struct counters *counters, unsigned int cpu);

/* On the counter's CPU, with interrupts off. False if it has no lease that is counting. */
bool lease_read(struct counter *counter, u64 *count);

#endif
