/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_ANALYSIS_MOMENT_H
#define OPKI_ANALYSIS_MOMENT_H

/* The times of --from and --to, and how a recording's clock relates to the wall clock. */
#include "recording/recording.h"

enum moment_kind {
	MOMENT_NONE,
	MOMENT_RELATIVE, /* to the first trace record, or else to the start of the recording */
	MOMENT_MONOTONIC,
	MOMENT_WALL,
	MOMENT_TIME_OF_DAY, /* on the day that puts it nearest to the recording */
};

struct moment {
	enum moment_kind kind;
	const char *text; /* as the user typed it */
	u64 ns; /* not set for a time of day */
};

/* Takes 1.5s, mono:SECONDS or an ISO 8601 time. The text must outlive the moment. */
int moment_parse(struct moment *moment, const char *flag, const char *text, struct err *err);
/* Gives CLOCK_MONOTONIC: 0 for MOMENT_NONE, and otherwise at least 1. */
int moment_resolve(const struct moment *moment, const struct recording *recording, u64 *time,
		   struct err *err);

/* CLOCK_REALTIME at a time in one of our recordings, in nanoseconds; 0 if that is not known. */
u64 recording_wall_time(const struct recording *recording, u64 time);

#endif
