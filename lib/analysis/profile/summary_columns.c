// SPDX-License-Identifier: GPL-2.0-or-later
/* What makes two things the same across a summary's inputs, and the columns that follow from it. */
#include "analysis/profile/summary_builder.h"

/* Takes over the description. */
static u32 number_of_text(struct summary_builder *builder, char *description)
{
	u32 number = GPOINTER_TO_UINT(g_hash_table_lookup(builder->numbers, description));

	if (!number)
		number = g_hash_table_size(builder->numbers) + 1;
	g_hash_table_insert(builder->numbers, description, GUINT_TO_POINTER(number));
	return number;
}

u32 number_of_pair(struct summary_builder *builder, u32 first, u32 second)
{
	u64 key = (u64)first << 32 | second;
	u32 number = map_get(&builder->pairs, key);

	if (!number) {
		number = builder->pairs.count + 1;
		must(map_set(&builder->pairs, key, number));
	}
	return number;
}

u32 number_of_image(struct summary_builder *builder, const struct image *image)
{
	if (builder->inputs->count == 1)
		return image->id;
	if (!builder->options->by_name)
		return number_of_text(builder, g_strconcat("image ", image->path, NULL));
	/* Two builds of one program are compared even if their names differ. */
	return number_of_text(
		builder,
		g_strconcat("image ", image == builder->only_program ? "" : image->name, NULL));
}

u32 number_of_symbol(struct summary_builder *builder, const struct symbol *symbol)
{
	if (builder->inputs->count == 1)
		return symbol->id;
	return number_of_text(builder, g_strdup_printf("symbol %u %d %s",
						       number_of_image(builder, symbol->image),
						       symbol->reason, symbol->name));
}

u32 number_of_location(struct summary_builder *builder, const struct location *location)
{
	if (builder->inputs->count == 1)
		return location->id;
	return number_of_text(builder,
			      g_strdup_printf("location %s %llx", location->symbol->image->build_id,
					      location->offset));
}

static u32 number_of_event(struct summary_builder *builder, const struct profile_event *event)
{
	return number_of_text(
		builder, g_strdup_printf("event %llu %llu %s %s",
					 builder->options->by_name ? 0 : event->count,
					 builder->options->merge_unit_masks ? 0 : event->unit_mask,
					 event->core ?: "", event->name));
}

static const struct image *only_program(const struct profile *profile)
{
	for (size_t i = 1; i < profile->stacks.count; i++)
		if (profile->stacks.items[i].task->program !=
		    profile->stacks.items[0].task->program)
			return NULL;
	return profile->stacks.count ? profile->stacks.items[0].task->program : NULL;
}

static bool each_runs_one_program(const summary_inputs *inputs)
{
	for (size_t i = 0; i < inputs->count; i++)
		if (!only_program(inputs->items[i].profile))
			return false;
	return true;
}

void summary_start_input(struct summary_builder *builder, const struct summary_input *input)
{
	const struct profile_event *only = builder->options->only_event;
	const struct profile *profile = input->profile;

	builder->input = input;
	if (builder->options->by_name && each_runs_one_program(builder->inputs))
		builder->only_program = only_program(profile);
	map_free(&builder->symbol_rows);
	builder->event_numbers.count = 0;
	for (size_t i = 0; i < profile->events.count; i++) {
		const struct profile_event *event = &profile->events.items[i];
		u32 number = event->selected ? number_of_event(builder, event) : 0;

		*array_push(&builder->event_numbers) =
			only && number != number_of_event(builder, only) ? 0 : number;
	}
}

static u32 number_of_column(struct summary_builder *builder, const struct summary_column *column)
{
	u32 number = number_of_pair(builder, column->event_number, column->group);

	if (!(builder->options->axes & ~AXIS_GROUP))
		return number;
	number = number_of_pair(builder, number_of_pair(builder, number, column->pid), column->tid);
	return number_of_pair(builder, number, column->cpu);
}

/* Adds the column if it is new. */
size_t summary_find_column(struct summary_builder *builder, u32 event,
			   const struct profile_task *task, u32 cpu)
{
	u32 axes = builder->options->axes;
	struct summary_column column = {
		.event = &builder->input->profile->events.items[event],
		.event_number = builder->event_numbers.items[event],
		.group = axes & AXIS_GROUP ? builder->input->group : ID_ALL,
		.pid = task && axes & AXIS_PID ? task->pid : ID_ALL,
		.tid = task && axes & AXIS_TID ? task->tid : ID_ALL,
		.cpu = axes & AXIS_CPU ? cpu : ID_ALL,
	};
	u32 number = number_of_column(builder, &column);

	if (!map_get(&builder->columns, number)) {
		*array_push(&builder->summary->columns) = column;
		must(map_set(&builder->columns, number, builder->summary->columns.count));
	}
	return map_get(&builder->columns, number) - 1;
}

static int by_column(const void *left, const void *right)
{
	const struct summary_column *a = left, *b = right;
	int order = compare(a->group, b->group);

	if (!order)
		order = compare(a->event_number, b->event_number);
	if (!order)
		order = compare(a->pid, b->pid);
	if (!order)
		order = compare(a->tid, b->tid);
	return order ?: compare(a->cpu, b->cpu);
}

static void find_columns_of_input(struct summary_builder *builder)
{
	const struct profile *profile = builder->input->profile;
	const u32 *numbers = builder->event_numbers.items;

	/* An event without a sample is still shown. */
	for (u32 i = 0; i < profile->events.count; i++)
		if (numbers[i] &&
		    (!(builder->options->axes & ~AXIS_GROUP) || !profile->events.items[i].samples))
			summary_find_column(builder, i, NULL, ID_ALL);
	for (size_t i = 0; i < profile->stacks.count && builder->options->axes; i++) {
		const struct stored_stack *stack = &profile->stacks.items[i];

		if (numbers[stack->event])
			summary_find_column(builder, stack->event, stack->task, stack->cpu);
	}
	for (size_t i = 0; i < profile->arcs.count; i++) {
		const struct profile_arc *arc = &profile->arcs.items[i];

		if (numbers[arc->event])
			summary_find_column(builder, arc->event, arc->task, arc->cpu);
	}
}

void summary_find_columns(struct summary_builder *builder)
{
	struct summary *summary = builder->summary;

	for (size_t i = 0; i < builder->inputs->count; i++) {
		summary_start_input(builder, &builder->inputs->items[i]);
		find_columns_of_input(builder);
	}
	array_sort(&summary->columns, by_column);
	for (size_t i = 0; i < summary->columns.count; i++)
		must(map_set(&builder->columns,
			     number_of_column(builder, &summary->columns.items[i]), i + 1));
}
