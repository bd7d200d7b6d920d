/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_DAEMON_STATE_H
#define OPKI_DAEMON_STATE_H

/*
 * What the daemon is doing, and the actions that change that. It is collecting while it has a run,
 * and paused otherwise: a paused daemon holds no counter, ring or probe.
 */
#include "control/protocol.h"
#include "daemon/run.h"

struct state {
	struct session session;
	bool private; /* it serves one operf */
	bool has_settings;
	struct settings settings; /* of the first start, for every later one */
	struct run *run;
	struct source_totals totals; /* of the latest run that was closed */
	bool traced;
	name_list warnings; /* for the next tool that we answer */
	enum run_end end; /* of a run that stopped by itself, until someone is told */
	struct err end_reason;
};

/* The first two may take values out of the settings. */
int state_arm(struct state *state, struct settings *settings, struct err *err);
int state_start(struct state *state, struct settings *settings, bool afresh, struct err *err);
int state_stop(struct state *state, struct err *err);
int state_dump(struct state *state, struct err *err);
/* With a NULL name, deletes the current recording. Collection carries on in a new one. */
int state_save(struct state *state, const char *name, struct err *err);

/* Call it whenever run_wait() returns. */
void state_step(struct state *state);
struct daemon_status state_status(const struct state *state);
/* Stops collecting, and gives up the session directory. */
int state_close(struct state *state, struct err *err);

#endif
