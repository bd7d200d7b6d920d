/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_CLI_VIEW_OPTIONS_H
#define OPKI_CLI_VIEW_OPTIONS_H

/* The flags that opreport and opannotate share, besides those of a selection. */
#include "base/options.h"
#include "render/profile/report.h"

#define VIEW_OPTION_FIRST (OPTION_FIRST_SHARED + 600)
extern const struct option_spec view_options[];

int view_option(struct report *report, int id, const struct options *options, struct err *err);

/* Adds to *set a bit for each of the names, which end with NULL, in a list with commas. */
int parse_choice_set(const struct options *options, const char *const *names, u32 *set,
		     struct err *err);

#endif
