/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_COLLECT_DRIVER_DRIVER_H
#define OPKI_COLLECT_DRIVER_DRIVER_H

/* The back end on opki.ko. */
#include <opki/python.h>

#include "collect/source.h"
#include "collect/trace/backend.h"

/*
 * 0 if this process can use the driver. Otherwise the reason: -ENOENT if it is not loaded, -EPROTO
 * if it belongs to another version of the tools.
 */
int driver_probe(struct err *err);

/* Each succeeds if there is nothing to do. */
int driver_load(struct err *err);
int driver_unload(struct err *err);

/* Whether driver_source_open() takes samples of this event. perf serves the rest as well as we
 * could. */
static inline bool driver_samples(const struct event *event)
{
	return event->kind == EVENT_COUNTER || event->kind == EVENT_TIMER || event_is_ibs(event);
}

/* Samples of the setup's events, if it has any, and the trace, if its config asks for one. */
source_open_fn driver_source_open;
/* With NULL, the process's frames are no longer read. Returns 0 or a negative errno. */
int driver_source_set_python(struct source *source, u32 pid, const struct python_process *process);

/* A trace alone, when the context is NULL. */
trace_backend_open_fn trace_driver_open;

#endif
