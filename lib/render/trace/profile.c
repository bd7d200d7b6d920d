// SPDX-License-Identifier: GPL-2.0-or-later
/* Where tasks were busy: by the recording's samples, as in opreport, or else by the hardclock. */
#include "base/must.h"
#include "render/trace/page.h"

struct share {
	const struct trace_tally *samples;
	u64 whole; /* the weight of the list that they are in */
};

static void fill_function(struct row *row, const void *item)
{
	const struct share *share = item;
	const struct trace_tally *samples = share->samples;
	const struct trace_stack *stack = samples->of.stack;
	const struct symbol *symbol =
		trace_stack_is_sample(stack) ? stack->sample->calls.frames[0]->symbol : NULL;

	cell_count(row, "count", "SAMPLES", samples->count);
	cell_percent(row, "percent", "SHARE", samples->profile.weight, share->whole);
	if (symbol)
		cell_name(row, "function", "FUNCTION", symbol->name);
	else
		cell_function(row, "FUNCTION", stack, false);
	cell_text(row, "image", NULL, symbol ? symbol->image->path : NULL);
	cell_text(row, NULL, "IN", symbol ? symbol->image->name : NULL);
}

static void fill_function_total(struct row *row, const void *item)
{
	fill_function(row, item);
	cells_top_task(row, ((const struct share *)item)->samples);
}

static void fill_stack_total(struct row *row, const void *item)
{
	fill_function_total(row, item);
	cell_stack(row, ((const struct share *)item)->samples->of.stack);
}

static void row_shares(struct row *row, struct table table, const struct trace_tally *list,
		       size_t depth)
{
	ARRAY(struct share) shares = { 0 };
	tally_array merged = { 0 };
	u64 whole;

	if (!row_wants(row, table.key))
		return;
	whole = trace_tallies_weight(list);
	trace_tallies_by_name(&merged, page_of(row)->report->symbols, list, depth);
	for (size_t i = 0; i < merged.count; i++)
		*array_push(&shares) = (struct share){ &merged.items[i], whole };
	table.item_size = sizeof(struct share);
	table.sort = "percent";
	page_list(row, &table, shares.items, shares.count);
	array_free(&shares);
	array_free(&merged);
}

void row_task_functions(struct row *row, const struct trace_task *task)
{
	static const struct table table = {
		.key = "functions",
		.title = "Busy in",
		.fill = fill_function,
		.text_rows = NESTED_ROWS,
	};

	row_shares(row, table, trace_task_profile(page_of(row)->report, task), 1);
}

static void section_profile(struct row *row)
{
	static const struct table functions = {
		.key = "functions",
		.title = "Profile: where the CPUs were busy",
		.fill = fill_function_total,
		.text_rows = SECTION_ROWS,
	};
	static const struct table stacks = {
		.key = "profile",
		.title = "Profile by stack",
		.fill = fill_stack_total,
		.text_rows = STACK_ROWS,
	};
	const struct trace_tally *samples = trace_profile(page_of(row)->report);

	if (row_format(row) != TABLE_CSV || page_of(row)->view->table.list)
		row_shares(row, functions, samples, 1);
	if (!page_of(row)->brief)
		row_shares(row, stacks, samples, TRACE_MOST_FRAMES);
}

const struct trace_section profile_section = { "profile", section_profile, 1 << TALLY_PROFILE };
