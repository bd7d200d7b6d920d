// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Each list is a block with a header, and a blank line parts the blocks. A nested list is printed
 * only when asked for by its path; each of its rows then starts with those that identify its
 * parent.
 */
#include "render/table_row.h"

#include <string.h>

#include "base/text.h"

/* An item that is being printed, and the items that it is nested in. */
struct lineage {
	const struct lineage *parent;
	const struct table *table;
	const void *item;
};

struct line_row {
	struct row row;
	const char *prefix; /* of the keys, inside a parent or a nested object */
	bool header, only_ids, has_fields;
};

struct search_row {
	struct row row;
	const struct lineage *lineage;
	const char *path; /* what is left of it; NULL for every outer list */
	bool *has_header;
};

static void put_words(struct table_document *document, const struct table_cell *cell)
{
	__auto_free char *joined = NULL;
	size_t size;
	FILE *stream = open_memstream(&joined, &size);

	for (size_t i = 0; stream && i < cell->number; i++)
		fprintf(stream, "%s%s", i ? ";" : "", cell->words[i]);
	if (!stream || fclose(stream))
		document->out_of_memory = true;
	else
		text_put_csv(document->out, joined);
}

static void line_cell(struct row *row, const struct table_cell *cell)
{
	struct line_row *line = container_of(row, struct line_row, row);
	FILE *out = row->document->out;

	if (!cell->key || (line->only_ids && !cell->identifies))
		return;
	if (line->has_fields)
		putc_unlocked(',', out);
	line->has_fields = true;
	if (line->header)
		fprintf(out, "%s%s%s", line->prefix ?: "", line->prefix ? "." : "", cell->key);
	else if (cell->type == CELL_WORDS)
		put_words(row->document, cell);
	else if (cell->type == CELL_TEXT)
		text_put_csv(out, cell->text ?: "");
	else if (!cell->absent)
		cell_put_number(out, cell);
}

static void line_object(struct row *row, const char *key, const char *title, row_fill *fill,
			const void *item)
{
	struct line_row *line = container_of(row, struct line_row, row);
	const char *prefix = line->prefix;

	if (!key || line->only_ids)
		return;
	line->prefix = key;
	fill(row, item);
	line->prefix = prefix;
}

static void put_fields(struct line_row *line, const struct lineage *lineage, bool is_parent)
{
	if (lineage->parent)
		put_fields(line, lineage->parent, true);
	line->only_ids = is_parent;
	line->prefix = is_parent ? lineage->table->key : NULL;
	lineage->table->fill(&line->row, lineage->item);
}

static void put_line(struct table_document *document, const struct lineage *lineage, bool header)
{
	static const struct table_pass pass = { .cell = line_cell, .object = line_object };
	struct line_row line = { { &pass, document }, .header = header };

	if (header && document->started)
		putc_unlocked('\n', document->out);
	document->started = true;
	put_fields(&line, lineage, false);
	putc_unlocked('\n', document->out);
}

static bool search_wants(const struct row *row, const char *key)
{
	const char *path = container_of(row, struct search_row, row)->path;

	return key && (!path || (strlen(key) == strcspn(path, ".") && strstr(path, key) == path));
}

static void search_list(struct row *row, const struct table_list *list)
{
	struct search_row *search = container_of(row, struct search_row, row);
	const char *rest = search->path ? strchr(search->path, '.') : NULL;
	__auto_free const void **items = NULL;
	size_t count;

	if (!search_wants(row, list->table->key))
		return;
	if (!search->lineage)
		*search->has_header = false;
	items = table_select_rows(row->document, list, &count);
	for (size_t i = 0; i < count; i++) {
		struct lineage lineage = { search->lineage, list->table, items[i] };

		if (rest) {
			struct search_row inner = { *row, &lineage, rest + 1, search->has_header };

			list->table->fill(&inner.row, items[i]);
			continue;
		}
		if (!*search->has_header)
			put_line(row->document, &lineage, true);
		*search->has_header = true;
		put_line(row->document, &lineage, false);
	}
}

void table_print_csv(struct table_document *document, row_fill *fill, const void *item)
{
	static const struct table_pass pass = { .list = search_list, .wants = search_wants };
	bool has_header = false;
	struct search_row search = {
		{ &pass, document }, NULL, document->options->list, &has_header
	};

	fill(&search.row, item);
}
