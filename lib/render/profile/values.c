// SPDX-License-Identifier: GPL-2.0-or-later
#include "render/profile/values.h"

#include "base/text.h"

#define TEXT_VALUES 4

struct document {
	const struct report *report;
	const struct values *values;
};

static void fill_slot(struct row *row, const void *item)
{
	const struct sketch_slot *slot = item;

	cell_hex(row, "value", NULL, slot->value);
	cell_count(row, "count", NULL, slot->count);
	cell_count(row, "error", NULL, slot->error);
}

static void fill_series(struct row *row, const void *item)
{
	static const struct table slots = {
		.key = "frequent",
		.fill = fill_slot,
		.item_size = sizeof(struct sketch_slot),
		.whole = true,
	};
	const struct value_series *series = item;

	cell_name(row, "name", NULL, series->name);
	cell_count(row, "unlisted_at_most", NULL, series->sketch.unlisted);
	row_list(row, &slots, series->sketch.slots, series->sketch.used);
}

static void fill_site(struct row *row, const void *item)
{
	static const struct table series = {
		.key = "values",
		.fill = fill_series,
		.item_size = sizeof(struct value_series),
		.whole = true,
	};
	static const struct table children[] = {
		[LEVEL_EVENT] = { .key = "threads", .fill = fill_site },
		[LEVEL_THREAD] = { .key = "symbols", .fill = fill_site },
		[LEVEL_SYMBOL] = { .key = "instructions", .fill = fill_site },
	};
	const struct value_site *site = item;

	if (site->level == LEVEL_EVENT) {
		cell_name(row, "name", NULL, site->event->name);
		if (site->event->core)
			cell_name(row, "core", NULL, site->event->core);
	} else if (site->level == LEVEL_THREAD) {
		cell_id(row, "tid", NULL, site->task->tid);
		cell_id(row, "pid", NULL, site->task->pid);
		cell_name(row, "comm", NULL, site->task->comm);
	} else if (site->level == LEVEL_SYMBOL) {
		cell_name(row, "symbol", NULL, site->location->symbol->name);
		cell_name(row, "image", NULL, site->location->symbol->image->path);
	} else {
		cell_hex(row, "address", NULL, site->location->address);
	}
	cell_count(row, "samples", NULL, site->samples);
	row_list(row, &series, site->series, site->nr_series);
	if (site->level < LEVEL_INSTRUCTION)
		row_list(row, &children[site->level], site->children.items, site->children.count);
}

static void fill_document(struct row *row, const void *item)
{
	static const struct table events = { .key = "events", .fill = fill_site, .whole = true };
	const struct document *document = item;

	row_header(row, &document->report->trust);
	cell_count(row, "min_samples", NULL, document->values->min_samples);
	row_list(row, &events, document->values->events.items, document->values->events.count);
}

/* A value whose count is mostly error says nothing, so text leaves it out. */
static void print_series(FILE *out, int indent, const struct value_series *series, u64 samples)
{
	const struct sketch *sketch = &series->sketch;
	u64 others = sketch->unlisted;
	int shown = 0;

	fprintf(out, "%*s", indent, "");
	text_put(out, series->name);
	fputc(':', out);
	for (const struct sketch_slot *s = sketch->slots; s < sketch->slots + sketch->used; s++) {
		if (shown == TEXT_VALUES || s->count < s->error) {
			others = max(others, s->count + s->error);
			continue;
		}
		fprintf(out, "%s 0x%llx %.1f%% (%llu", shown++ ? "," : "", s->value,
			100.0 * s->count / samples, s->count);
		fprintf(out, s->error ? " to %llu)" : ")", s->count + s->error);
	}
	if (others)
		fprintf(out, "%s value above %llu", shown ? ", no other" : " no", others);
	fputc('\n', out);
}

static void print_title(FILE *out, const struct report *report, const struct value_site *site)
{
	const struct symbol *symbol = site->location->symbol;

	if (site->level == LEVEL_EVENT) {
		fputs("Event ", out);
		text_put(out, site->event->name);
		fputs(site->event->core ? " on " : "", out);
		text_put(out, site->event->core ?: "");
	} else if (site->level == LEVEL_THREAD) {
		fprintf(out, "Thread %u, ", site->task->tid);
		text_put(out, site->task->comm);
	} else if (site->level == LEVEL_SYMBOL) {
		text_put(out, symbol->name);
		fputs(" in ", out);
		text_put(out, report->long_names ? symbol->image->path : symbol->image->name);
	} else {
		fprintf(out, "at 0x%llx", site->location->address);
	}
	fprintf(out, ": %llu samples\n", site->samples);
}

static void print_site(FILE *out, const struct report *report, const struct value_site *site)
{
	int indent = site->level ? 2 * (site->level - 1) : 0;

	fprintf(out, "%s%*s", site->level < LEVEL_INSTRUCTION ? "\n" : "", indent, "");
	print_title(out, report, site);
	for (u32 i = 0; i < site->nr_series; i++)
		print_series(out, indent + 2, &site->series[i], site->samples);
	for (size_t i = 0; i < min(site->children.count, report->view.top ?: TABLE_ALL); i++)
		print_site(out, report, site->children.items[i]);
}

int values_print(FILE *out, const struct report *report, const struct values *values, bool json,
		 struct err *err)
{
	struct table_options options = { .format = TABLE_JSON, .top = report->view.top };

	if (json)
		return table_render(out, &options, fill_document,
				    &(struct document){ report, values }, err);
	if (!report->no_header)
		header_print(out, &report->trust, "");
	for (size_t i = 0; i < values->events.count; i++)
		print_site(out, report, values->events.items[i]);
	if (values->hidden && !report->no_header)
		fprintf(out,
			"\nRows with fewer than %llu samples are left out; see --min-samples.\n",
			values->min_samples);
	return 0;
}
