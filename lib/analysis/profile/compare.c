// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/profile/compare.h"

#include <math.h>

#include "analysis/outlier.h"
#include "analysis/trace/requests.h"
#include "base/must.h"

#define FALSE_ALARM_CHANCE 0.01
/* Healthy hosts differ by this many percentage points, however long they are sampled. */
#define LEAST_SHARE_SPREAD 2.0

const char *const cost_basis_names[] = { "run", "second", "request", NULL };

/* Bonferroni's correction: any of the rows could raise the false alarm. */
static bool exceeds_noise(const struct summary *summary, const struct summary_row *row,
			  double sigmas)
{
	double rows = row == summary->root ? 1 : (double)(summary->rows.count - 1);

	return erfc(sigmas / M_SQRT2) * rows < FALSE_ALARM_CHANCE;
}

/* How many samples of equal weight would have the same noise. */
static double effective_samples(struct tally tally)
{
	return (double)tally.weight * (double)tally.weight / tally.variance;
}

struct share_change share_change_measure(const struct summary *summary,
					 const struct summary_row *row)
{
	const struct tally *part = row->counts, *whole = summary->root->counts;
	double before = tally_percent(part[0], whole[0]), after = tally_percent(part[1], whole[1]);
	struct share_change change = { .percent =
					       before > 0 ? 100 * (after - before) / before : NAN };
	double old_count, new_count, pooled, error;

	if (!whole[0].weight || !whole[1].weight)
		return change;
	old_count = effective_samples(whole[0]);
	new_count = effective_samples(whole[1]);
	pooled = (before * old_count + after * new_count) / 100 / (old_count + new_count);
	error = sqrt(fmax(pooled * (1 - pooled), 0) * (1 / old_count + 1 / new_count));
	if (error <= 0)
		return change;
	change.sigmas = (after - before) / 100 / error;
	/* This is a two-proportion test with Yates's correction. */
	change.significant = exceeds_noise(
		summary, row, fabs(change.sigmas) - (1 / old_count + 1 / new_count) / 2 / error);
	return change;
}

static enum cost_basis default_basis(const summary_inputs *inputs)
{
	bool commands = true, timed = true;

	for (size_t i = 0; i < inputs->count; i++) {
		const struct input *input = inputs->items[i].profile->input;

		commands &= !!input->recording.manifest.command[0];
		timed &= input_duration_ns(input) > 0;
	}
	return commands || !timed ? PER_RUN : PER_SECOND;
}

/* operf --append adds a run of the command to a recording. */
static u32 runs_of(const struct input *input)
{
	const struct manifest *manifest = &input->recording.manifest;
	const struct filter *filter = &input->filter;
	u32 runs = 0;

	for (size_t i = 0; manifest->command[0] && i < manifest->runs.count; i++)
		runs += manifest->runs.items[i].end > filter->from &&
			(!filter->to || manifest->runs.items[i].start < filter->to);
	return max(runs, 1U);
}

static int count_requests(struct input *input, double *count, struct err *err)
{
	__cleanup(cleanup_trace_report) struct trace_report *report = NULL;
	struct requests *requests = requests_new(NULL);
	struct trace_observer observer = requests_observer(requests);
	int ret = input_has_requests(input) ? trace_load_alone(&report, input, &observer, err) : 0;

	if (report)
		requests_finish(requests, report);
	/* A request that lost records has no duration, but it had its cost. */
	for (size_t i = 0; i < requests->endpoints.count; i++)
		*count += (double)(requests->endpoints.items[i]->durations.count +
				   requests->endpoints.items[i]->unknown);
	requests_free(requests);
	if (ret || *count > 0)
		return ret;
	return fail(
		err, -ENODATA,
		"%s shows no request to a server; record one with --trace=light, or give --per=second",
		input->path);
}

static int measure(struct input *input, enum cost_basis per, double *amount, struct err *err)
{
	if (per == PER_REQUEST)
		return count_requests(input, amount, err);
	*amount = per == PER_RUN ? runs_of(input) : (double)input_duration_ns(input) / NS_PER_S;
	if (*amount > 0)
		return 0;
	return fail(err, -ENODATA, "%s does not say for how long it was recorded; give --per=run",
		    input->path);
}

int comparison_start(struct comparison *comparison, const summary_inputs *inputs, struct err *err)
{
	int ret = 0;

	comparison->per = comparison->per ?: default_basis(inputs);
	for (size_t i = 0; !ret && i < inputs->count; i++) {
		double amount = 0;

		ret = measure(inputs->items[i].profile->input, comparison->per, &amount, err);
		comparison->divisors[inputs->items[i].group] += amount;
	}
	return ret;
}

static bool are_alike(const struct profile_event *a, const struct profile_event *b)
{
	return (a->is_time && b->is_time) ||
	       (!strcmp(a->name, b->name) && a->unit_mask == b->unit_mask);
}

/* The typical weight of the samples behind two tallies, of which one must have some. */
static double typical_weight(struct tally own, struct tally otherwise)
{
	return own.weight ? own.variance / (double)own.weight :
			    otherwise.variance / (double)otherwise.weight;
}

struct cost_change cost_change_measure(const struct comparison *comparison,
				       const struct summary *summary, const struct summary_row *row)
{
	const struct summary_column *columns = summary->columns.items;
	const double *divisors = comparison->divisors;
	const struct tally *part = row->counts;
	struct cost_change change = { .old_cost = (double)part[0].weight / divisors[0],
				      .new_cost = (double)part[1].weight / divisors[1],
				      .percent = NAN };
	double difference = change.new_cost - change.old_cost, steps[2], pooled;

	if (!are_alike(columns[0].event, columns[1].event))
		return change;
	change.verdict = "same";
	if (!part[0].weight && !part[1].weight)
		return (struct cost_change){ .verdict = change.verdict };
	if (part[0].weight)
		change.percent = 100 * difference / change.old_cost;
	/*
	 * Samples are taken as Poisson counts. A step is what one more of them adds to a side's
	 * cost, and the pooled cost is the best guess at both sides' if nothing has changed.
	 */
	for (int side = 0; side < 2; side++) {
		struct tally all = summary->root->counts[side];

		steps[side] =
			typical_weight(part[side], all.weight ? all : part[!side]) / divisors[side];
	}
	pooled = (change.old_cost * steps[1] + change.new_cost * steps[0]) / (steps[0] + steps[1]);
	if (exceeds_noise(summary, row,
			  (fabs(difference) - (steps[0] + steps[1]) / 2) /
				  sqrt(pooled * (steps[0] + steps[1]))))
		change.verdict = difference < 0 ? "better" : "worse";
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
