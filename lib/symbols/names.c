// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/names.h"

#include "symbols/search.h"

/* Bounds the search where a JIT compiler has reused one address without end. */
#define MAX_OVERLAPS 4096

/* Prefers "free" to "cfree" and "__libc_free". */
static int by_start_and_merit(const void *left, const void *right)
{
	const struct name *a = left, *b = right;

	if (a->start != b->start)
		return compare(a->start, b->start);
	if (a->rank != b->rank)
		return compare(a->rank, b->rank);
	if (strspn(a->text, "_") != strspn(b->text, "_"))
		return compare(strspn(b->text, "_"), strspn(a->text, "_"));
	if (strlen(a->text) != strlen(b->text))
		return compare(strlen(b->text), strlen(a->text));
	return strcmp(b->text, a->text);
}

/* The names that start below this are in order of their starts, and come first. */
static u64 lowest_misplaced(const name_table *table)
{
	u64 lowest = ~0ULL;

	for (size_t i = 1; i < table->count; i++)
		if (table->items[i].start < table->items[i - 1].start)
			lowest = min(lowest, table->items[i].start);
	return lowest;
}

/* kallsyms comes in order of address up to its modules, so there only aliases need sorting. */
void names_sort(name_table *table)
{
	u64 misplaced = lowest_misplaced(table);

	for (size_t first = 0, end; first < table->count; first = end) {
		u64 start = table->items[first].start;

		end = start < misplaced ? first + 1 : table->count;
		while (end < table->count && table->items[end].start == start)
			end++;
		if (end - first > 1)
			qsort(table->items + first, end - first, sizeof(*table->items),
			      by_start_and_merit);
	}
}

void names_seal(name_table *table)
{
	u64 reach = 0;

	for (size_t i = 0; i < table->count; i++) {
		struct name *name = &table->items[i];

		name->size = min(name->size, ~name->start);
		reach = max(reach, name->start + name->size);
		name->reach = reach;
	}
}

static bool is_sorted(const name_table *table)
{
	for (size_t i = 1; i < table->count; i++)
		if (by_start_and_merit(&table->items[i - 1], &table->items[i]) > 0)
			return false;
	return true;
}

void names_merge(name_table *table, name_table *more)
{
	size_t old = table->count, added = more->count;

	if (!added)
		return;
	if (!is_sorted(more))
		names_sort(more);
	if (!old) {
		array_free(table);
		*table = *more;
		*more = (name_table){ 0 };
	} else {
		must(!array_reserve(table, old + added));
		table->count += added;
		/* From the end, so that no name is overwritten before it has moved. */
		for (struct name *to = table->items + table->count; added;)
			*--to = old && by_start_and_merit(&table->items[old - 1],
							  &more->items[added - 1]) > 0 ?
					table->items[--old] :
					more->items[--added];
	}
	array_free(more);
	names_seal(table);
}

struct name *names_find(const name_table *table, u64 address, u64 time)
{
	size_t begun = array_count_up_to(table, address);
	struct name *best = NULL;

	for (size_t back = 1; back <= min(begun, (size_t)MAX_OVERLAPS); back++) {
		struct name *name = &table->items[begun - back];

		if (name->reach <= address)
			break;
		if (address - name->start < name->size &&
		    (name->timing != NAME_TIMED || name->since <= time) &&
		    (!best || name->since > best->since))
			best = name;
	}
	return best;
}

const struct name *names_find_rival(const name_table *table, u64 address, const struct name *name)
{
	size_t begun = array_count_up_to(table, address);

	for (size_t back = 1; back <= min(begun, (size_t)MAX_OVERLAPS); back++) {
		const struct name *other = &table->items[begun - back];

		if (other->reach <= address)
			break;
		if (address - other->start < other->size && strcmp(other->text, name->text))
			return other;
	}
	return NULL;
}

bool names_overlap(const name_table *table, size_t index)
{
	const struct name *name = &table->items[index];

	return (index && name[-1].reach > name->start) ||
	       (index + 1 < table->count && name[1].start - name->start < name->size);
}

char *next_line(char **text)
{
	char *line = *text, *end = strchrnul(line, '\n');

	if (!*line)
		return NULL;
	*text = end + !!*end;
	if (end > line && end[-1] == '\r')
		end--;
	*end = '\0';
	return line;
}
