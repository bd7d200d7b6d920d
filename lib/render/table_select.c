// SPDX-License-Identifier: GPL-2.0-or-later
/* The choice and order of a list's rows, and the check that the options name keys that exist. */
#include "render/table_row.h"

#include <string.h>

/* How many rows of each outer list are searched for the keys of nested lists. */
#define ROWS_SURVEYED 200
/* The longest dotted path of a nested list. */
#define PATH_SIZE 128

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

const void **table_select_rows(struct table_document *document, const struct table_list *list,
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
	char path[PATH_SIZE];
	bool sortable;
	char keys[4096], lists[1024];
};

static bool names_have(const char *names, const char *name, const char *suffix)
{
	char entry[PATH_SIZE + 8];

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
	char parent[PATH_SIZE + 2];

	snprintf(parent, sizeof(parent), " %.*s,", (int)strcspn(path, "."), path);
	if (!strstr(lists, parent))
		return false;
	parent[strlen(parent) - 1] = '.';
	return !strstr(lists, parent);
}

int table_check_options(struct table_document *document, row_fill *fill, const void *item,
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
