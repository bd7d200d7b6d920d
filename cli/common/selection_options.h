/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_CLI_SELECTION_OPTIONS_H
#define OPKI_CLI_SELECTION_OPTIONS_H

/* The options of the tools that read recordings: which one, and which part of it. */
#include "analysis/input.h"
#include "base/options.h"

enum selection_option {
	OPT_SESSION_DIR = OPTION_FIRST_SHARED + 400,
	OPT_ROOT,
	OPT_IMAGE_PATH,
	OPT_PID,
	OPT_TID,
	OPT_COMM,
	OPT_CPU,
	OPT_FROM,
	OPT_TO,
	OPT_DEV,
	OPT_ADDRESS_RANGE,
	OPT_USER_ONLY,
	OPT_KERNEL_ONLY,
	OPT_EXCLUDE_DEPENDENT,
	OPT_DEMANGLE,
	OPT_VERBOSE,
};

/* --session-dir, --root and --image-path */
extern const struct option_spec input_options[];
/* --pid, --tid, --comm, --cpu, --from and --to. One of the next two tables follows it. */
extern const struct option_spec selection_options[];
extern const struct option_spec sample_selection_options[];
extern const struct option_spec trace_selection_options[];

/* Takes an option of those tables, or an OPTION_WORD, as options_next() returned it. */
int selection_option(struct selection *selection, int id, const struct options *options,
		     struct err *err);
/* Takes one of the recorder's filters as the option of the same name here, if there is one. */
int selection_option_by_name(struct selection *selection, const struct options *options,
			     struct err *err);

#endif
