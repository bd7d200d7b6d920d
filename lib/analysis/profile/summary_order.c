// SPDX-License-Identifier: GPL-2.0-or-later
/* Which rows of a summary are shown, and in what order. */
#include "analysis/profile/summary.h"

#include <fnmatch.h>

struct order {
	const struct summary *summary;
	const enum sort_key *keys;
	size_t nr_keys;
	int sign;
};

void summary_view_free(struct summary_view *view)
{
	array_free(&view->sort);
	name_list_free(&view->included_symbols);
	name_list_free(&view->excluded_symbols);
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

const struct source_frame *summary_row_source(const struct summary_row *row)
{
	const struct source_frame *source;
	u32 count;

	if (!(row->keys & KEY_LOCATION))
		return symbols_definition(row->resolver, row->symbol);
	source = symbols_source(row->resolver, row->location, &count);
	return source->file ? source : NULL;
}

/* By the first event, over all its columns; then by the next. */
static int by_samples(const struct summary *summary, const struct tally *a, const struct tally *b)
{
	const struct summary_column *columns = summary->columns.items;
	u64 sum_a = 0, sum_b = 0;

	/* A comparison is in the order of its new side. */
	if (summary->columns.count == 2 && columns[0].group != columns[1].group)
		return compare(b[1].weight, a[1].weight) ?: compare(b[0].weight, a[0].weight);
	for (size_t i = 0; i < summary->columns.count; i++) {
		if (i && columns[i].event_number != columns[i - 1].event_number && sum_a != sum_b)
			break;
		sum_a += a[i].weight;
		sum_b += b[i].weight;
	}
	return compare(sum_b, sum_a);
}

static int by_source(const struct summary_row *a, const struct summary_row *b)
{
	const struct source_frame *left = summary_row_source(a), *right = summary_row_source(b);

	if (!left || !right)
		return compare(!left, !right);
	return strcmp(left->file, right->file) ?: compare(left->line, right->line);
}

static int by_key(const struct summary *summary, enum sort_key key, const struct summary_row *a,
		  const struct summary_row *b)
{
	bool is_symbol = a->keys & KEY_SYMBOL;

	switch (key) {
	case SORT_SAMPLE:
		return by_samples(summary, a->counts, b->counts) ?:
			       by_samples(summary, a->inclusive, b->inclusive);
	case SORT_IMAGE:
		if (is_symbol || a->keys & KEY_IMAGE)
			return strcmp(a->symbol->image->name, b->symbol->image->name);
		/* fall through */
	case SORT_APP_NAME:
		return strcmp(a->program->name, b->program->name);
	case SORT_SYMBOL:
		return is_symbol ? strcmp(a->symbol->name, b->symbol->name) : 0;
	case SORT_DEBUG:
		return is_symbol ? by_source(a, b) : 0;
	default:
		return is_symbol ? compare(a->symbol->start, b->symbol->start) : 0;
	}
}

static int by_order(const void *left, const void *right, void *context)
{
	static const enum sort_key usual[] = { SORT_SAMPLE, SORT_IMAGE, SORT_SYMBOL, SORT_APP_NAME,
					       SORT_VMA };
	const struct summary_row *a = *(struct summary_row *const *)left;
	const struct summary_row *b = *(struct summary_row *const *)right;
	const struct order *order = context;
	int result = 0;

	if (a->keys & KEY_LOCATION)
		return compare(a->location->address, b->location->address);
	for (size_t i = 0; i < order->nr_keys && !result; i++)
		result = by_key(order->summary, order->keys[i], a, b);
	for (size_t i = 0; i < ARRAY_SIZE(usual) && !result; i++)
		result = by_key(order->summary, usual[i], a, b);
	return order->sign * (result ?: compare(a->id, b->id));
}

static void sort_rows(summary_rows *rows, struct order order)
{
	if (rows->count)
		qsort_r(rows->items, rows->count, sizeof(*rows->items), by_order, &order);
}

static bool is_shown(const struct summary *summary, const struct summary_row *row, double threshold)
{
	if (row->hidden)
		return false;
	if (row->keys & KEY_LOCATION)
		return true;
	for (size_t i = 0; i < summary->columns.count; i++) {
		struct tally most = row->inclusive[i].weight ? row->inclusive[i] : row->counts[i];

		if (tally_percent(most, summary->root->counts[i]) >= threshold)
			return true;
	}
	return false;
}

static void arrange_row(const struct summary *summary, struct summary_row *row,
			const struct summary_view *view)
{
	summary_rows *children = &row->children;
	size_t kept = 0;

	for (size_t i = 0; i < children->count; i++)
		if (is_shown(summary, children->items[i], view->threshold))
			children->items[kept++] = children->items[i];
	children->count = kept;
	sort_rows(children, (struct order){ summary, view->sort.items, view->sort.count,
					    view->reverse ? -1 : 1 });
	if (view->top && kept && !(children->items[0]->keys & KEY_LOCATION))
		children->count = min(kept, view->top);
	sort_rows(&row->callers, (struct order){ summary, .sign = -1 });
	sort_rows(&row->callees, (struct order){ summary, .sign = 1 });
	for (size_t i = 0; i < children->count; i++)
		arrange_row(summary, children->items[i], view);
}

void summary_arrange(struct summary *summary, const struct summary_view *view)
{
	arrange_row(summary, summary->root, view);
}
