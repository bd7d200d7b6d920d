/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_DAEMON_HELPER_H
#define OPKI_DAEMON_HELPER_H

/* The daemon's helper programs, which run without privilege and die with it. */
#include "base/err.h"

#define HELPER_MAX_FDS 4

/*
 * Starts a program of installed_path(), in which fds[n] becomes descriptor n unless it is -1.
 * Returns its pid. `otherwise` is what a user who lacks the program can do.
 */
int helper_start(const char *program, const char *otherwise, const int *fds, size_t count,
		 struct err *err);

#endif
