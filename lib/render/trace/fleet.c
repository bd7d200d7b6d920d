// SPDX-License-Identifier: GPL-2.0-or-later
/* Several hosts side by side, and which of them stands out. */
#include "render/trace/page.h"

#include <math.h>

static void cells_host(struct row *row, const struct host *host, bool titled)
{
	cell_name(row, "host", titled ? "HOST" : NULL, *host->name ? host->name : NULL);
	cell_name(row, "path", titled ? "RECORDING" : NULL, host->path);
}

static struct figure format_metric(enum host_metric metric, double value)
{
	struct figure figure;

	if (host_metrics[metric].is_time)
		return format_ns((u64)value);
	snprintf(figure.text, sizeof(figure.text), "%.1f%%", value);
	return figure;
}

static void fill_outlier(struct row *row, const void *item)
{
	const struct host_outlier *outlier = item;
	const struct host *host = outlier->host;
	double value = host->values[outlier->metric];

	cells_host(row, host, false);
	cell_name(row, "metric", NULL, host_metrics[outlier->metric].key);
	cell_real(row, "value", NULL, value);
	cell_real(row, "typical", NULL, outlier->measure.typical);
	cell_real(row, "score", NULL, outlier->measure.score);
	row_note(row, "%s%s(%s) stands out in %s: %s, against %s elsewhere.", host->name,
		 *host->name ? " " : "", host->path, host_metrics[outlier->metric].phrase,
		 format_metric(outlier->metric, value).text,
		 format_metric(outlier->metric, outlier->measure.typical).text);
}

static void fill_host(struct row *row, const void *item)
{
	const struct host *host = item;

	cells_host(row, host, true);
	cell_bool(row, "outlier", NULL, host->score >= OUTLIER_SCORE);
	cell_real(row, "score", "SCORE", host->score);
	cell_ns(row, "span_ns", "LENGTH", host->span_ns);
	for (int i = 0; i < HOST_METRICS; i++) {
		const struct host_metric_info *metric = &host_metrics[i];
		double value = host->values[i];

		/* Text leaves out a share that is zero on every host. */
		if (isnan(value) || (!value && !metric->is_time && row_format(row) == TABLE_TEXT))
			cell_absent(row, metric->key, metric->title);
		else if (metric->is_time)
			cell_ns(row, metric->key, metric->title, (u64)value);
		else
			cell_percent(row, metric->key, metric->title, value, 100);
	}
	cell_count(row, "records", NULL, host->records);
	cell_count(row, "lost", NULL, host->lost);
	cell_bool(row, "complete", NULL, host->complete);
	cell_text(row, "finding", NULL, host->finding);
	if (host->finding)
		row_note(row, "%s", host->finding);
}

static void fill_fleet(struct row *row, const void *item)
{
	static const struct table outliers = {
		.key = "outliers",
		.title = "Outliers, the farthest first",
		.fill = fill_outlier,
		.item_size = sizeof(struct host_outlier),
		.text_rows = NESTED_ROWS,
	};
	static const struct table hosts = {
		.key = "hosts",
		.title = "Hosts",
		.fill = fill_host,
		.item_size = sizeof(struct host),
		.sort = "score",
		.text_rows = 2 * SECTION_ROWS,
	};
	const struct fleet *fleet = item;

	row_trust(row, &fleet->trust, TRUST_RECORDS);
	row_list(row, &outliers, fleet->outliers.items, fleet->outliers.count);
	row_list(row, &hosts, fleet->hosts.items, fleet->hosts.count);
}

int trace_render_fleet(FILE *out, const struct trace_view *view, const struct fleet *fleet,
		       struct err *err)
{
	return table_render(out, &view->table, fill_fleet, fleet, err);
}
