/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_RENDER_EXPORT_EXPORT_H
#define OPKI_RENDER_EXPORT_EXPORT_H

/* A recording in other programs' formats. */
#include "analysis/alltime.h"

struct export
{
	struct profile *profile; /* open, and not yet loaded */
	FILE *out;
	const char *path; /* of the new, empty file behind out; NULL if that is anything else */
	bool by_time; /* count `time`, not samples */
	enum time_kind time;
	bool no_inline;
};

typedef int exporter(const struct export *export, struct err *err);

exporter export_folded, export_pprof, export_callgrind, export_chrome, export_html, export_jsonl,
	export_firefox, export_sqlite;

struct report;

/* For the two sides of a report that is loaded. */
int export_html_comparison(const struct export *export, struct report *report, struct err *err);

/* The rest is for the formats themselves. */

/* Fills in the profile's stacks, with samples or with time. */
int export_load(const struct export *export, struct err *err);

/* For a format with one count a stack: the first event that has samples, or "". Warns of others. */
const char *export_one_event(struct profile *profile);

/* What was recorded, or "". Arguments may be secret, so they need --arguments. Free it. */
char *export_command(const struct input *input);

#define EXPORT_MAX_FRAMES 4096

struct export_frame {
	const char *name;
	const struct location *location; /* NULL for CALL_STACK_TRUNCATED */
};

/* The functions on a stack, outermost first, inlined ones included. Returns how many. */
u32 export_frames(const struct export *export, const struct profile_stack *stack,
		  struct export_frame frames[EXPORT_MAX_FRAMES]);

#endif
