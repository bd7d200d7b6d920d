/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_RENDER_PROFILE_REPORT_H
#define OPKI_RENDER_PROFILE_REPORT_H

/* What opreport prints: OProfile's text and XML, and our JSON. */
#include "analysis/alltime.h"
#include "analysis/profile/compare.h"
#include "render/profile/header.h"

enum merge {
	MERGE_CPU = 1 << 0,
	MERGE_LIB = 1 << 1,
	MERGE_TID = 1 << 2,
	MERGE_TGID = 1 << 3,
	MERGE_UNIT_MASK = 1 << 4,
	MERGE_ALL = (1 << 5) - 1,
};

struct report {
	summary_inputs inputs; /* loaded */
	struct trust trust; /* of all the inputs */
	host_verdicts fleet; /* empty for one recording, and in a comparison */
	struct summary_view view;
	u32 merge;
	u32 separation; /* besides what the recordings ask for */
	bool compare; /* group 0 is the old profile, and group 1 the new */
	struct comparison comparison;
	bool symbols;
	bool details;
	bool calls;
	bool whole_stacks; /* load them even without calls */
	bool tasks;
	bool inlined;
	bool lines;
	bool addresses;
	bool long_names;
	bool accumulated;
	bool global_percent;
	bool no_header;
	bool microseconds; /* count microseconds of `time` in place of samples */
	enum time_kind time;
	const char *command;
};

int report_print_text(FILE *out, const struct report *report, struct err *err);
int report_print_json(FILE *out, const struct report *report, struct err *err);
int report_print_xml(FILE *out, const struct report *report, struct err *err);

/* The rest is for those three. */

/* The caller adds the levels. */
struct summary_options report_summary_options(const struct report *report);
/* Fails unless the summary has one column for each side. */
int report_check_sides(const struct summary *summary, struct err *err);
/* Which host is unlike the others. item is the report. */
void row_fleet(struct row *row, const void *item);

#endif
