// SPDX-License-Identifier: GPL-2.0-or-later
/* Streams JSON, an outer list's item to a line. A tree of 100,000 tasks would not fit in memory. */
#include "render/table_row.h"

#include "base/text.h"

struct json_row {
	struct row row;
	unsigned int depth;
	bool has_members;
};

static void put_object(struct json_row *parent, row_fill *fill, const void *item);

static void put_key(struct json_row *json, const char *key)
{
	FILE *out = json->row.document->out;

	if (json->has_members)
		fputs_unlocked(json->depth ? ", " : ",\n ", out);
	json->has_members = true;
	putc_unlocked('"', out);
	fputs_unlocked(key, out);
	fputs_unlocked("\": ", out);
}

static void json_cell(struct row *row, const struct table_cell *cell)
{
	FILE *out = row->document->out;

	if (!cell->key)
		return;
	put_key(container_of(row, struct json_row, row), cell->key);
	if (cell->absent) {
		fputs_unlocked("null", out);
	} else if (cell->type == CELL_TEXT) {
		text_put_json(out, cell->text);
	} else if (cell->type == CELL_WORDS) {
		putc_unlocked('[', out);
		for (size_t i = 0; i < cell->number; i++) {
			fputs_unlocked(i ? ", " : "", out);
			text_put_json(out, cell->words[i]);
		}
		putc_unlocked(']', out);
	} else if (cell->type == CELL_HEX) {
		fprintf(out, "\"0x%llx\"", cell->number);
	} else {
		cell_put_number(out, cell);
	}
}

static void json_list(struct row *row, const struct table_list *list)
{
	struct json_row *json = container_of(row, struct json_row, row);
	__auto_free const void **items = NULL;
	FILE *out = row->document->out;
	size_t count;

	if (!list->table->key)
		return;
	items = table_select_rows(row->document, list, &count);
	put_key(json, list->table->key);
	putc_unlocked('[', out);
	for (size_t i = 0; i < count; i++) {
		if (i)
			fputs_unlocked(json->depth ? ", " : ",", out);
		if (!json->depth)
			fputs_unlocked("\n  ", out);
		put_object(json, list->table->fill, items[i]);
	}
	putc_unlocked(']', out);
}

static void json_object(struct row *row, const char *key, const char *title, row_fill *fill,
			const void *item)
{
	struct json_row *json = container_of(row, struct json_row, row);

	if (!key)
		return;
	put_key(json, key);
	put_object(json, fill, item);
}

static const struct table_pass json_pass = {
	.cell = json_cell,
	.list = json_list,
	.object = json_object,
};

static void put_object(struct json_row *parent, row_fill *fill, const void *item)
{
	struct json_row json = { parent->row, parent->depth + 1 };

	putc_unlocked('{', json.row.document->out);
	fill(&json.row, item);
	putc_unlocked('}', json.row.document->out);
}

void table_print_json(struct table_document *document, row_fill *fill, const void *item)
{
	struct json_row json = { { &json_pass, document }, .has_members = true };

	fputs("{\"schema\": 1", document->out);
	fill(&json.row, item);
	fputs("}\n", document->out);
}
