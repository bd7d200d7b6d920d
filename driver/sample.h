/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_DRIVER_SAMPLE_H
#define OPKI_DRIVER_SAMPLE_H

/* The records of the sample rings. Each is written on its own CPU, which an NMI may interrupt. */
#include "counters.h"

struct perf_sample_data;

/* Whether the session has rings that can hold samples of this shape. */
bool sample_config_is_valid(const struct opki_counting *config, const struct session *session);
/* False for a CPU that was plugged in after the rings were made. */
bool sample_has_ring(const struct counters *counters, unsigned int cpu);

/* Applies the filters first. data is needed only for IBS. */
void sample_take(struct counter *counter, u64 period, struct pt_regs *regs,
		 const struct perf_sample_data *data);

void sample_note_offline(void *counters);
void sample_note_online(void *counters);

#endif
