/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_CLI_REPORT_LOAD_H
#define OPKI_CLI_REPORT_LOAD_H

/* The life of a struct report in opreport, opannotate and oparchive; opexport shares its checks. */
#include "cli/common/selection_options.h"
#include "render/profile/report.h"

/* What a selection has found in the recordings so far. One of several may lack what it names. */
struct matches {
	bool trace_will_do; /* in place of an event, unless one is named */
	bool words_may_miss; /* tgid:, tid: and cpu: need not match anything */
	bool event;
	bool binary;
	bool filter;
};

/* Call them for each recording, before and after loading it. They fail only at the last. */
int report_check_event(struct matches *matches, const struct profile *profile, bool is_last,
		       struct err *err);
int report_check_matches(struct matches *matches, const struct profile *profile, bool is_last,
			 struct err *err);

/* Loads the inputs, and adds up their trust. Fails if the selection names what they lack. */
int report_load(struct report *report, struct err *err);
/*
 * Prints the error or the report's warnings, and returns the exit status. ret is how the tool
 * ended: 0, OPTION_DONE or a negative errno.
 */
int report_conclude(struct report *report, int ret, bool strict, const struct err *err);
void report_free(struct report *report);

#endif
