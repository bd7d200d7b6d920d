// SPDX-License-Identifier: GPL-2.0-or-later
/* The order of the sections, and the two that are about the trace as a whole. */
#include "render/trace/page.h"

#include "base/text.h"
#include "recording/ki/types.h"

#define FINDINGS_ON_A_SCREEN 4
#define MAX_TYPOS 2
#define NAMES_A_LINE 7

static void fill_finding(struct row *row, const void *item)
{
	const struct trace_finding *finding = item;

	cell_name(row, "kind", NULL, finding->kind);
	cell_text(row, "text", NULL, finding->text);
	cell_text(row, "evidence", NULL, finding->evidence);
	cell_ns(row, "cost_ns", NULL, finding->cost_ns);
	row_note(row, "%td. %s", finding - page_of(row)->result->findings.items + 1, finding->text);
	row_note(row, "   %s", finding->evidence);
	cell_command(row, finding->command, strlen("1. "));
}

static void section_findings(struct row *row)
{
	const struct trace_result *result = page_of(row)->result;
	struct trust_flaw flaw = trust_worst(page_of(row)->report->trust);
	struct table table = {
		.key = "findings",
		.title = "Findings, the costliest first",
		.fill = fill_finding,
		.item_size = sizeof(struct trace_finding),
		.text_rows = page_of(row)->brief ? FINDINGS_ON_A_SCREEN : 0,
	};

	if (!result->findings.count) {
		row_heading(row, "Findings");
		if (flaw.is_grave)
			row_note(row, "  None, but that proves little: %s.", flaw.text);
		else
			row_note(row, "  None: no slow requests, contended lock, crowded CPU, "
				      "throttling, slow I/O or lack of memory.");
		table.title = NULL;
	}
	row_list(row, &table, result->findings.items, result->findings.count);
}

const struct trace_section findings_section = { "findings", section_findings };

struct type_count {
	const char *name;
	u64 count;
};

static void fill_type_count(struct row *row, const void *item)
{
	const struct type_count *type = item;

	cell_name(row, "type", "TYPE", type->name);
	cell_count(row, "count", "COUNT", type->count);
	cell_percent(row, NULL, "SHARE", type->count, page_of(row)->result->records);
}

/* The list ends with a count of 0. */
static void fill_type_counts(struct row *row, const void *item)
{
	for (const struct type_count *type = item; type->count; type++)
		cell_count(row, type->name, NULL, type->count);
}

static void section_records(struct row *row)
{
	static const struct table table = {
		.key = "record_types",
		.title = "Records",
		.fill = fill_type_count,
		.item_size = sizeof(struct type_count),
		.sort = "count",
	};
	const u64 *counts = page_of(row)->result->type_counts;
	struct type_count types[KI_TYPE_BITS + 1] = { 0 };
	u64 others = 0;
	size_t count = 0;

	for (u32 bit = 0; bit < KI_TYPE_BITS; bit++) {
		if (!ki_types[bit].name)
			others += counts[bit];
		else if (counts[bit])
			types[count++] = (struct type_count){ ki_types[bit].name, counts[bit] };
	}
	if (others)
		types[count++] = (struct type_count){ "other", others };
	if (row_format(row) == TABLE_JSON)
		row_object(row, table.key, NULL, fill_type_counts, types);
	else
		page_list(row, &table, types, count);
}

const struct trace_section records_section = { "records", section_records, .is_minor = true };

#define SECTION_ROW(name) &name##_section,

static const struct trace_section *const sections[] = { TRACE_SECTIONS(SECTION_ROW) };

/* The analyses of the sections that have their own. */
struct trace_analyses {
	struct trace_history *history;
	struct trace_observer first, observers[ARRAY_SIZE(sections)];
	void *states[ARRAY_SIZE(sections)];
};

u32 trace_section_bit(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(sections); i++)
		if (!strcmp(name, sections[i]->name))
			return 1U << i;
	return 0;
}

const char *trace_section_nearest(const char *name)
{
	for (unsigned int typos = 0; typos <= MAX_TYPOS; typos++)
		for (size_t i = 0; i < ARRAY_SIZE(sections); i++)
			if (text_distance(name, sections[i]->name) == typos)
				return sections[i]->name;
	return NULL;
}

char *trace_section_names(void)
{
	GString *names = g_string_new(NULL);

	for (size_t i = 0; i < ARRAY_SIZE(sections); i++)
		g_string_append_printf(names, "%s%s%s", i ? "," : "",
				       i % NAMES_A_LINE ? " " : "\n  ", sections[i]->name);
	return g_string_free(names, false);
}

static bool has_section(const struct trace_view *view, size_t index)
{
	if (view->sections)
		return view->sections >> index & 1;
	if (sections[index]->is_minor && view->table.format == TABLE_TEXT)
		return false;
	return !sections[index]->analysis && !sections[index]->only_by_name;
}

static u32 stacks_shown(const struct trace_view *view)
{
	u32 kinds = 0;

	for (size_t i = 0; i < ARRAY_SIZE(sections); i++)
		if (has_section(view, i))
			kinds |= sections[i]->stacks;
	return kinds;
}

const char *trace_view_needs_recording(const struct trace_view *view)
{
	for (size_t i = 0; i < ARRAY_SIZE(sections); i++)
		if (sections[i]->analysis && has_section(view, i))
			return sections[i]->name;
	return NULL;
}

static bool needs_analysis(const struct trace_view *view, const struct input *input, size_t index)
{
	const struct section_analysis *analysis = sections[index]->analysis;
	bool shows_findings = !view->sections || view->sections & trace_section_bit("findings");

	return analysis && (has_section(view, index) || (shows_findings && analysis->has_findings &&
							 analysis->has_findings(input)));
}

/* Leaves view->analyses NULL if it needs none. */
static int start_analyses(struct trace_view *view, const struct input *input, struct err *err)
{
	struct trace_analyses *analyses;
	struct trace_observer *last;
	size_t history_size = 0;
	int ret = 0;

	for (size_t i = 0; i < ARRAY_SIZE(sections); i++)
		if (needs_analysis(view, input, i))
			history_size = max(history_size, sections[i]->analysis->history_size);
	if (!history_size)
		return 0;
	analyses = view->analyses = g_new0(struct trace_analyses, 1);
	analyses->history = trace_history_new(history_size);
	analyses->first = trace_history_observer(analyses->history);
	last = &analyses->first;
	for (size_t i = 0; !ret && i < ARRAY_SIZE(sections); i++) {
		if (!needs_analysis(view, input, i))
			continue;
		analyses->states[i] =
			sections[i]->analysis->start(analyses->history, &analyses->observers[i]);
		if (sections[i]->analysis->prepare)
			ret = sections[i]->analysis->prepare(analyses->states[i], view, input,
							     &analyses->observers[i], err);
		last->next = &analyses->observers[i];
		last = &analyses->observers[i];
	}
	return ret;
}

int trace_view_load(struct trace_view *view, struct trace_report **report, struct input *input,
		    unsigned int jobs, struct err *err)
{
	int ret = start_analyses(view, input, err) ?:
			  trace_load(report, input, view->analyses ? &view->analyses->first : NULL,
				     jobs, err);

	if (ret)
		return ret;
	must(arguments_load(&view->arguments, &input->recording));
	for (size_t i = 0; view->analyses && i < ARRAY_SIZE(sections); i++)
		if (view->analyses->states[i])
			sections[i]->analysis->finish(view->analyses->states[i], input, *report,
						      has_section(view, i));
	trace_check_tally_stacks(*report, stacks_shown(view));
	return 0;
}

void trace_view_unload(struct trace_view *view)
{
	arguments_free(&view->arguments);
	if (!view->analyses)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(sections); i++)
		if (view->analyses->states[i])
			sections[i]->analysis->free(view->analyses->states[i]);
	trace_history_free(view->analyses->history);
	g_free(take_ptr(view->analyses));
}

static void fill_report(struct row *row, const void *item)
{
	const struct trace_view *view = page_of(row)->view;

	page_open(row);
	for (size_t i = 0; i < ARRAY_SIZE(sections); i++) {
		page_of(row)->analysis = view->analyses ? view->analyses->states[i] : NULL;
		if ((has_section(view, i) || (!view->sections && sections[i]->leads)) &&
		    (page_of(row)->analysis || !sections[i]->analysis))
			sections[i]->fill(row);
	}
	if (page_of(row)->brief)
		row_heading(
			row,
			"For more, name a section: requests, stalls, critical-path, locks, tasks "
			"or another in --help.");
}

int trace_render(FILE *out, const struct trace_view *view, const struct trace_report *report,
		 struct err *err)
{
	return page_render(out, view, report, fill_report, NULL, err);
}
