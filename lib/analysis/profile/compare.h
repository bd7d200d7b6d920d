/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_ANALYSIS_PROFILE_COMPARE_H
#define OPKI_ANALYSIS_PROFILE_COMPARE_H

/* How profiles differ: two with each other, and each host from the rest. */
#include "analysis/profile/summary.h"

struct share_change {
	double percent; /* of the old share; NAN if that was 0 */
	double sigmas; /* the difference of the shares, in standard errors */
	bool significant;
};

/*
 * For a summary whose two columns are the old profile and the new. Were the true shares equal, the
 * chance that any of its rows is marked significant would be under 1 %.
 */
struct share_change change_measure(const struct summary *summary, const struct summary_row *row);

struct host_verdict {
	const struct profile *profile;
	u64 samples; /* of the first event */
	bool is_outlier;
	/* Where it differs most from the others: in a symbol's share, or if NULL in its samples. */
	const struct symbol *symbol;
	double value, typical; /* in percent, or in samples */
	bool by_rate; /* samples are a second's, because every recording is system-wide */
	double score;
};

typedef ARRAY(struct host_verdict) host_verdicts;

/* Each input is a host. Fills an empty list, the most unusual first. */
void fleet_measure(host_verdicts *fleet, const summary_inputs *inputs);

#endif
