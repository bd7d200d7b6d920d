/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_DRIVER_MSR_H
#define OPKI_DRIVER_MSR_H

/* The seven counters of struct ki_msr. Four are events; the rest run freely and are only read. */
#include "counters.h"

/* Before a mode is entered: sets msr_events, and msr_present to those that this CPU may have. */
void msr_prepare(struct counters *counters);
/* On each CPU, whenever it comes online. */
void msr_note_start(struct counters *counters);
/* This CPU's, with zero for each that is absent. counters may be NULL. */
void msr_read(struct counters *counters, struct ki_msr *values);

#endif
