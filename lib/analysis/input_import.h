/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_ANALYSIS_INPUT_IMPORT_H
#define OPKI_ANALYSIS_INPUT_IMPORT_H

/* Inputs that opki-import must first turn into a temporary recording. */
#include "recording/recording.h"
#include "symbols/symbols.h"

/* All zeros is none. */
struct imported {
	pid_t helper;
	int socket; /* the helper removes the recording when this closes */
};

/* Whether the path is a perf.data file or directory, an archive, a pipe, or "-". */
bool import_is_needed(const char *path);
/* The same for a word that could also be the name of a program or a library. */
bool import_is_meant(const char *word);

/* As recording_open(). Messages name the path, not the temporary directory. Always close. */
int imported_open(struct imported *imported, struct recording *recording, const char *path,
		  const struct symbols_options *options, struct err *err);
/* Returns when the recording has been removed. */
void imported_close(struct imported *imported);

#endif
