/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_DAEMON_SAVER_H
#define OPKI_DAEMON_SAVER_H

/*
 * Saves an incident. A forked copy of the daemon does the work, from its snapshot of the flight
 * recorder, so the daemon neither waits for the disk nor stops draining the rings.
 */
#include "control/triggers.h"
#include "daemon/session.h"
#include "daemon/trace_writer.h"

/* The run that incidents are cut from. */
struct incident_source {
	const struct session *session;
	const struct dir *dir;
	struct manifest *manifest;
	const struct trace_writer *trace;
	const struct trigger_config *limits;
};

struct incident_plan {
	struct trigger_event event;
	u64 since, until;
};

struct saver_result {
	u32 number; /* 0 if it was not saved */
	struct err why;
};

/* All zeros is idle. */
struct saver {
	pid_t pid;
	struct saver_result *result; /* shared with the child */
};

/* Everything up to the plan's end must have been flushed. */
int saver_start(struct saver *saver, const struct incident_source *source,
		const struct incident_plan *plan, struct err *err);
/* True, with the result, if a save has just ended. */
bool saver_collect(struct saver *saver, const struct session *session, bool wait,
		   struct saver_result *result);
/* Removes what a killed saver left. */
void saver_clean_up(const struct session *session);

#endif
