/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_EVENTS_TRACEPOINTS_H
#define OPKI_EVENTS_TRACEPOINTS_H

/* The kernel's tracepoints as events, which are named GROUP:NAME. */
#include "events/event.h"

/* Returns a descriptor of its top directory, or -1. */
int open_tracefs(void);

/* False if the text cannot be the name of one. */
bool tracepoint_name_is_valid(const char *name);

/*
 * Fills in all but the period and the levels. -ENOENT: there is no such group. -ESRCH: the group
 * lacks that name, or another name is near. Any other error: tracefs cannot be read.
 */
int tracepoint_resolve(const char *name, struct event *event, struct err *err);

/* Calls visit for each name until it returns other than 0. Without tracefs there are none. */
typedef int tracepoint_visitor(void *context, const char *name);
int tracepoints_for_each(tracepoint_visitor *visit, void *context);

#endif
