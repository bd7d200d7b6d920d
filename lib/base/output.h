/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_BASE_OUTPUT_H
#define OPKI_BASE_OUTPUT_H

/* Where a tool's result goes. Only a whole result replaces a file, so a failure loses nothing. */
#include "base/err.h"

struct output {
	FILE *file;
	const char *name; /* for messages */
	char *partial; /* NULL when writing in place, as to a pipe or a device */
};

#define __auto_output __cleanup(output_discard)

/* NULL and "-" are standard output. path must outlive the output. */
int output_open(struct output *output, const char *path, struct err *err);
/* Puts the result in its place, or fails if any of it could not be written. */
int output_commit(struct output *output, struct err *err);
/* Does nothing after a commit, or to an output of all zeros. */
void output_discard(struct output *output);

#endif
