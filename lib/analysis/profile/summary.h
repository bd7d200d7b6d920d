/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_ANALYSIS_PROFILE_SUMMARY_H
#define OPKI_ANALYSIS_PROFILE_SUMMARY_H

/* The samples of one or more loaded profiles, added up as a tree of rows with several columns. */
#include "analysis/profile/profile.h"

#define SUMMARY_LEVELS 5

struct summary_input {
	struct profile *profile;
	u32 group; /* a side of a comparison, or a host */
};

typedef ARRAY(struct summary_input) summary_inputs;

/* Opens the selected sessions, and adds them to a group. */
int summary_inputs_open(summary_inputs *inputs, const struct selection *selection, u32 group,
			struct err *err);
void summary_inputs_free(summary_inputs *inputs);

/* What tells the rows of one level apart. */
enum summary_key {
	KEY_PROCESS = 1 << 0,
	KEY_TASK = 1 << 1,
	KEY_PROGRAM = 1 << 2,
	KEY_OWNER = 1 << 3, /* the program if the separation asks for it, or else the image */
	KEY_IMAGE = 1 << 4,
	KEY_SYMBOL = 1 << 5,
	KEY_LOCATION = 1 << 6,
};

/* What tells columns apart, besides the event. */
enum summary_axis {
	AXIS_CPU = 1 << 0,
	AXIS_PID = 1 << 1,
	AXIS_TID = 1 << 2,
	AXIS_GROUP = 1 << 3,
};

enum sort_key {
	SORT_SAMPLE,
	SORT_IMAGE,
	SORT_APP_NAME,
	SORT_SYMBOL,
	SORT_DEBUG,
	SORT_VMA
};

/* Which rows are shown, and in what order. */
struct summary_view {
	ARRAY(enum sort_key) sort; /* ties fall to samples, image, symbol, program and address */
	bool reverse;
	double threshold; /* in percent of a column */
	size_t top; /* 0: all */
	name_list included_symbols; /* patterns; samples in other symbols are in no total */
	name_list excluded_symbols;
};

void summary_view_free(struct summary_view *view);
bool summary_view_hides(const struct summary_view *view, const struct symbol *symbol);

struct summary_options {
	u32 levels[SUMMARY_LEVELS]; /* sets of keys, outermost first, up to a 0 */
	u32 axes;
	u32 separation;
	bool calls; /* give the rows of symbols their callers and callees */
	bool inlined; /* inlined functions are symbols too */
	bool merge_unit_masks;
	bool by_name; /* across profiles, names alone tell binaries and events apart */
	const struct profile_event *only_event;
	const struct summary_view *view;
};

struct tally {
	u64 samples;
	u64 weight; /* shares are of this, which differs from samples if the period varied */
	double variance; /* of the weight */
};

struct summary_column {
	const struct profile_event *event;
	u32 event_number; /* the same for equal events of any profile */
	u32 group, pid, tid, cpu; /* ID_ALL unless it is an axis */
	struct tally all; /* with the symbols that the view leaves out */
};

typedef ARRAY(struct summary_row *) summary_rows;

struct summary_row {
	u32 id;
	u32 keys; /* those of its level */
	struct summary_row *parent;
	/* Of the first sample. The others agree only in the keys of this level and those above. */
	struct symbols *resolver;
	const struct profile_task *task;
	const struct image *program;
	const struct symbol *symbol;
	const struct location *location;

	struct tally *counts; /* one a column */
	summary_rows children;
	/* With calls. The rows in these lists count the samples under one pair, once a stack. */
	struct tally *inclusive;
	summary_rows callers; /* least first */
	summary_rows callees;
	const struct summary_row *target; /* in those lists, the row of that symbol */

	/* Private. */
	bool hidden;
	u64 visit;
};

struct summary {
	ARRAY(struct summary_column) columns;
	struct summary_row *root; /* its counts are the totals */
	bool whole_stacks; /* false for OProfile's pairs, which give no inclusive counts */
	summary_rows rows;
};

/* The inputs must outlive the result. */
struct summary *summary_build(const summary_inputs *inputs, const struct summary_options *options);
void summary_free(struct summary *summary);

#define __auto_summary __cleanup(cleanup_summary)

static inline void cleanup_summary(struct summary **summary)
{
	summary_free(*summary);
}

/* Drops the rows that the view hides, and sorts the rest. summary_build() has done this. */
void summary_arrange(struct summary *summary, const struct summary_view *view);

/* Where the row's instruction, or else its symbol, is in the source; or NULL. */
const struct source_frame *summary_row_source(const struct summary_row *row);

/* 0 if whole is. */
static inline double tally_percent(struct tally part, struct tally whole)
{
	return whole.weight ? 100.0 * (double)part.weight / (double)whole.weight : 0;
}

static inline void tally_add(struct tally *sum, struct tally more)
{
	sum->samples += more.samples;
	sum->weight += more.weight;
	sum->variance += more.variance;
}

#endif
