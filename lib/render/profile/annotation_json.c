// SPDX-License-Identifier: GPL-2.0-or-later
#include "render/profile/annotation.h"

struct document {
	const struct annotation *annotation;
	const struct report *report;
	size_t column; /* of the event that is being filled */
};

static void cell_samples(struct row *row, const struct tally *counts)
{
	const struct document *document = row_context(row);
	const struct summary *summary = document->annotation->summary;
	struct tally tally = counts ? counts[document->column] : (struct tally){ 0 };

	cell_count(row, "samples", NULL, tally.samples);
	cell_count(row,
		   summary->columns.items[document->column].event->is_time ? "time_ns" :
									     "event_count",
		   NULL, tally.weight);
}

static void fill_line(struct row *row, const void *item)
{
	const struct listing_line *line = item;

	if (line->number)
		cell_id(row, "line", NULL, line->number);
	else
		cell_hex(row, "address", NULL, line->address);
	cell_samples(row, line->counts);
	cell_text(row, "text", NULL, line->text);
	if (line->source) {
		cell_text(row, "file", NULL, line->source->file);
		cell_count(row, "line", NULL, line->source->line);
	}
}

static void fill_listing(struct row *row, const void *item)
{
	const struct listing *listing = item;
	const struct table lines = {
		.key = listing->function ? "instructions" : "lines",
		.fill = fill_line,
		.item_size = sizeof(struct listing_line),
	};

	if (listing->function) {
		cell_name(row, "symbol", NULL, listing->function->symbol->name);
		cell_name(row, "image", NULL, listing->function->symbol->image->path);
	} else {
		cell_name(row, "file", NULL, listing->path);
		cell_bool(row, "found", NULL, listing->found_at);
	}
	cell_samples(row, listing->counts);
	row_list(row, &lines, listing->lines.items, listing->lines.count);
}

static void fill_event(struct row *row, const void *item)
{
	static const struct table files = { .key = "files", .fill = fill_listing };
	static const struct table symbols = { .key = "symbols", .fill = fill_listing };
	struct document *document = row_context(row);
	const struct annotation *annotation = document->annotation;
	const struct summary_column *column = item;

	document->column = column - annotation->summary->columns.items;
	cell_name(row, "name", NULL, column->event->name);
	cell_samples(row, annotation->summary->root->counts);
	row_list(row, &files, annotation->files.items, annotation->files.count);
	row_list(row, &symbols, annotation->functions.items, annotation->functions.count);
}

static void fill_document(struct row *row, const void *item)
{
	static const struct table events = {
		.key = "events",
		.fill = fill_event,
		.item_size = sizeof(struct summary_column),
	};
	const struct document *document = item;
	const struct summary *summary = document->annotation->summary;

	row_header(row, &document->report->trust);
	row_list(row, &events, summary->columns.items, summary->columns.count);
}

int annotation_print_json(FILE *out, const struct annotation *annotation,
			  const struct report *report, struct err *err)
{
	struct document document = { annotation, report };

	return table_render(out,
			    &(struct table_options){ .format = TABLE_JSON, .context = &document },
			    fill_document, &document, err);
}
