/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_RENDER_PROFILE_HEADER_H
#define OPKI_RENDER_PROFILE_HEADER_H

/* The lines that a report of samples starts with. */
#include "analysis/profile/summary.h"
#include "render/trust.h"

/* row_trust(), the reasons for unresolved samples, and the count of truncated stacks. */
void row_header(struct row *row, const struct trust *trust);
/* The same as text, each line after a prefix. */
void header_print(FILE *out, const struct trust *trust, const char *prefix);
/* OProfile's lines on the CPU and on the events of a summary. */
void header_print_events(FILE *out, const struct profile *profile, const struct summary *summary,
			 const char *prefix);

/* A share as OProfile prints it, in seven characters. */
struct figure format_percent(double percent);

#endif
