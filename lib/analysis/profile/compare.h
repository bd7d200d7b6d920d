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
struct share_change share_change_measure(const struct summary *summary,
					 const struct summary_row *row);

/* What the costs in a comparison are divided by. */
enum cost_basis {
	PER_DEFAULT,
	PER_RUN,
	PER_SECOND,
	PER_REQUEST,
};

extern const char *const cost_basis_names[]; /* from PER_RUN on, up to a NULL */

struct comparison {
	enum cost_basis per;
	double divisors[2]; /* how many runs, seconds or requests the old side has, and the new */
};

/* Settles the basis, and measures the loaded inputs of groups 0 and 1 by it. */
int comparison_start(struct comparison *comparison, const summary_inputs *inputs, struct err *err);

struct cost_change {
	double old_cost, new_cost; /* nanoseconds or events, for one run, second or request */
	double percent; /* of the old cost; NAN if that was 0 */
	const char *verdict; /* better, worse or same; NULL if the sides count different events */
};

/* The change in what a row itself costs, with the same chance of a false alarm as for shares. */
struct cost_change cost_change_measure(const struct comparison *comparison,
				       const struct summary *summary,
				       const struct summary_row *row);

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
