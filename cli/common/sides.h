/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_CLI_SIDES_H
#define OPKI_CLI_SIDES_H

/* A command line that has one selection, or compares two as { OLD } { NEW }. */
#include "cli/common/selection_options.h"
#include "render/profile/report.h"

/* All zeros to start with. */
struct sides {
	struct selection selections[2]; /* the second only in a comparison */
	int groups; /* pairs of braces that have been opened */
	bool in_braces;
	enum cost_basis per;
};

/* --per */
extern const struct option_spec comparison_options[];

/* Takes that option, or whatever selection_option() does. */
int sides_option(struct sides *sides, int id, const struct options *options, struct err *err);
/* Once all are taken. Tells the report whether it is a comparison. */
int sides_settle(const struct sides *sides, struct report *report, struct err *err);
/* Opens the report's inputs. */
int sides_open(const struct sides *sides, struct report *report, struct err *err);
void sides_free(struct sides *sides);

#endif
