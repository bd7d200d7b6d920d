/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_IMPORT_IMPORT_H
#define OPKI_IMPORT_IMPORT_H

/* Turns a file that another tool wrote into a directory that recording_open() reads. */
#include "recording/trust.h"
#include "symbols/symbols.h"

struct import {
	const char *name; /* of the input, for messages */
	const struct dir *output; /* empty at first; a failure may leave files in it */
	struct symbols_options symbols;

	/* The results. */
	char *subdirectory; /* of the output, where the recording is; NULL for the output itself */
	struct trust trust; /* what is wrong, where no manifest can say it */
};

/* The input is a perf.data file or directory, a tar or zip file, or a pipe that delivers one. */
int import_run(struct import *import, int input, struct err *err);
void import_free(struct import *import);

#endif
