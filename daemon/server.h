/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_DAEMON_SERVER_H
#define OPKI_DAEMON_SERVER_H

/* The daemon's loop: its signals, its clients and its run. */
#include <signal.h>

#include "daemon/state.h"

/*
 * Serves until told to end, and closes the state. `launcher` is the connection of the tool that
 * started us, or -1. Block the signals of server_signals() first.
 */
int serve(struct state *state, int launcher, struct err *err);
void server_signals(sigset_t *signals);

#endif
