/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_EVENTS_RESOLVE_H
#define OPKI_EVENTS_RESOLVE_H

#include "events/catalog.h"

/*
 * Fills in all that a name and a unit mask (or NULL) decide: not the period or the levels. The name
 * is EVENT, EVENT.MASK, rHEX, or PMU/TERMS/. flags are enum event_flags.
 */
int event_resolve(struct catalog *catalog, const char *name, const char *mask, unsigned int flags,
		  struct event *event, struct err *err);

#endif
