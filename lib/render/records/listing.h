/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_RENDER_RECORDS_LISTING_H
#define OPKI_RENDER_RECORDS_LISTING_H

/* Prints a whole trace. Several threads share the work, and any number of them print the same. */
#include "render/records/describe.h"

#define LISTING_MAX_JOBS 64

struct listing_options {
	struct describe_options describe;
	bool json;
	unsigned int jobs; /* 0: choose */
	int fd;
};

/* What is wrong with the trace joins the input's trust. Returns -EPIPE if the output's reader has
 * gone. */
int listing_print(struct input *input, struct ki_reader *reader, struct note_taker *taker,
		  const struct listing_options *options, struct err *err);

#endif
