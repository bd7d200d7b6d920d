/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_CLI_INCIDENT_LIST_H
#define OPKI_CLI_INCIDENT_LIST_H

/* The incidents of a session directory, as opcontrol and operf show them. */
#include "base/util.h"

/* The highest number in use, or 0. */
u32 incidents_last_number(const char *session_dir);
/* Prints those with a higher number than `after`, and how to open the latest; or nothing. */
void incidents_print(FILE *out, const char *session_dir, u32 after);

#endif
