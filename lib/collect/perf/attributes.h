/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_COLLECT_PERF_ATTRIBUTES_H
#define OPKI_COLLECT_PERF_ATTRIBUTES_H

/* What perf_event_open() is asked for, to sample an event. */
#include "collect/source.h"

/* On a CPU that has IBS, Linux also samples a precise event with it. */
static inline bool perf_samples_by_ibs(const struct event *event, bool has_ibs)
{
	return event_is_ibs(event) || (has_ibs && event->kind == EVENT_COUNTER && event->precise);
}

void perf_sampling_attr(struct perf_event_attr *attr, const struct event *event, unsigned int code,
			const struct source_setup *setup, bool has_ibs);
/* The event through which the gate has the stack of a wait copied. */
void perf_wait_attr(struct perf_event_attr *attr, const struct source_setup *setup);
/* Adds what -g needs. */
void perf_choose_stack(struct perf_event_attr *attr, const struct source_setup *setup);

#endif
