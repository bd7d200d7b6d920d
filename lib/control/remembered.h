/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_CONTROL_REMEMBERED_H
#define OPKI_CONTROL_REMEMBERED_H

/*
 * opcontrol's settings, by OProfile's rule: daemonrc is what a running daemon was started with, and
 * changes made meanwhile wait in daemonrc_new until a call finds that daemon gone.
 */
#include "control/client.h"
#include "control/daemonrc.h"

struct remembered {
	struct dir folder; /* locked, so that calls take turns; closed if there is none */
	struct settings present;
	struct settings next; /* with the waiting changes, and those just typed */
};

/* Close it even if this fails. */
int remembered_open(struct remembered *remembered, const struct settings *typed, bool to_change,
		    struct err *err);
void remembered_close(struct remembered *remembered);

/* Checks `next`, and completes the events that were typed. */
int remembered_check(struct remembered *remembered, bool events_typed, struct err *err);
/* Whether `next` differs from `present`. */
bool remembered_has_changes(const struct remembered *remembered);
/* Stores `next`: as what is in force, or as changes that wait. */
int remembered_store(const struct remembered *remembered, bool in_force, struct err *err);

const char *session_dir_of(const struct settings *settings);
/* Whether opcontrol's daemon runs in that folder, with settings that it will keep. */
bool daemon_is_set_up(const char *session_dir);

#endif
