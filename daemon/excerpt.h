/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_DAEMON_EXCERPT_H
#define OPKI_DAEMON_EXCERPT_H

/* Makes a recording of its own from the latest seconds of a flight recorder. */
#include "daemon/saver.h"

/* The room on the disk without which it is not worth trying. */
u64 excerpt_least_room(const struct incident_source *source);
/*
 * The trace starts later than planned if it would take more than max_trace_bytes. This changes the
 * source's manifest and flight recorder, so it is for a forked copy of the daemon.
 */
int excerpt_write(const struct dir *to, const struct incident_source *source,
		  const struct incident_plan *plan, u64 max_trace_bytes, struct err *err);

#endif
