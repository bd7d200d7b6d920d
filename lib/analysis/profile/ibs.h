/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_ANALYSIS_PROFILE_IBS_H
#define OPKI_ANALYSIS_PROFILE_IBS_H

/* IBS samples, added up by function, instruction, line of data and source of data. */
#include "analysis/profile/summary.h"
#include "recording/ibs.h"

#define IBS_LINE_SIZE 64
#define IBS_MAX_LINES (1 << 19)

enum ibs_metric {
	METRIC_SAMPLES,
	METRIC_LATENCY, /* cycles, in all */
	METRIC_CACHE_MISSES,
	METRIC_L2_MISSES,
	METRIC_TLB_MISSES,
	METRIC_L2_TLB_MISSES,
	METRIC_DRAM,
	METRIC_REMOTE,
	METRIC_MISPREDICTS,
	METRIC_LOADS,
	METRIC_STORES,
	METRIC_BRANCHES,
	METRIC_RETIRE_CYCLES,
	METRIC_TIMED, /* the samples that have a latency */
	IBS_METRICS
};

/* Those that a user may rank by, ending with NULL. */
extern const char *const ibs_metric_names[];

struct ibs_row {
	/* Of the first sample; for data, of the slowest. */
	const struct location *location;
	const struct profile_task *task;
	u64 address; /* of a line of data; or an enum ibs_source */
	u64 metrics[IBS_METRICS];
	u32 max_latency;
	u32 sources[IBS_SOURCES];
};

enum ibs_view {
	VIEW_FUNCTIONS,
	VIEW_INSTRUCTIONS,
	VIEW_DATA,
	VIEW_SOURCES,
	IBS_VIEWS
};

/* Fetches, or ops. */
struct ibs_stream {
	bool is_op;
	bool recorded;
	bool whole; /* it was recorded under its _ALL event, which leaves no sample out */
	u32 known; /* bits of enum ibs_fact that some sample gave */
	struct ibs_row total;
	ARRAY(struct ibs_row) rows[IBS_VIEWS];
	/* Private. */
	struct map index[IBS_VIEWS];
	struct map latest; /* by CPU, the time of its last sample */
};

struct ibs_profile {
	const struct summary_view *view; /* which symbols count, and whether to reverse */
	enum ibs_metric rank;

	struct ibs_stream ops, fetches;
	/* Private. */
	struct profile *profile;
	u64 undecoded, untracked;
};

/* The kernel's addresses mean the same in every process. */
static inline bool ibs_is_kernel_line(u64 address)
{
	return address >> 63;
}

/* Set view and rank first. Fails if the recording has no IBS event. */
int ibs_profile_load(struct ibs_profile *ibs, struct profile *profile, struct err *err);
void ibs_profile_free(struct ibs_profile *ibs);

#endif
