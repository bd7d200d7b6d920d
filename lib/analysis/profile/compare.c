// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/profile/compare.h"

#include <math.h>

#include "analysis/outlier.h"
#include "recording/recording.h"
#include "base/must.h"

#define FALSE_ALARM_CHANCE 0.01
/* Healthy hosts differ by this many percentage points, however long they are sampled. */
#define LEAST_SHARE_SPREAD 2.0

struct share_change change_measure(const struct summary *summary, const struct summary_row *row)
{
	const struct tally *part = row->counts, *whole = summary->root->counts;
	double before = tally_percent(part[0], whole[0]), after = tally_percent(part[1], whole[1]);
	struct share_change change = { .percent =
					       before > 0 ? 100 * (after - before) / before : NAN };
	double old_count = whole[0].samples, new_count = whole[1].samples, pooled, error, excess;

	if (!whole[0].samples || !whole[1].samples)
		return change;
	pooled = (double)(part[0].samples + part[1].samples) / (old_count + new_count);
	error = sqrt(pooled * (1 - pooled) * (1 / old_count + 1 / new_count));
	if (error <= 0)
		return change;
	change.sigmas = (after - before) / 100 / error;
	/* A two-proportion test with Yates's correction, and Bonferroni's for the many rows. */
	excess = fabs(change.sigmas) - (1 / old_count + 1 / new_count) / 2 / error;
	change.significant =
		erfc(excess / M_SQRT2) * (double)(summary->rows.count - 1) < FALSE_ALARM_CHANCE;
	return change;
}

static void consider(host_verdicts *fleet, const double *values, size_t host, double noise,
		     const struct symbol *symbol)
{
	struct outlier outlier = outlier_measure(values, fleet->count, host, noise);
	struct host_verdict *verdict = &fleet->items[host];

	if (fabs(outlier.score) <= fabs(verdict->score) && !isnan(verdict->value))
		return;
	verdict->symbol = symbol;
	verdict->value = values[host];
	verdict->typical = outlier.typical;
	verdict->score = outlier.score;
}

/* 0 for a recording of a command, whose samples are its work however long that took. */
static double seconds_of(const struct profile *profile)
{
	if (!profile->input->recording.manifest.system_wide)
		return 0;
	return (double)input_duration_ns(profile->input) / NS_PER_S;
}

/* A host may do the same as the others, only more of it. */
static void compare_amounts(host_verdicts *fleet, double *values)
{
	struct host_verdict *hosts = fleet->items;
	bool by_rate = true;

	for (size_t i = 0; i < fleet->count; i++)
		by_rate &= seconds_of(hosts[i].profile) > 0;
	for (size_t i = 0; i < fleet->count; i++) {
		hosts[i].by_rate = by_rate;
		values[i] = (double)hosts[i].samples / (by_rate ? seconds_of(hosts[i].profile) : 1);
	}
	for (size_t i = 0; i < fleet->count; i++)
		consider(fleet, values, i, values[i] / sqrt((double)hosts[i].samples + 1), NULL);
}

static void compare_shares(host_verdicts *fleet, const struct summary *summary,
			   const struct summary_row *row, double *values)
{
	double mean = 0;

	for (size_t i = 0; i < fleet->count; i++)
		values[i] = NAN;
	for (size_t i = 0; i < summary->columns.count; i++) {
		double percent = tally_percent(row->counts[i], summary->root->counts[i]);

		if (summary->root->counts[i].samples)
			values[summary->columns.items[i].group] = percent;
		mean += percent / 100 / (double)summary->columns.count;
	}
	for (size_t i = 0; i < fleet->count; i++) {
		double noise =
			100 * sqrt(mean * (1 - mean) / ((double)fleet->items[i].samples + 1));

		if (!isnan(values[i]))
			consider(fleet, values, i, fmax(noise, LEAST_SHARE_SPREAD), row->symbol);
	}
}

static int by_score(const void *left, const void *right)
{
	const struct host_verdict *a = left, *b = right;

	return compare(fabs(b->score), fabs(a->score)) ?:
		       strcmp(a->profile->input->path, b->profile->input->path);
}

static const struct profile_event *first_event(const summary_inputs *inputs)
{
	for (size_t i = 0; i < inputs->count; i++)
		for (size_t j = 0; j < inputs->items[i].profile->events.count; j++)
			if (inputs->items[i].profile->events.items[j].samples)
				return &inputs->items[i].profile->events.items[j];
	return NULL;
}

void fleet_measure(host_verdicts *fleet, const summary_inputs *inputs)
{
	/* A symbol below the least spread on every host cannot set one apart. */
	const struct summary_view view = { .threshold = LEAST_SHARE_SPREAD };
	const struct summary_options options = { .levels = { KEY_SYMBOL },
						 .axes = AXIS_GROUP,
						 .by_name = true,
						 .only_event = first_event(inputs),
						 .view = &view };
	g_autofree double *values = g_new0(double, inputs->count);
	__auto_summary struct summary *summary = NULL;
	summary_inputs hosts = { 0 };

	for (u32 i = 0; i < inputs->count; i++) {
		*array_push(&hosts) = (struct summary_input){ inputs->items[i].profile, i };
		*array_push(fleet) =
			(struct host_verdict){ .profile = inputs->items[i].profile, .value = NAN };
	}
	summary = summary_build(&hosts, &options);
	for (size_t i = 0; i < summary->columns.count; i++)
		fleet->items[summary->columns.items[i].group].samples +=
			summary->root->counts[i].samples;
	compare_amounts(fleet, values);
	for (size_t i = 0; i < summary->root->children.count; i++)
		compare_shares(fleet, summary, summary->root->children.items[i], values);
	for (size_t i = 0; i < fleet->count; i++)
		fleet->items[i].is_outlier =
			fleet->count > 2 && fabs(fleet->items[i].score) >= OUTLIER_SCORE;
	array_sort(fleet, by_score);
	array_free(&hosts);
}
