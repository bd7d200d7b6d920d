/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_RECORDING_RECORDING_H
#define OPKI_RECORDING_RECORDING_H

/* Finding a recording, and opening it to read. */
#include "recording/manifest.h"
#include "recording/trust.h"

#define SESSION_DIR_LOCAL "oprofile_data"
#define SESSION_DIR_SYSTEM "/var/lib/oprofile"
#define SESSION_CURRENT "current"

struct recording {
	struct dir dir;
	struct manifest manifest;
	/* Starts with the manifest's warnings, unclosed runs and files that are cut or missing. */
	struct trust trust;
};

#define RECORDING_CLOSED          \
	{                         \
		.dir = DIR_CLOSED \
	}
#define __auto_recording __cleanup(recording_close)

/*
 * SESSION_DIR/samples/SESSION, by OProfile's rules; either may be NULL for its default. A session
 * that starts with / or . is itself a path. Free the result.
 */
char *recording_path(const char *session_dir, const char *session);

/*
 * path is a recording, or a session folder with a current one. Returns -ENOENT if it is neither
 * (it may still hold LinuxKI's or OProfile's files). A failure leaves *recording closed.
 */
int recording_open(struct recording *recording, const char *path, struct err *err);
void recording_close(struct recording *recording);

#endif
