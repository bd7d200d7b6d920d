/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_RENDER_TRACE_REPORT_H
#define OPKI_RENDER_TRACE_REPORT_H

/* The reports of likireport. */
#include "analysis/trace/hosts.h"
#include "analysis/trace/why.h"
#include "recording/arguments.h"
#include "render/trust.h"

/* The section's bit for trace_view.sections, or 0 if there is none of that name. */
u32 trace_section_bit(const char *name);
/* The name that is closest to a misspelt one, or NULL if none is close. */
const char *trace_section_nearest(const char *name);
/* All of them, on indented lines, for help. Free it. */
char *trace_section_names(void);

struct trace_view {
	struct table_options table;
	u32 sections; /* 0 is an overview of all */
	const char *source; /* the words that name the trace in a suggested command; may be NULL */
	const char *span; /* --span, or NULL */
	/* trace_view_load() sets these. */
	struct trace_analyses *analyses;
	struct arguments arguments;
};

/*
 * trace_load(), with the analyses that the view's sections and findings need. It names the stacks
 * that they show, so that the trust is final. Unload it after a failure too.
 */
int trace_view_load(struct trace_view *view, struct trace_report **report, struct input *input,
		    unsigned int jobs, struct err *err);
void trace_view_unload(struct trace_view *view);
/* The name of a section of the view that cannot be shown live, or NULL. */
const char *trace_view_needs_recording(const struct trace_view *view);

void warn_of_short_history(struct trace_report *report);

int trace_render(FILE *out, const struct trace_view *view, const struct trace_report *report,
		 struct err *err);
int trace_render_why(FILE *out, const struct trace_view *view, const struct trace_report *report,
		     const struct why *why, struct err *err);
int trace_render_fleet(FILE *out, const struct trace_view *view, const struct fleet *fleet,
		       struct err *err);

#endif
