/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_DRIVER_DIRECT_H
#define OPKI_DRIVER_DIRECT_H

/*
 * Direct mode: the CPU model drives the counters, and our NMI handler takes the samples. One
 * session at a time can own them. It makes the first three calls with its counters' lock held.
 */
#include "counters.h"

/* Reserves every counter and control, or none. */
int direct_claim(struct counters *counters, struct opki_set_mode *request);
int direct_attach(unsigned int cpu, struct opki_set_mode *request);
/* Every CPU must be detached by now. */
void direct_release(void);

/* These act on this CPU, with interrupts off, and do nothing unless counters is the owner. */
void direct_detach(void *counters);
bool direct_read(const struct counters *counters, u32 index, u64 *count);

/* The PMU of the CPU that this runs on. */
enum pmu_status direct_identify(struct pmu_info *info);

#endif
