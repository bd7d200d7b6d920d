// SPDX-License-Identifier: GPL-2.0-or-later
/* The calls that fill functions make, and the choice and order of a list's rows. */
#include "render/table_row.h"

#include <math.h>
#include <stdarg.h>
#include <string.h>

/* How many rows of each list are searched for the keys of nested lists. */
#define ROWS_SURVEYED 200

static void put(struct row *row, const struct table_cell *cell)
{
	if (row->pass->cell)
		row->pass->cell(row, cell);
}

void cell_count(struct row *row, const char *key, const char *title, u64 count)
{
	put(row, &(struct table_cell){ key, title, CELL_COUNT, .number = count });
}

void cell_signed(struct row *row, const char *key, const char *title, s64 number)
{
	put(row, &(struct table_cell){ key, title, CELL_SIGNED, .number = number });
}

void cell_ns(struct row *row, const char *key, const char *title, u64 ns)
{
	put(row, &(struct table_cell){ key, title, CELL_NS, .number = ns });
}

void cell_bytes(struct row *row, const char *key, const char *title, u64 bytes)
{
	put(row, &(struct table_cell){ key, title, CELL_BYTES, .number = bytes });
}

void cell_hex(struct row *row, const char *key, const char *title, u64 number)
{
	put(row, &(struct table_cell){ key, title, CELL_HEX, .number = number });
}

void cell_bool(struct row *row, const char *key, const char *title, bool value)
{
	put(row, &(struct table_cell){ key, title, CELL_BOOL, .number = value });
}

void cell_real(struct row *row, const char *key, const char *title, double number)
{
	put(row, &(struct table_cell){ key, title, CELL_REAL, !isfinite(number), .real = number });
}

void cell_percent(struct row *row, const char *key, const char *title, double part, double whole)
{
	double percent = whole ? 100 * part / whole : NAN;

	put(row,
	    &(struct table_cell){ key, title, CELL_PERCENT, !isfinite(percent), .real = percent });
}

void cell_text(struct row *row, const char *key, const char *title, const char *text)
{
	put(row, &(struct table_cell){ key, title, CELL_TEXT, !text, .text = text });
}

void cell_absent(struct row *row, const char *key, const char *title)
{
	put(row, &(struct table_cell){ key, title, CELL_COUNT, .absent = true });
}

void cell_id(struct row *row, const char *key, const char *title, s64 id)
{
	put(row, &(struct table_cell){ key, title, CELL_SIGNED, .identifies = true, .number = id });
}

void cell_name(struct row *row, const char *key, const char *title, const char *name)
{
	put(row,
	    &(struct table_cell){ key, title, CELL_TEXT, !name, .identifies = true, .text = name });
}

void cell_bar(struct row *row, const char *title, double share)
{
	put(row, &(struct table_cell){ NULL, title, CELL_BAR, .real = fmin(fmax(share, 0), 1) });
}

void cell_words_at(struct row *row, const char *key, const char *separator,
		   const char *const *words, size_t count, unsigned int indent)
{
	put(row, &(struct table_cell){ key, NULL, CELL_WORDS, .number = count, .text = separator,
				       .words = words, .indent = indent });
}

void cell_words(struct row *row, const char *key, const char *separator, const char *const *words,
		size_t count)
{
	cell_words_at(row, key, separator, words, count, 0);
}

void row_list(struct row *row, const struct table *table, const void *items, size_t count)
{
	if (row->pass->list)
		row->pass->list(row, &(struct table_list){ table, items, count });
}

void row_object(struct row *row, const char *key, const char *title, row_fill *fill,
		const void *item)
{
	if (row->pass->object)
		row->pass->object(row, key, title, fill, item);
}

static void put_note(struct row *row, bool heading, const char *format, va_list args)
{
	char *text;

	if (!row->pass->note)
		return;
	if (vasprintf(&text, format, args) < 0) {
		row->document->out_of_memory = true;
		return;
	}
	row->pass->note(row, text, heading);
	free(text);
}

void row_heading(struct row *row, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	put_note(row, true, format, args);
	va_end(args);
}

void row_note(struct row *row, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	put_note(row, false, format, args);
	va_end(args);
}

bool row_wants(const struct row *row, const char *key)
{
	return !row->pass->wants || row->pass->wants(row, key);
}

bool row_wants_nested(const struct row *row)
{
	return row->pass->list;
}

enum table_format row_format(const struct row *row)
{
	return row->document->options->format;
}

void *row_context(const struct row *row)
{
	return row->document->options->context;
}

static void put_decimal(FILE *out, u64 number)
{
	char digits[20], *first = digits + sizeof(digits);

	do
		*--first = '0' + number % 10;
	while (number /= 10);
	fwrite_unlocked(first, 1, digits + sizeof(digits) - first, out);
}

void cell_put_number(FILE *out, const struct table_cell *cell)
{
	if (cell->type == CELL_REAL || cell->type == CELL_PERCENT)
		fprintf(out, "%.6g", cell->real);
	else if (cell->type == CELL_HEX)
		fprintf(out, "0x%llx", cell->number);
	else if (cell->type == CELL_BOOL)
		fputs(cell->number ? "true" : "false", out);
	else if (cell->type == CELL_SIGNED && (s64)cell->number < 0)
		fprintf(out, "%lld", (s64)cell->number);
	else
		put_decimal(out, cell->number);
}

static const void *list_item(const struct table_list *list, size_t index)
{
	if (!list->table->item_size)
		return ((const void *const *)list->items)[index];
	return (const char *)list->items + index * list->table->item_size;
}

static bool key_matches(const char *key, const char *wanted)
{
	size_t length = strlen(wanted);

	return key && !strncmp(key, wanted, length) &&
	       (!key[length] || !strcmp(key + length, "_ns"));
}

/* An item's place in the order: by rank, then by text, with absent values last. */
struct place {
	long double rank;
	char *text;
	size_t index;
	bool found, absent;
};

struct sort_row {
	struct row row;
	const char *key;
	struct place place;
};

static void sort_cell(struct row *row, const struct table_cell *cell)
{
	struct sort_row *sort = container_of(row, struct sort_row, row);
	struct place *place = &sort->place;

	if (place->found || cell->type == CELL_WORDS || !key_matches(cell->key, sort->key))
		return;
	place->found = true;
	place->absent = cell->absent;
	if (cell->absent)
		return;
	if (cell->type == CELL_TEXT)
		place->text = strdup(cell->text);
	else if (cell->type == CELL_REAL || cell->type == CELL_PERCENT)
		place->rank = -cell->real;
	else if (cell->type == CELL_SIGNED)
		place->rank =
			cell->identifies ? (s64)cell->number : -(long double)(s64)cell->number;
	else
		place->rank = -(long double)cell->number;
}

static bool sort_wants(const struct row *row, const char *key)
{
	return key_matches(key, container_of(row, struct sort_row, row)->key);
}

static struct place place_item(struct table_document *document, const struct table_list *list,
			       size_t index, const char *key)
{
	static const struct table_pass pass = { .cell = sort_cell, .wants = sort_wants };
	struct sort_row sort = { { &pass, document }, key, { .index = index } };

	list->table->fill(&sort.row, list_item(list, index));
	return sort.place;
}

static int by_place(const void *first, const void *second, void *reverse)
{
	const struct place *a = first, *b = second;
	int order = a->text && b->text ? strverscmp(a->text, b->text) : compare(a->rank, b->rank);

	if (a->absent != b->absent)
		return compare(a->absent, b->absent);
	if (!order)
		return compare(a->index, b->index);
	return *(bool *)reverse ? -order : order;
}

static void sort_items(struct table_document *document, const struct table_list *list,
		       const void **items)
{
	const char *key = document->options->sort;
	bool reverse = document->options->reverse;
	__auto_free struct place *places = calloc(list->count, sizeof(*places));

	if (!places) {
		document->out_of_memory = true;
		return;
	}
	if (key) {
		places[0] = place_item(document, list, 0, key);
		free(places[0].text);
	}
	if (!places[0].found) {
		reverse = reverse && !key;
		key = list->table->sort;
	}
	if (!key)
		return;
	for (size_t i = 0; i < list->count; i++)
		places[i] = place_item(document, list, i, key);
	qsort_r(places, list->count, sizeof(*places), by_place, &reverse);
	for (size_t i = 0; i < list->count; i++) {
		items[i] = list_item(list, places[i].index);
		free(places[i].text);
	}
}

const void **list_select(struct table_document *document, const struct table_list *list,
			 size_t *count)
{
	const struct table_options *options = document->options;
	const void **items = calloc(list->count + 1, sizeof(*items));
	size_t top = options->top;

	*count = items ? list->count : 0;
	document->out_of_memory |= !items;
	for (size_t i = 0; i < *count; i++)
		items[i] = list_item(list, i);
	if (list->table->whole)
		return items;
	if (*count > 1 && (options->sort || list->table->sort))
		sort_items(document, list, items);
	if (!top && options->format == TABLE_TEXT)
		top = list->table->text_rows;
	if (top)
		*count = min(*count, top);
	return items;
}

/* A dry run that collects the names there are, each between a space and a comma. */
struct survey {
	struct row row;
	char path[TABLE_PATH_SIZE];
	bool sortable;
	char keys[4096], lists[1024];
};

static bool names_have(const char *names, const char *name, const char *suffix)
{
	char entry[TABLE_PATH_SIZE + 8];

	snprintf(entry, sizeof(entry), " %s%s,", name, suffix);
	return strstr(names, entry);
}

static void names_add(char *names, size_t size, const char *name)
{
	size_t used = strlen(names);

	if (!names_have(names, name, ""))
		snprintf(names + used, size - used, " %s,", name);
}

static void survey_cell(struct row *row, const struct table_cell *cell)
{
	struct survey *survey = container_of(row, struct survey, row);

	if (survey->sortable && cell->key && cell->type != CELL_WORDS)
		names_add(survey->keys, sizeof(survey->keys), cell->key);
}

static void survey_list(struct row *row, const struct table_list *list)
{
	struct survey *survey = container_of(row, struct survey, row);
	size_t length = strlen(survey->path);
	bool sortable = survey->sortable;

	if (!list->table->key)
		return;
	snprintf(survey->path + length, sizeof(survey->path) - length, "%s%s", length ? "." : "",
		 list->table->key);
	names_add(survey->lists, sizeof(survey->lists), survey->path);
	survey->sortable = !list->table->whole;
	for (size_t i = 0; i < min(list->count, length ? 1U : ROWS_SURVEYED); i++)
		list->table->fill(row, list_item(list, i));
	survey->sortable = sortable;
	survey->path[length] = '\0';
}

/* An empty list shows neither its keys nor what it nests, so it gets the benefit of the doubt. */
static bool is_under_empty_list(const char *lists, const char *path)
{
	char parent[TABLE_PATH_SIZE + 2];

	snprintf(parent, sizeof(parent), " %.*s,", (int)strcspn(path, "."), path);
	if (!strstr(lists, parent))
		return false;
	parent[strlen(parent) - 1] = '.';
	return !strstr(lists, parent);
}

static int check_options(struct table_document *document, row_fill *fill, const void *item,
			 struct err *err)
{
	static const struct table_pass pass = { .cell = survey_cell, .list = survey_list };
	const char *sort = document->options->sort, *list = document->options->list;
	struct survey survey = { .row = { &pass, document } };

	if (!sort && !list)
		return 0;
	fill(&survey.row, item);
	if (list && !names_have(survey.lists, list, "") && !is_under_empty_list(survey.lists, list))
		return fail(err, -EINVAL, "this report has no list '%s'; choose from%.*s", list,
			    (int)strlen(survey.lists) - 1, survey.lists);
	if (sort && *survey.keys && !names_have(survey.keys, sort, "") &&
	    !names_have(survey.keys, sort, "_ns"))
		return fail(err, -EINVAL, "cannot sort by '%s'; choose from%.*s", sort,
			    (int)strlen(survey.keys) - 1, survey.keys);
	return 0;
}

int table_render(FILE *out, const struct table_options *options, row_fill *fill, const void *item,
		 struct err *err)
{
	struct table_document document = { .out = out, .options = options };
	int ret = check_options(&document, fill, item, err);

	if (ret)
		return ret;
	if (options->format == TABLE_JSON)
		table_print_json(&document, fill, item);
	else if (options->format == TABLE_CSV)
		table_print_csv(&document, fill, item);
	else
		table_print_text(&document, fill, item);
	return document.out_of_memory ? fail_memory(err) : 0;
}
