/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_ANALYSIS_VALUES_VALUES_H
#define OPKI_ANALYSIS_VALUES_VALUES_H

/* The values that samples kept (--values), by event, thread, symbol and instruction. */
#include "analysis/profile/summary.h"
#include "analysis/values/sketch.h"

/* Memory follows these two, and not the number of samples. */
#define VALUES_MAX_SKETCHES (1 << 20)
#define VALUES_MAX_SLOTS (1 << 22)

enum value_level {
	LEVEL_EVENT,
	LEVEL_THREAD,
	LEVEL_SYMBOL,
	LEVEL_INSTRUCTION,
	VALUE_LEVELS
};

struct value_series {
	const char *name;
	struct sketch sketch;
};

struct value_site {
	u32 id;
	enum value_level level;
	/* Of the first sample. */
	const struct profile_event *event;
	const struct profile_task *task;
	const struct location *location;
	u64 samples;
	ARRAY(struct value_site *) children; /* busiest first, and only those with enough samples */
	u32 nr_series;
	struct value_series series[];
};

struct values {
	const struct summary_view *view; /* which symbols count */
	u64 min_samples;

	ARRAY(struct value_site *) events;
	u64 hidden; /* sites with too few samples */

	/* Private. */
	struct profile *profile;
	ARRAY(struct value_site *) sites;
	ARRAY(char **) names; /* by event */
	struct map index[VALUE_LEVELS];
	size_t sketches, budget;
	u64 untracked;
};

/* Set view and min_samples first. Fails if the recording kept no values. */
int values_load(struct values *values, struct profile *profile, struct err *err);
void values_free(struct values *values);

#endif
