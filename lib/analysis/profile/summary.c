// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/profile/summary.h"

#include <fnmatch.h>

#include "symbols/memory.h"

struct builder {
	struct summary *summary;
	const summary_inputs *inputs;
	const struct summary_options *options;
	bool by_task;
	bool by_location;
	GHashTable *numbers; /* for things that several profiles share, by a description */
	struct map pairs; /* a number for each pair of numbers */
	struct map columns; /* by number: the index, plus 1 */
	struct map rows; /* by number */
	struct map arcs; /* by the ids of caller and callee: the row among the callees */
	u64 visit;

	/* Of the input that is being read. */
	const struct summary_input *input;
	const struct image *only_program;
	ARRAY(u32) event_numbers;
	struct map symbol_rows;
};

int summary_inputs_open(summary_inputs *inputs, const struct selection *selection, u32 group,
			struct err *err)
{
	__auto_names name_list paths = { 0 };
	int ret = profile_sessions(selection, &paths, err);

	for (size_t i = 0; i < paths.count && !ret; i++) {
		struct profile *profile;

		ret = profile_open_path(&profile, paths.items[i], selection, err);
		if (!ret)
			*array_push(inputs) = (struct summary_input){ profile, group };
	}
	return ret;
}

void summary_inputs_free(summary_inputs *inputs)
{
	for (size_t i = 0; i < inputs->count; i++)
		profile_free(inputs->items[i].profile);
	array_free(inputs);
}

/* Takes over the description. */
static u32 number_of_text(struct builder *builder, char *description)
{
	u32 number = GPOINTER_TO_UINT(g_hash_table_lookup(builder->numbers, description));

	if (!number)
		number = g_hash_table_size(builder->numbers) + 1;
	g_hash_table_insert(builder->numbers, description, GUINT_TO_POINTER(number));
	return number;
}

static u32 number_of_pair(struct builder *builder, u32 first, u32 second)
{
	u64 key = (u64)first << 32 | second;
	u32 number = map_get(&builder->pairs, key);

	if (!number) {
		number = builder->pairs.count + 1;
		must(map_set(&builder->pairs, key, number));
	}
	return number;
}

static u32 number_of_image(struct builder *builder, const struct image *image)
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

static u32 number_of_symbol(struct builder *builder, const struct symbol *symbol)
{
	if (builder->inputs->count == 1)
		return symbol->id;
	return number_of_text(builder, g_strdup_printf("symbol %u %d %s",
						       number_of_image(builder, symbol->image),
						       symbol->reason, symbol->name));
}

static u32 number_of_location(struct builder *builder, const struct location *location)
{
	if (builder->inputs->count == 1)
		return location->id;
	return number_of_text(builder,
			      g_strdup_printf("location %s %llx", location->symbol->image->build_id,
					      location->offset));
}

static u32 number_of_event(struct builder *builder, const struct profile_event *event)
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

/* An event that is left out gets the number 0. */
static void start_input(struct builder *builder, const struct summary_input *input)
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

static u32 number_of_column(struct builder *builder, const struct summary_column *column)
{
	u32 number = number_of_pair(builder, column->event_number, column->group);

	if (!(builder->options->axes & ~AXIS_GROUP))
		return number;
	number = number_of_pair(builder, number_of_pair(builder, number, column->pid), column->tid);
	return number_of_pair(builder, number, column->cpu);
}

/* Adds the column if it is new. task may be NULL. */
static size_t find_column(struct builder *builder, u32 event, const struct profile_task *task,
			  u32 cpu)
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

	return compare(a->group, b->group)			 ?:
		       compare(a->event_number, b->event_number) ?:
		       compare(a->pid, b->pid)			 ?:
		       compare(a->tid, b->tid)			 ?:
								   compare(a->cpu, b->cpu);
}

static void find_columns_of_input(struct builder *builder)
{
	const struct profile *profile = builder->input->profile;
	const u32 *numbers = builder->event_numbers.items;

	/* An event without a sample is still shown. */
	for (u32 i = 0; i < profile->events.count; i++)
		if (numbers[i] &&
		    (!(builder->options->axes & ~AXIS_GROUP) || !profile->events.items[i].samples))
			find_column(builder, i, NULL, ID_ALL);
	for (size_t i = 0; i < profile->stacks.count && builder->options->axes; i++) {
		const struct profile_stack *stack = &profile->stacks.items[i];

		if (numbers[stack->event])
			find_column(builder, stack->event, stack->task, stack->cpu);
	}
	for (size_t i = 0; i < profile->arcs.count; i++) {
		const struct profile_arc *arc = &profile->arcs.items[i];

		if (numbers[arc->event])
			find_column(builder, arc->event, arc->task, arc->cpu);
	}
}

static void find_columns(struct builder *builder)
{
	struct summary *summary = builder->summary;

	for (size_t i = 0; i < builder->inputs->count; i++) {
		start_input(builder, &builder->inputs->items[i]);
		find_columns_of_input(builder);
	}
	array_sort(&summary->columns, by_column);
	for (size_t i = 0; i < summary->columns.count; i++)
		must(map_set(&builder->columns,
			     number_of_column(builder, &summary->columns.items[i]), i + 1));
}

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

static bool lists_symbol(const name_list *patterns, const struct symbol *symbol)
{
	for (size_t i = 0; i < patterns->count; i++) {
		const char *pattern = patterns->items[i];

		if (!strcmp(pattern, symbol->name) || !fnmatch(pattern, symbol->name, 0) ||
		    !strcmp(pattern, symbol->raw_name))
			return true;
	}
	return false;
}

bool summary_view_hides(const struct summary_view *view, const struct symbol *symbol)
{
	return lists_symbol(&view->excluded_symbols, symbol) ||
	       (view->included_symbols.count && !lists_symbol(&view->included_symbols, symbol));
}

static const struct image *owner_of(const struct builder *builder, const struct summary_row *sample)
{
	const struct image *image = sample->symbol->image;
	u32 wanted = image_is_kernel(image) ? SEPARATE_KERNEL_USERS :
					      SEPARATE_LIBRARIES | SEPARATE_KERNEL_USERS;

	return builder->options->separation & wanted ? sample->task->program : image;
}

/* The child of parent that a sample, given as a row without counts, belongs to. */
static struct summary_row *find_child(struct builder *builder, struct summary_row *parent, u32 keys,
				      struct summary_row *sample)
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
static struct summary_row *find_row(struct builder *builder, const struct profile_task *task,
				    const struct symbol *symbol, const struct location *location)
{
	const u32 *levels = builder->options->levels;
	u64 key = (u64)(builder->by_task ? task->id : task->program->id) << 32 | symbol->id;
	struct summary_row *row = map_get_pointer(&builder->symbol_rows, key);

	if (!row) {
		struct summary_row sample = { .resolver = builder->input->profile->symbols,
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

static void count_arc(struct builder *builder, struct summary_row *caller,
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
static struct summary_row *count_frame(struct builder *builder, struct summary_row *row,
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

static void count_calls(struct builder *builder, const struct profile_stack *stack, size_t column)
{
	struct symbols *resolver = builder->input->profile->symbols;
	struct tally tally = { stack->samples, stack->weight };
	struct summary_row *row = NULL;

	builder->visit++;
	for (u32 i = 0; i < stack->depth + stack->truncated; i++) {
		const struct location *location = i < stack->depth ?
							  stack->frames[i] :
							  symbols_pseudo(resolver, "[truncated]");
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

static void count_stack(struct builder *builder, const struct profile_stack *stack)
{
	size_t column = find_column(builder, stack->event, stack->task, stack->cpu);
	struct tally tally = { stack->samples, stack->weight };
	const struct location *leaf = stack->frames[0];
	const struct symbol *symbol = leaf->symbol;
	struct summary_row *row;
	u32 count;

	if (builder->options->inlined)
		symbol = symbols_source(builder->input->profile->symbols, leaf, &count)->symbol;
	row = find_row(builder, stack->task, symbol, leaf);
	tally_add(&builder->summary->columns.items[column].all, tally);
	if (builder->options->calls && !builder->input->profile->oprofile)
		count_calls(builder, stack, column);
	if (row->hidden)
		return;
	if (builder->by_location) {
		struct summary_row sample = *row;

		sample.resolver = builder->input->profile->symbols;
		sample.location = leaf;
		row = find_child(builder, row, KEY_LOCATION, &sample);
	}
	for (; row; row = row->parent)
		tally_add(&row->counts[column], tally);
}

static void count_input(struct builder *builder)
{
	const struct profile *profile = builder->input->profile;

	for (size_t i = 0; i < profile->stacks.count; i++)
		if (builder->event_numbers.items[profile->stacks.items[i].event])
			count_stack(builder, &profile->stacks.items[i]);
	for (size_t i = 0; i < profile->arcs.count && builder->options->calls; i++) {
		const struct profile_arc *arc = &profile->arcs.items[i];
		u64 period = profile->events.items[arc->event].count ?: 1;

		if (!builder->event_numbers.items[arc->event])
			continue;
		builder->visit++;
		count_arc(builder, find_row(builder, arc->task, arc->caller->symbol, arc->caller),
			  find_row(builder, arc->task, arc->callee->symbol, arc->callee),
			  find_column(builder, arc->event, arc->task, arc->cpu),
			  (struct tally){ arc->samples, arc->samples * period });
	}
	builder->summary->whole_stacks &= !profile->oprofile;
}

struct summary *summary_build(const summary_inputs *inputs, const struct summary_options *options)
{
	g_autoptr(GHashTable) numbers =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	struct summary *summary = g_new0(struct summary, 1);
	struct builder builder = {
		.summary = summary,
		.inputs = inputs,
		.options = options,
		.by_task = has_key(options, KEY_PROCESS | KEY_TASK),
		.by_location = has_key(options, KEY_LOCATION),
		.numbers = numbers,
	};

	find_columns(&builder);
	summary->root = new_row(summary, &(struct summary_row){ 0 });
	summary->whole_stacks = true;
	for (size_t i = 0; i < inputs->count; i++) {
		start_input(&builder, &inputs->items[i]);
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
