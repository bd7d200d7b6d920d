/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_RENDER_PROFILE_OPENING_H
#define OPKI_RENDER_PROFILE_OPENING_H

/* How far the samples of one or more scanned profiles can be trusted. */
#include "analysis/profile/summary.h"
#include "render/table.h"

struct opening {
	struct table_trust trust;
	u64 unresolved[UNRESOLVED_KINDS];
	u64 lost_task_events;
	u64 truncated;
	bool has_stacks;
	name_list warnings;
};

/* Start from all zeros. The profile must outlive the opening. */
void opening_add(struct opening *opening, struct profile *profile);
void opening_free(struct opening *opening);
/* Repeats the warnings on standard error, and returns the exit status. */
int opening_conclude(const struct opening *opening, bool strict);

/* row_trust(), the reasons for unresolved samples, and the count of truncated stacks. */
void row_opening(struct row *row, const struct opening *opening);
/* The same as text, each line after a prefix. */
void opening_print(FILE *out, const struct opening *opening, const char *prefix);
/* OProfile's lines on the CPU and on the events of a summary. */
void opening_print_events(FILE *out, const struct profile *profile, const struct summary *summary,
			  const char *prefix);

/* A share as OProfile prints it, in seven characters. */
struct figure format_percent(double percent);

#endif
