// SPDX-License-Identifier: GPL-2.0-or-later
/* The functions and markers that the user probed. */
#include "analysis/trace/probes.h"
#include "render/trace/page.h"

#define PROBES_DETAILED 4
#define CALLER_ROWS 4

static void fill_caller(struct row *row, const void *item)
{
	const struct probe_caller *caller = item;

	cell_count(row, "count", "COUNT", caller->count);
	cell_rare_ns(row, "total_ns", "TOTAL", caller->total_ns);
	cell_rare_ns(row, "max_ns", "LONGEST", caller->max_ns);
	cell_stack(row, caller->stack);
}

static void row_details(struct row *row, const struct probe *probe)
{
	const struct table callers = {
		.key = "stacks",
		.title = probe->callers.count ? "" : NULL,
		.fill = fill_caller,
		.item_size = sizeof(struct probe_caller),
		.sort = probe->is_marker ? "count" : "total_ns",
		.text_rows = CALLER_ROWS,
	};
	g_autofree char *command = probe->slowest.task ? request_command(&probe->slowest) : NULL;

	row_heading(row, "%s in %s", probe->name, probe->file);
	if (!probe->count)
		row_note(row, "No recorded task came there. The compiler may have inlined it.");
	else if (!probe->with_stacks)
		row_note(row, "For its callers, record with -g.");
	else if (probe->with_stacks < probe->count)
		row_note(row, "Only %llu of the %llu have stacks, and only those are counted here:",
			 probe->with_stacks, probe->count);
	row_list(row, &callers, probe->callers.items, probe->callers.count);
	if (!command)
		return;
	row_note(row, "The longest call:");
	row_command(row, command);
}

static void fill_probe(struct row *row, const void *item)
{
	const struct probe *probe = item;
	const struct histogram *durations = &probe->durations;

	cell_name(row, "name", "PROBE", probe->name);
	cell_text(row, "file", NULL, probe->file);
	cell_bool(row, "is_marker", NULL, probe->is_marker);
	cell_count(row, "count", "COUNT", probe->count);
	cell_rare_count(row, "unfinished", "UNFINISHED",
			probe->is_marker ? 0 : probe->count - durations->count);
	cell_ns(row, "total_ns", "TOTAL", durations->total);
	cell_ns(row, "p50_ns", "P50", histogram_percentile(durations, 50));
	cell_ns(row, "p90_ns", "P90", histogram_percentile(durations, 90));
	cell_ns(row, "p99_ns", "P99", histogram_percentile(durations, 99));
	cell_ns(row, "max_ns", "LONGEST", durations->max);
	cell_count(row, "with_stacks", NULL, probe->with_stacks);
	if (row_wants_nested(row))
		row_details(row, probe);
}

static void fill_probes(struct row *row)
{
	const probe_list *probes = page_of(row)->analysis;
	struct table table = {
		.key = "probes",
		.title = "Probes",
		.fill = fill_probe,
		.item_size = sizeof(struct probe),
		.sort = "total_ns",
		.text_details = page_of(row)->view->table.top ?: PROBES_DETAILED,
	};

	row_list(row, &table, probes->items, probes->count);
	if (!probes->count)
		row_note(row, "  Nothing was probed. Record with --probe=FILE:FUNCTION.");
}

static void *start(const struct trace_history *history, struct trace_observer *observer)
{
	probe_list *probes = g_new0(probe_list, 1);

	*observer = probes_observer(probes);
	return probes;
}

static int prepare(void *probes, const struct trace_view *view, const struct input *input,
		   struct trace_observer *observer, struct err *err)
{
	probes_load(probes, input);
	return 0;
}

static void finish(void *probes, struct input *input, struct trace_report *report, bool is_shown)
{
	probes_finish(probes, report->symbols);
}

static void release(void *probes)
{
	probes_free(probes);
	g_free(probes);
}

/* It has no use for the history, so it asks for the least. */
static const struct section_analysis analysis = { 1, start, finish, release, .prepare = prepare };

const struct trace_section probes_section = { "probes", fill_probes, .analysis = &analysis };
