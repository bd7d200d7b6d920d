// SPDX-License-Identifier: GPL-2.0-or-later
/* Adds each stack to its rows. */
#include "analysis/profile/summary_builder.h"

static struct summary_row *new_row(struct summary *summary, const struct summary_row *model)
{
	size_t columns = summary->columns.count;
	struct summary_row *row = g_malloc0(sizeof(*row) + 2 * columns * sizeof(struct tally));

	*row = (struct summary_row){
		.id = summary->rows.count,
		.keys = model->keys,
		.parent = model->parent,
		.resolver = model->resolver,
		.task = model->task,
		.program = model->program,
		.symbol = model->symbol,
		.location = model->location,
		.counts = (struct tally *)(row + 1),
		.inclusive = (struct tally *)(row + 1) + columns,
	};
	*array_push(&summary->rows) = row;
	return row;
}

static const struct image *owner_of(const struct summary_builder *builder,
				    const struct summary_row *sample)
{
	const struct image *image = sample->symbol->image;
	u32 wanted = image_is_kernel(image) ? SEPARATE_KERNEL_USERS :
					      SEPARATE_LIBRARIES | SEPARATE_KERNEL_USERS;

	return builder->options->separation & wanted ? sample->task->program : image;
}

/* The child of parent that a sample, given as a row without counts, belongs to. */
static struct summary_row *find_child(struct summary_builder *builder, struct summary_row *parent,
				      u32 keys, struct summary_row *sample)
{
	/* No pair has the number 0, so starting there keeps a row's id from passing for one. */
	u32 number = number_of_pair(builder, number_of_pair(builder, 0, parent->id), keys);
	struct summary_row *row;

	if (keys & KEY_OWNER)
		sample->program = owner_of(builder, sample);
	if (keys & (KEY_PROCESS | KEY_TASK))
		number = number_of_pair(
			builder,
			number_of_pair(builder, number, builder->input - builder->inputs->items),
			keys & KEY_TASK ? sample->task->id : sample->task->pid);
	if (keys & (KEY_PROGRAM | KEY_OWNER))
		number = number_of_pair(builder, number, number_of_image(builder, sample->program));
	if (keys & KEY_IMAGE)
		number = number_of_pair(builder, number,
					number_of_image(builder, sample->symbol->image));
	if (keys & KEY_SYMBOL)
		number = number_of_pair(builder, number, number_of_symbol(builder, sample->symbol));
	if (keys & KEY_LOCATION)
		number = number_of_pair(builder, number,
					number_of_location(builder, sample->location));
	row = map_get_pointer(&builder->rows, number);
	if (!row) {
		sample->keys = keys;
		sample->parent = parent;
		row = new_row(builder->summary, sample);
		row->hidden = keys & KEY_SYMBOL &&
			      summary_view_hides(builder->options->view, row->symbol);
		*array_push(&parent->children) = row;
		must(map_set_pointer(&builder->rows, number, row));
	}
	return row;
}

static bool has_key(const struct summary_options *options, u32 keys)
{
	for (int level = 0; level < SUMMARY_LEVELS; level++)
		if (options->levels[level] & keys)
			return true;
	return false;
}

/* The innermost row, short of single instructions, that a frame belongs to. */
static struct summary_row *find_row(struct summary_builder *builder,
				    const struct profile_task *task, const struct symbol *symbol,
				    const struct location *location)
{
	const u32 *levels = builder->options->levels;
	u64 key = (u64)(builder->by_task ? task->id : task->program->id) << 32 | symbol->id;
	struct summary_row *row = map_get_pointer(&builder->symbol_rows, key);

	if (!row) {
		struct summary_row sample = { .resolver = builder->input->profile->input->symbols,
					      .task = task,
					      .program = task->program,
					      .symbol = symbol,
					      .location = location };

		row = builder->summary->root;
		for (int i = 0; i < SUMMARY_LEVELS && levels[i] && levels[i] != KEY_LOCATION; i++)
			row = find_child(builder, row, levels[i], &sample);
		must(map_set_pointer(&builder->symbol_rows, key, row));
	}
	return row;
}

static void count_arc(struct summary_builder *builder, struct summary_row *caller,
		      struct summary_row *callee, size_t column, struct tally tally)
{
	u64 key = (u64)caller->id << 32 | callee->id;
	struct summary_row *arc = map_get_pointer(&builder->arcs, key);

	if (!arc) {
		struct summary_row *back = new_row(builder->summary, caller);

		arc = new_row(builder->summary, callee);
		arc->target = callee;
		back->target = caller;
		back->counts = arc->counts;
		*array_push(&caller->callees) = arc;
		*array_push(&callee->callers) = back;
		must(map_set_pointer(&builder->arcs, key, arc));
	}
	if (arc->visit != builder->visit)
		tally_add(&arc->counts[column], tally);
	arc->visit = builder->visit;
}

/* One step outwards along a stack. Recursion counts once. */
static struct summary_row *count_frame(struct summary_builder *builder, struct summary_row *row,
				       struct summary_row *callee, size_t column,
				       struct tally tally)
{
	if (row->visit != builder->visit)
		tally_add(&row->inclusive[column], tally);
	row->visit = builder->visit;
	if (callee)
		count_arc(builder, row, callee, column, tally);
	return row;
}

static void count_calls(struct summary_builder *builder, const struct profile_stack *stack,
			size_t column)
{
	struct symbols *resolver = builder->input->profile->input->symbols;
	struct tally tally = { stack->samples, stack->weight, stack->variance };
	struct summary_row *row = NULL;

	builder->visit++;
	for (u32 i = 0; i < stack->calls.depth + stack->calls.truncated; i++) {
		const struct location *location =
			i < stack->calls.depth ? stack->calls.frames[i] :
						 symbols_pseudo(resolver, CALL_STACK_TRUNCATED);
		const struct source_frame *source =
			&(struct source_frame){ .symbol = location->symbol };
		u32 count = 1;

		if (builder->options->inlined)
			source = symbols_source(resolver, location, &count);
		for (u32 j = 0; j < count; j++)
			row = count_frame(
				builder, find_row(builder, stack->task, source[j].symbol, location),
				row, column, tally);
	}
}

static void count_stack(struct summary_builder *builder, const struct profile_stack *stack)
{
	size_t column = summary_find_column(builder, stack->event, stack->task, stack->cpu);
	struct tally tally = { stack->samples, stack->weight, stack->variance };
	const struct location *leaf = stack->calls.frames[0];
	const struct symbol *symbol = leaf->symbol;
	struct summary_row *row;
	u32 count;

	if (builder->options->inlined)
		symbol = symbols_source(builder->input->profile->input->symbols, leaf, &count)
				 ->symbol;
	row = find_row(builder, stack->task, symbol, leaf);
	tally_add(&builder->summary->columns.items[column].all, tally);
	if (builder->options->calls && !builder->input->profile->oprofile)
		count_calls(builder, stack, column);
	if (row->hidden)
		return;
	if (builder->by_location) {
		struct summary_row sample = *row;

		sample.resolver = builder->input->profile->input->symbols;
		sample.location = leaf;
		row = find_child(builder, row, KEY_LOCATION, &sample);
	}
	for (; row; row = row->parent)
		tally_add(&row->counts[column], tally);
}

static void count_input(struct summary_builder *builder)
{
	const struct profile *profile = builder->input->profile;

	for (size_t i = 0; i < profile->stacks.count; i++) {
		struct profile_stack stack = profile_stack(profile, i);

		if (builder->event_numbers.items[stack.event])
			count_stack(builder, &stack);
	}
	for (size_t i = 0; i < profile->arcs.count && builder->options->calls; i++) {
		const struct profile_arc *arc = &profile->arcs.items[i];
		u64 period = profile->events.items[arc->event].count ?: 1;

		if (!builder->event_numbers.items[arc->event])
			continue;
		builder->visit++;
		count_arc(builder, find_row(builder, arc->task, arc->caller->symbol, arc->caller),
			  find_row(builder, arc->task, arc->callee->symbol, arc->callee),
			  summary_find_column(builder, arc->event, arc->task, arc->cpu),
			  (struct tally){ arc->samples, arc->samples * period });
	}
	builder->summary->whole_stacks &= !profile->oprofile;
}

struct summary *summary_build(const summary_inputs *inputs, const struct summary_options *options)
{
	g_autoptr(GHashTable) numbers =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	struct summary *summary = g_new0(struct summary, 1);
	struct summary_builder builder = {
		.summary = summary,
		.inputs = inputs,
		.options = options,
		.by_task = has_key(options, KEY_PROCESS | KEY_TASK),
		.by_location = has_key(options, KEY_LOCATION),
		.numbers = numbers,
	};

	summary_find_columns(&builder);
	summary->root = new_row(summary, &(struct summary_row){ 0 });
	summary->whole_stacks = true;
	for (size_t i = 0; i < inputs->count; i++) {
		summary_start_input(&builder, &inputs->items[i]);
		count_input(&builder);
	}
	summary_arrange(summary, options->view);
	array_free(&builder.event_numbers);
	map_free(&builder.pairs);
	map_free(&builder.columns);
	map_free(&builder.rows);
	map_free(&builder.arcs);
	map_free(&builder.symbol_rows);
	return summary;
}

void summary_free(struct summary *summary)
{
	if (!summary)
		return;
	for (size_t i = 0; i < summary->rows.count; i++) {
		struct summary_row *row = summary->rows.items[i];

		array_free(&row->children);
		array_free(&row->callers);
		array_free(&row->callees);
		g_free(row);
	}
	array_free(&summary->rows);
	array_free(&summary->columns);
	g_free(summary);
}

int summary_inputs_open(summary_inputs *inputs, const struct selection *selection, u32 group,
			struct err *err)
{
	__auto_names name_list paths = { 0 };
	int ret = input_paths(selection, &paths, err);

	for (size_t i = 0; i < paths.count && !ret; i++) {
		__auto_input struct input *input = NULL;
		struct profile *profile = NULL;

		ret = input_open(&input, paths.items[i], selection, err) ?:
			      profile_open(&profile, input, err);
		if (ret)
			break;
		*array_push(inputs) = (struct summary_input){ profile, group };
		input = NULL;
	}
	return ret;
}

void summary_inputs_free(summary_inputs *inputs)
{
	for (size_t i = 0; i < inputs->count; i++) {
		struct input *input = inputs->items[i].profile->input;

		profile_free(inputs->items[i].profile);
		input_close(input);
	}
	array_free(inputs);
}
