// SPDX-License-Identifier: GPL-2.0-or-later
#include "render/profile/report.h"

struct summary_options report_summary_options(const struct report *report)
{
	struct summary_options options = {
		.separation = report->separation,
		.calls = report->calls,
		.inlined = report->inlined,
		.merge_unit_masks = report->merge & MERGE_UNIT_MASK,
		.by_name = report->compare,
		.view = &report->view,
	};

	for (size_t i = 0; i < report->inputs.count; i++)
		options.separation |= report->inputs.items[i].profile->separation;
	if (report->merge & MERGE_LIB || report->compare)
		options.separation &= ~(SEPARATE_LIBRARIES | SEPARATE_KERNEL_USERS);
	if (options.separation & SEPARATE_CPUS && !(report->merge & MERGE_CPU))
		options.axes |= AXIS_CPU;
	if (options.separation & SEPARATE_THREADS && !(report->merge & MERGE_TGID) &&
	    !report->tasks)
		options.axes |= report->merge & MERGE_TID ? AXIS_PID : AXIS_PID | AXIS_TID;
	if (report->compare)
		options.axes = AXIS_GROUP;
	return options;
}

int report_check_sides(const struct summary *summary, struct err *err)
{
	const struct summary_column *columns = summary->columns.items;

	if (summary->columns.count != 2 || columns[0].group == columns[1].group)
		return fail(err, -EINVAL,
			    "a comparison needs one event on each side; choose it with event:NAME");
	return 0;
}

static void fill_host(struct row *row, const void *item)
{
	const struct host_verdict *host = item;

	cell_name(row, "host", "HOST", host->profile->input->host);
	cell_count(row, "samples", "SAMPLES", host->samples);
	cell_bool(row, "outlier", "OUTLIER", host->is_outlier);
	cell_real(row, "score", "SCORE", host->score);
	cell_real(row, "value", "HERE", host->value);
	cell_real(row, "typical", "OTHERS", host->typical);
	cell_text(row, "unit", "UNIT",
		  host->symbol	? "percent" :
		  host->by_rate ? "samples/s" :
				  "samples");
	cell_text(row, "symbol", "DIFFERS MOST IN", host->symbol ? host->symbol->name : NULL);
	cell_name(row, "path", "RECORDING", host->profile->input->path);
}

static void note_outlier(struct row *row, const struct host_verdict *host)
{
	if (host->symbol)
		row_note(row, "Outlier: %s (%s) spends %.1f %% in %s, and the others %.1f %%.",
			 host->profile->input->host, host->profile->input->path, host->value,
			 host->symbol->name, host->typical);
	else
		row_note(row, "Outlier: %s (%s) has %.0f samples%s, and the others %.0f.",
			 host->profile->input->host, host->profile->input->path, host->value,
			 host->by_rate ? " a second" : "", host->typical);
}

static void fill_outlier(struct row *row, const void *item)
{
	const struct host_verdict *host = item;

	cell_name(row, "host", NULL, host->profile->input->host);
	cell_name(row, "path", NULL, host->profile->input->path);
}

void row_fleet(struct row *row, const void *item)
{
	static const struct table table = {
		.key = "hosts",
		.title = "",
		.fill = fill_host,
		.item_size = sizeof(struct host_verdict),
		.whole = true,
	};
	const struct report *report = item;
	const host_verdicts *fleet = &report->fleet;

	if (!fleet->count)
		return;
	row_list(row, &table, fleet->items, fleet->count);
	if (fleet->items[0].is_outlier) {
		row_object(row, "outlier", NULL, fill_outlier, fleet->items);
		note_outlier(row, fleet->items);
		return;
	}
	cell_absent(row, "outlier", NULL);
	row_note(
		row,
		fleet->count > 2 ?
			"No host stands out." :
			"It takes three recordings to say which is odd; compare two with { OLD } { NEW }.");
}
