/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_DAEMON_RUN_H
#define OPKI_DAEMON_RUN_H

/* One stretch of collection into the current recording, from a start to a stop. */
#include "collect/collector.h"
#include "control/settings.h"
#include "daemon/session.h"
#include "daemon/unwind_client.h"

#define RUN_POLL_ROOM (COLLECTOR_POLL_ROOM + UNWIND_CLIENT_POLL_FDS)

struct run;

/* Why a run cannot go on. */
enum run_end {
	RUN_GOES_ON,
	RUN_IS_DONE,
	RUN_IS_CUT_SHORT
};

/*
 * Arms a run, and harms no recording. With `afresh`, the current recording will become the previous
 * one. Warnings for the user, now and later, are added to the list.
 */
int run_open(struct run **result, const struct session *session, const struct settings *settings,
	     bool afresh, name_list *warnings, struct err *err);
int run_start(struct run *run, struct err *err);

/* As poll(). fds has room for RUN_POLL_ROOM more. */
void run_wait(struct run *run, struct pollfd *fds, size_t count);
/* Does what is due. Unless the run goes on, `why` has the reason and it must be closed. */
enum run_end run_step(struct run *run, struct err *why);
/* Returns once everything up to now is readable. */
enum run_end run_dump(struct run *run, struct err *why);

/* Completes the recording if the run was started, and frees the run. totals may be NULL. */
int run_close(struct run *run, struct source_totals *totals, struct err *err);

struct source_totals run_totals(const struct run *run);
/* One line on what is sampled, and how. */
void run_describe(const struct run *run, struct err *line);
bool run_traces(const struct run *run);
/* Whether it may still have to open events, or to look after the driver. */
bool run_needs_admin(const struct run *run);

#endif
