// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/common/count_metrics.h"

#include <math.h>

#include "base/file.h"
#include "base/text.h"
#include "cli/common/count_derive.h"

#define LEVEL_INDENT 2
#define MIN_NAME_WIDTH 20
/* How far outside 0 to 1 the usual error of the counters can put a share. */
#define SHARE_TOLERANCE 0.03

struct row {
	const struct counting *counting;
	const struct count_tally *tallies;
};

struct label {
	char text[LIST_MAX_NAME + 64];
};

static struct formula_value count_input(void *context, const struct metric_input *input)
{
	const struct row *row = context;
	const struct count_column *column = &row->counting->columns.items[input->column];
	const struct count_tally *tally = &row->tallies[input->column];
	u64 scaled;

	if (!count_scaled(column, tally, &scaled))
		return (struct formula_value){ NAN, 0 };
	/* A percentage of 0 is kept for what was not counted at all. */
	return (struct formula_value){ scaled, fmax(count_percent(column, tally), 0.01) };
}

void count_metrics_evaluate(const struct count_report *report, const struct count_tally *row,
			    u64 length_ns)
{
	if (report->metrics->metrics.count)
		metrics_evaluate(report->metrics, count_input,
				 &(struct row){ report->counting, row }, length_ns);
}

/* The row of one CPU has the events, and so the metrics, of only its own kind of core. */
static bool is_in_row(const struct count_report *report, const struct count_tally *row,
		      const struct metric *metric)
{
	bool opened = false;

	for (size_t i = 0; *metric->pmu && i < report->counting->columns.count; i++) {
		const struct count_column *column = &report->counting->columns.items[i];

		if (strcmp(column->event.codes[column->code].pmu, metric->pmu))
			continue;
		if (row[i].present)
			return true;
		opened |= column->opened;
	}
	return !opened;
}

static struct label label_of(const struct metric *metric, bool indented)
{
	int indent = indented && metric->in_tree ? LEVEL_INDENT * (metric->listed->level - 1) : 0;
	const char *slash = *metric->pmu ? "/" : "";
	struct label label;

	snprintf(label.text, sizeof(label.text), "%*s%s%s%s%s", indent, "", metric->pmu, slash,
		 metric->name, slash);
	return label;
}

/* A figure whose events were all counted can still come from a division by 0. */
static const char *why_missing(struct formula_value result)
{
	return result.percent_counted ? "undefined" : "not counted";
}

static void print_text_metric(FILE *out, int width, const struct metric *metric,
			      struct formula_value result)
{
	bool share = metric_is_share(metric->listed);

	fprintf(out, "  %-*s", width, label_of(metric, true).text);
	if (isnan(result.value)) {
		fprintf(out, " %18s\n", why_missing(result));
		return;
	}
	if (share)
		fprintf(out, " %16.1f %%", 100 * result.value);
	else
		fprintf(out, fabs(result.value) < 1e6 ? " %18.6g" : " %18.0f", result.value);
	fprintf(out, " %8.2f", result.percent_counted);
	if (!share && metric->listed->unit) {
		fputs("  ", out);
		text_put(out, metric->listed->unit);
	}
	fputs(result.percent_counted < 100 ? "  (estimated)\n" : "\n", out);
}

void count_metrics_print_text(const struct count_report *report, const struct count_tally *row,
			      u64 length_ns)
{
	const struct metric_plan *plan = report->metrics;
	const struct metric *metrics = plan->metrics.items;
	int width = MIN_NAME_WIDTH;

	count_metrics_evaluate(report, row, length_ns);
	for (size_t i = 0; i < plan->metrics.count; i++)
		width = max(width, (int)strlen(label_of(&metrics[i], true).text));
	for (size_t i = 0; i < plan->metrics.count; i++) {
		if (!i || metrics[i].in_tree != metrics[i - 1].in_tree)
			fprintf(report->out, "\n  %-*s %18s %8s\n", width,
				metrics[i].in_tree ? "TOP-DOWN" : "METRIC",
				metrics[i].in_tree ? "SHARE OF SLOTS" : "VALUE", "COUNTED%");
		if (is_in_row(report, row, &metrics[i]))
			print_text_metric(report->out, width, &metrics[i],
					  metric_value(plan, &metrics[i]));
	}
}

void count_metrics_print_brief(const struct count_report *report, const struct count_tally *row,
			       s32 id, u64 length_ns)
{
	const struct metric_plan *plan = report->metrics;

	count_metrics_evaluate(report, row, length_ns);
	for (size_t i = 0; i < plan->metrics.count; i++) {
		const struct metric *metric = &plan->metrics.items[i];
		struct formula_value result = metric_value(plan, metric);

		if (!is_in_row(report, row, metric))
			continue;
		if (id >= 0)
			fprintf(report->out, "%d,", id);
		text_put_csv(report->out, label_of(metric, false).text);
		if (isnan(result.value))
			fprintf(report->out, ",%s", why_missing(result));
		else
			fprintf(report->out, ",%.9g", result.value);
		fprintf(report->out, ",%.2f\n", result.percent_counted);
	}
}

json_t *count_metrics_json(const struct count_report *report, const struct count_tally *row,
			   u64 length_ns)
{
	const struct metric_plan *plan = report->metrics;
	json_t *array = plan->metrics.count ? json_array() : NULL;

	count_metrics_evaluate(report, row, length_ns);
	for (size_t i = 0; i < plan->metrics.count; i++) {
		const struct metric *metric = &plan->metrics.items[i];
		const struct list_metric *listed = metric->listed;
		struct formula_value result = metric_value(plan, metric);

		if (!is_in_row(report, row, metric))
			continue;
		json_array_append_new(
			array,
			json_pack("{ss si so? so ss* ss*}", "name", metric->name, "level",
				  listed->level, "value",
				  isnan(result.value) ? NULL : json_real(result.value),
				  "percent_counted", count_percent_json(result.percent_counted),
				  "unit", metric_is_share(listed) ? "fraction" : listed->unit,
				  "core", *metric->pmu ? metric->pmu : NULL));
	}
	return array;
}

/* Metrics that lack the same event share one warning. */
static void note_problem(struct count_report *report, const struct metric *metric)
{
	const struct metric_plan *plan = report->metrics;
	size_t others = 0;

	for (size_t i = 0; i < plan->metrics.count; i++) {
		const struct metric *other = &plan->metrics.items[i];

		if (other->problem != metric->problem)
			continue;
		if (other < metric)
			return;
		others += other > metric;
	}
	if (others)
		count_report_note(report, "%s and %zu more are not counted: %s",
				  label_of(metric, false).text, others, metric->problem);
	else
		count_report_note(report, "%s is not counted: %s", label_of(metric, false).text,
				  metric->problem);
}

static void note_missing(struct count_report *report)
{
	const struct metric_plan *plan = report->metrics;

	for (unsigned int core = 0; core < EVENT_MAX_CORE_KINDS; core++)
		if (plan->cores_without_tree >> core & 1)
			count_report_note(report,
					  "the time on %s is left out: it has no top-down formulas",
					  plan->catalog->cores[core].pmu);
	for (size_t i = 0; i < plan->metrics.count; i++)
		if (plan->metrics.items[i].problem)
			note_problem(report, &plan->metrics.items[i]);
	for (size_t i = 0; i < plan->inputs.count; i++) {
		const struct metric_input *input = &plan->inputs.items[i];

		if (input->needed && report->counting->columns.items[input->column].left_out)
			count_report_note(
				report,
				"the kernel refuses %s here, so the metrics that need it are not counted",
				input->name);
	}
}

static void note_estimates(struct count_report *report, double percent_counted)
{
	s64 watchdog = 0;

	file_read_number("/proc/sys/kernel/nmi_watchdog", &watchdog);
	count_report_note(
		report,
		"the events were multiplexed%s, so metrics are estimated from as little as %.0f %% of the time",
		watchdog ? " (the NMI watchdog holds a counter)" : "", floor(percent_counted));
}

void count_metrics_note_limits(struct count_report *report, const struct count_tally *total,
			       u64 length_ns)
{
	const struct metric_plan *plan = report->metrics;
	const struct metric *impossible = NULL;
	double least_counted = 100;

	note_missing(report);
	count_metrics_evaluate(report, total, length_ns);
	for (size_t i = 0; i < plan->metrics.count; i++) {
		const struct metric *metric = &plan->metrics.items[i];
		struct formula_value result = metric_value(plan, metric);

		if (!isnan(result.value))
			least_counted = fmin(least_counted, result.percent_counted);
		if (!impossible && metric->in_tree && metric->listed->level <= 2 &&
		    fabs(result.value - 0.5) > 0.5 + SHARE_TOLERANCE)
			impossible = metric;
	}
	if (least_counted < 100)
		note_estimates(report, least_counted);
	if (impossible)
		count_report_note(
			report,
			"%s is %.0f %%, which cannot be: the counts disagree; count a longer or steadier run",
			label_of(impossible, false).text,
			100 * metric_value(plan, impossible).value);
}
