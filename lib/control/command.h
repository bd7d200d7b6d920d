/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_CONTROL_COMMAND_H
#define OPKI_CONTROL_COMMAND_H

/* A command that is held just before its exec, so that collection can be armed on its pid. */
#include <sys/types.h>

#include "base/err.h"

struct command {
	int gate; /* -1 once it is released */
	pid_t pid; /* 0 once it has ended */
	pid_t zombie; /* kept until the close, so that the daemon can still read its CPU time */
	int status; /* as a shell gives it */
};

#define COMMAND_NONE       \
	{                  \
		.gate = -1 \
	}

/* Under sudo it is the invoking user's. Fails if that user has no such program to run. */
int command_prepare(struct command *command, char *const *argv, struct err *err);
/* Lets it go, and returns after its exec. */
void command_release(struct command *command);
/* Never waits. True of COMMAND_NONE too. */
bool command_has_ended(struct command *command);
/* Calls off one that is still held. Returns its status: 0 if it never ran, 1 if it still does. */
int command_close(struct command *command);

/*
 * Blocks SIGCHLD and the signals that ask a tool to stop, and returns a signalfd for them. Call it
 * after command_prepare(), if at all, so that the command does not inherit the mask.
 */
int command_catch_signals(struct err *err);
/*
 * Waits for one of them, and passes it to the command if one runs. True if it asked the tool to
 * stop; a key at the terminal asks only the command, while there is one.
 */
bool command_take_signal(const struct command *command, int signal_fd);

#endif
