/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_RENDER_TRACE_REPORT_H
#define OPKI_RENDER_TRACE_REPORT_H

/* The reports of likireport. */
#include "analysis/trace/hosts.h"
#include "analysis/trace/why.h"
#include "render/trust.h"

/* The section's bit for trace_view.sections, or 0 if there is none of that name. */
u32 trace_section_bit(const char *name);
/* The name that is closest to a misspelt one, or NULL if none is close. */
const char *trace_section_nearest(const char *name);

struct trace_view {
	struct table_options table;
	u32 sections; /* 0 is an overview of all */
	const char *source; /* the words that name the trace in a suggested command; may be NULL */
};

/* The kinds of tally whose stacks the view shows, for trace_check_tally_stacks(). */
u32 trace_view_stacks(const struct trace_view *view);

int trace_render(FILE *out, const struct trace_view *view, const struct trace_report *report,
		 struct err *err);
int trace_render_why(FILE *out, const struct trace_view *view, const struct trace_report *report,
		     const struct why *why, struct err *err);
int trace_render_fleet(FILE *out, const struct trace_view *view, const struct fleet *fleet,
		       struct err *err);

#endif
