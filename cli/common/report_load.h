/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_CLI_REPORT_LOAD_H
#define OPKI_CLI_REPORT_LOAD_H

/* The life of a struct report in opreport, opannotate and oparchive; opexport shares one check. */
#include "render/profile/report.h"

bool report_has_event(const struct profile *profile); /* one that the selection chose */
/* The error for a profile that has none. */
int report_fail_no_event(const struct profile *profile, struct err *err);

/* Loads the inputs, and fills in the opening. Fails if the selection names what they lack. */
int report_load(struct report *report, struct err *err);
/*
 * Prints the error or the report's warnings, and returns the exit status. ret is how the tool
 * ended: 0, OPTION_DONE or a negative errno.
 */
int report_conclude(const struct report *report, int ret, bool strict, const struct err *err);
void report_free(struct report *report);

#endif
