// SPDX-License-Identifier: GPL-2.0-or-later
#include "render/profile/report.h"

#include <math.h>

#include "base/must.h"

enum list {
	LIST_SYMBOLS,
	LIST_IMAGES,
	LIST_PROGRAMS,
	LIST_TASKS,
	LISTS
};

struct event_part {
	const struct profile_event *event;
	struct summary *lists[LISTS]; /* NULL where not asked for; the images always are */
};

/* The context of every row. Rows do not know their summary, so the fill functions pass it down. */
struct document {
	const struct report *report;
	struct trust trust; /* with what was found wrong while the lists were made */
	ARRAY(struct event_part) events;
	const struct summary *summary;
	bool is_time;
};

static void fill_entry(struct row *row, const void *item);

static void list_entries(struct row *row, const char *key, const summary_rows *rows)
{
	row_list(row, &(struct table){ .key = key, .fill = fill_entry, .whole = true }, rows->items,
		 rows->count);
}

/* Over every column; in a comparison, of the new side. */
static struct tally sum_of(const struct document *document, const struct tally *counts)
{
	struct tally sum = { 0 };

	for (size_t i = document->report->compare; i < document->summary->columns.count; i++)
		tally_add(&sum, counts[i]);
	return sum;
}

static bool has_columns(const struct document *document)
{
	return !document->report->compare && document->summary->columns.count > 1;
}

static void cell_optional_id(struct row *row, const char *key, u32 id)
{
	if (id == ID_ALL)
		cell_absent(row, key, NULL);
	else
		cell_id(row, key, NULL, id);
}

struct share {
	const struct summary_column *column;
	u64 samples;
};

static void fill_share(struct row *row, const void *item)
{
	const struct share *share = item;

	cell_optional_id(row, "cpu", share->column->cpu);
	cell_optional_id(row, "pid", share->column->pid);
	cell_optional_id(row, "tid", share->column->tid);
	cell_count(row, "samples", NULL, share->samples);
}

static void fill_counts(struct row *row, const struct summary_row *entry)
{
	static const struct table table = {
		.key = "separated",
		.fill = fill_share,
		.item_size = sizeof(struct share),
		.whole = true,
	};
	const struct document *document = row_context(row);
	const struct summary *summary = document->summary;
	struct tally sum = sum_of(document, entry->counts);
	ARRAY(struct share) shares = { 0 };

	cell_count(row, "samples", NULL, sum.samples);
	if (entry != summary->root)
		cell_real(row, "percent", NULL,
			  tally_percent(sum, sum_of(document, summary->root->counts)));
	cell_count(row, document->is_time ? "time_ns" : "event_count", NULL, sum.weight);
	if (document->report->compare)
		cell_count(row, "old_samples", NULL, entry->counts[0].samples);
	if (!has_columns(document))
		return;
	for (size_t i = 0; i < summary->columns.count; i++)
		if (entry->counts[i].samples)
			*array_push(&shares) = (struct share){ &summary->columns.items[i],
							       entry->counts[i].samples };
	row_list(row, &table, shares.items, shares.count);
	array_free(&shares);
}

static void cell_cost(struct row *row, const char *side, bool is_time, double cost)
{
	char key[32];

	snprintf(key, sizeof(key), "%s_cost_%s", side, is_time ? "ns" : "events");
	if (is_time)
		cell_ns(row, key, NULL, llround(cost));
	else
		cell_real(row, key, NULL, cost);
}

static void fill_cost_change(struct row *row, const struct summary_row *entry)
{
	const struct document *document = row_context(row);
	const struct summary_column *columns = document->summary->columns.items;
	struct cost_change change =
		cost_change_measure(&document->report->comparison, document->summary, entry);

	cell_cost(row, "old", columns[0].event->is_time, change.old_cost);
	cell_cost(row, "new", columns[1].event->is_time, change.new_cost);
	cell_real(row, "change_percent", NULL, change.percent);
	cell_text(row, "verdict", NULL, change.verdict);
}

static void fill_change(struct row *row, const struct summary *summary,
			const struct summary_row *entry)
{
	struct share_change change = share_change_measure(summary, entry);

	cell_real(row, "old_percent", NULL,
		  tally_percent(entry->counts[0], summary->root->counts[0]));
	cell_real(row, "diff_percent", NULL, change.percent);
	cell_real(row, "sigmas", NULL, change.sigmas);
	cell_bool(row, "significant", NULL, change.significant);
	fill_cost_change(row, entry);
}

static void fill_line(struct row *row, const struct source_frame *source)
{
	bool known = source && source->file;

	cell_text(row, "file", NULL, known ? source->file : NULL);
	if (known)
		cell_count(row, "line", NULL, source->line);
	else
		cell_absent(row, "line", NULL);
}

static void fill_frame(struct row *row, const void *item)
{
	const struct source_frame *frame = item;

	cell_name(row, "function", NULL, frame->function);
	fill_line(row, frame);
}

static void fill_location(struct row *row, const struct summary_row *entry, bool lines)
{
	static const struct table table = {
		.key = "frames",
		.fill = fill_frame,
		.item_size = sizeof(struct source_frame),
		.whole = true,
	};
	const struct source_frame *frames;
	u32 count;

	cell_hex(row, "address", NULL, entry->location->address);
	cell_hex(row, "offset", NULL, entry->location->offset);
	if (!lines)
		return;
	frames = symbols_source(entry->resolver, entry->location, &count);
	fill_line(row, frames);
	row_list(row, &table, frames, count);
}

static void fill_symbol(struct row *row, const struct summary_row *entry,
			const struct report *report)
{
	const struct symbol *symbol = entry->symbol;

	cell_name(row, "symbol", NULL, symbol->name);
	cell_name(row, "image", NULL, symbol->image->path);
	if (symbol->reason)
		cell_text(row, "unresolved", NULL, unresolved_key(symbol->reason));
	if (symbol->is_inlined)
		cell_bool(row, "inlined", NULL, true);
	if (report->addresses)
		cell_hex(row, "address", NULL, symbol->start);
	if (report->lines)
		fill_line(row, summary_row_source(entry));
}

static void fill_names(struct row *row, const struct summary_row *entry,
		       const struct report *report)
{
	if (entry->keys & KEY_TASK) {
		cell_optional_id(row, "pid", entry->task->pid);
		cell_optional_id(row, "tid", entry->task->tid);
		cell_name(row, "comm", NULL, entry->task->comm);
	}
	if (entry->keys & (KEY_TASK | KEY_PROGRAM))
		cell_name(row, "program", NULL, entry->program->path);
	if (entry->keys & KEY_IMAGE) {
		const struct image *image = entry->symbol->image;

		cell_name(row, "image", NULL, image->path);
		cell_text(row, "build_id", NULL, *image->build_id ? image->build_id : NULL);
	}
	if (entry->keys & KEY_SYMBOL)
		fill_symbol(row, entry, report);
	if (entry->keys & KEY_LOCATION)
		fill_location(row, entry, report->lines);
}

static void fill_calls(struct row *row, const struct summary_row *entry)
{
	const struct document *document = row_context(row);

	if (document->summary->whole_stacks)
		cell_count(row, "inclusive_samples", NULL,
			   sum_of(document, entry->inclusive).samples);
	else
		cell_absent(row, "inclusive_samples", NULL);
	cell_percent(row, "inclusive_percent", NULL, sum_of(document, entry->inclusive).weight,
		     document->summary->whole_stacks ?
			     sum_of(document, document->summary->root->counts).weight :
			     0);
	list_entries(row, "callers", &entry->callers);
	list_entries(row, "callees", &entry->callees);
}

static void fill_entry(struct row *row, const void *item)
{
	const struct document *document = row_context(row);
	const struct report *report = document->report;
	const struct summary_row *entry = item;

	fill_names(row, entry, report);
	fill_counts(row, entry);
	if (entry->target)
		return;
	if (report->compare)
		fill_change(row, document->summary, entry);
	if (entry->keys & KEY_SYMBOL && report->calls)
		fill_calls(row, entry);
	if (entry->keys & KEY_SYMBOL && report->details)
		list_entries(row, "details", &entry->children);
	if (entry->keys & KEY_TASK && report->symbols)
		list_entries(row, "symbols", &entry->children);
	else if (entry->keys & (KEY_TASK | KEY_PROGRAM))
		list_entries(row, "images", &entry->children);
}

static void fill_event(struct row *row, const void *item)
{
	static const char *const keys[LISTS] = { "symbols", "images", "programs", "tasks" };
	struct document *document = row_context(row);
	const struct event_part *part = item;
	const struct profile_event *event = part->event;

	cell_name(row, "name", NULL, event->name);
	if (event->core)
		cell_name(row, "core", NULL, event->core);
	if (event->count)
		cell_count(row, "period", NULL, event->count);
	else
		cell_absent(row, "period", NULL);
	cell_count(row, "unit_mask", NULL, event->unit_mask);
	document->is_time = event->is_time;
	document->summary = part->lists[LIST_SYMBOLS] ?: part->lists[LIST_IMAGES];
	fill_counts(row, document->summary->root);
	if (event->is_precise)
		cell_count(row, "exact_samples", NULL, event->exact_samples);
	if (document->report->compare) {
		cell_text(row, "per", NULL,
			  cost_basis_names[document->report->comparison.per - PER_RUN]);
		fill_cost_change(row, document->summary->root);
	}
	for (int i = 0; i < LISTS; i++) {
		document->summary = part->lists[i];
		if (document->summary)
			list_entries(row, keys[i], &document->summary->root->children);
	}
}

static void fill_document(struct row *row, const void *item)
{
	static const struct table table = {
		.key = "events",
		.fill = fill_event,
		.item_size = sizeof(struct event_part),
		.whole = true,
	};
	const struct document *document = item;

	row_header(row, &document->trust);
	row_fleet(row, document->report);
	row_list(row, &table, document->events.items, document->events.count);
}

static struct summary *summarize(const struct report *report, const struct profile_event *event,
				 u32 outer, u32 inner)
{
	struct summary_options options = report_summary_options(report);
	u32 *level = options.levels;

	options.only_event = event;
	if (outer)
		*level++ = outer;
	*level++ = inner;
	if (inner == KEY_SYMBOL && report->details)
		*level = KEY_LOCATION;
	options.calls &= inner == KEY_SYMBOL;
	options.inlined &= inner == KEY_SYMBOL;
	return summary_build(&report->inputs, &options);
}

/* The sides of a comparison may have different events. */
static void add_event(struct document *document, const struct profile_event *event)
{
	const struct report *report = document->report;
	const struct profile_event *only = report->compare ? NULL : event;
	struct event_part *part = array_push(&document->events);

	part->event = event;
	part->lists[LIST_IMAGES] = summarize(report, only, 0, KEY_IMAGE);
	if (report->symbols)
		part->lists[LIST_SYMBOLS] = summarize(report, only, 0, KEY_SYMBOL);
	if (!report->compare)
		part->lists[LIST_PROGRAMS] = summarize(report, only, KEY_PROGRAM, KEY_IMAGE);
	if (report->tasks)
		part->lists[LIST_TASKS] =
			summarize(report, only, KEY_TASK, report->symbols ? KEY_SYMBOL : KEY_IMAGE);
}

int report_print_json(FILE *out, const struct report *report, struct err *err)
{
	struct summary_options options = report_summary_options(report);
	struct document document = { report };
	__auto_summary struct summary *events = NULL;
	int ret;

	options.axes &= AXIS_GROUP;
	options.calls = options.inlined = false;
	events = summary_build(&report->inputs, &options);
	ret = report->compare ? report_check_sides(events, err) : 0;
	if (ret)
		return ret;
	for (size_t i = report->compare; i < events->columns.count; i++)
		add_event(&document, events->columns.items[i].event);
	trust_add(&document.trust, &report->trust, NULL);
	for (size_t i = 0; i < report->inputs.count; i++)
		trust_merge(&document.trust, input_trust(report->inputs.items[i].profile->input));
	ret = table_render(out,
			   &(struct table_options){ .format = TABLE_JSON, .context = &document },
			   fill_document, &document, err);
	for (size_t i = 0; i < document.events.count; i++)
		for (int j = 0; j < LISTS; j++)
			summary_free(document.events.items[i].lists[j]);
	array_free(&document.events);
	trust_free(&document.trust);
	return ret;
}
