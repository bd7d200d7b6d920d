/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_ANALYSIS_PROFILE_ARCHIVE_H
#define OPKI_ANALYSIS_PROFILE_ARCHIVE_H

/* A folder that holds sessions and all the binaries that their reports need, at their own paths. */
#include "analysis/profile/summary.h"

struct archive_entry {
	char *name; /* in the archive */
	struct profile *profile;
	const struct binary *binary; /* or else: */
	char *file; /* in the profile's session */
	u64 size;
};

struct archive_plan {
	ARRAY(struct archive_entry) entries;
	name_list sessions; /* their folders in the archive */
};

/* The inputs must be loaded. A binary that cannot be found is a warning in its profile. */
int archive_plan(struct archive_plan *plan, const summary_inputs *inputs, struct err *err);
/* Replaces nothing: it fails first if the folder has such a session, or another such binary. */
int archive_write(const struct archive_plan *plan, const char *path, struct err *err);
void archive_plan_free(struct archive_plan *plan);

#endif
