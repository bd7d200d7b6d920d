/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_CLI_KI_OPTIONS_H
#define OPKI_CLI_KI_OPTIONS_H

/* The options that the liki tools share: which trace, and which part of it. */
#include "base/options.h"
#include "recording/ki/filter.h"
#include "recording/ki/reader.h"

/* All zeros is the default. */
struct ki_options {
	const char *path;
	const char *session_dir;
	bool strict;
	struct ki_filter filter;
};

/* --session-dir and --strict */
extern const struct option_spec ki_input_options[];
/* --pid, --tid, --comm (or --name), --cpu, --dev, --from and --to */
extern const struct option_spec ki_filter_options[];

/* Takes an option of either table, or an OPTION_WORD as the PATH. */
int ki_options_take(struct ki_options *ki, int id, const struct options *options, struct err *err);
/* Takes a recording filter as the option of the same name here, if there is one. */
int ki_options_take_named(struct ki_options *ki, const struct options *options, struct err *err);
/* Once all are taken: fails if they contradict each other. */
int ki_options_check(const struct ki_options *ki, struct err *err);
void ki_options_free(struct ki_options *ki);

/*
 * The PATH; else the session folder (or the current one) if it has ki.bin files; else its
 * recording. Free it. NULL, with err filled in, after a failure.
 */
char *ki_options_path(const struct ki_options *ki, struct err *err);
/* Prints the trust's warnings, and returns the exit status: 0, or 2 under --strict. */
int ki_options_conclude(const struct ki_options *ki, const struct ki_trust *trust);

#endif
