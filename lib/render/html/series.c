// SPDX-License-Identifier: GPL-2.0-or-later
#include "render/html/series.h"

#include "base/must.h"

#define FINEST_BUCKETS 4096

static void merge(struct series *series, const struct cell *cell, u64 time, u64 value, u64 count)
{
	u64 bucket = time >> series->shift;
	u64 key = hash_mix(hash_mix(hash_mix(1, (u64)cell->task << 32 | cell->kind), cell->what),
			   bucket);
	size_t place = map_get(&series->index, key);

	if (!place) {
		*array_push(&series->cells) = (struct cell){
			.start = bucket << series->shift,
			.end = (bucket + 1) << series->shift,
			.what = cell->what,
			.task = cell->task,
			.kind = cell->kind,
			.merged = true,
		};
		place = series->cells.count;
		must(map_set(&series->index, key, place));
	}
	series->cells.items[place - 1].value += value;
	series->cells.items[place - 1].count += count;
}

static void place(struct series *series, const struct cell *cell)
{
	if (!cell->merged &&
	    (!series->shift || cell->end - cell->start >= series->least_exact_ns)) {
		*array_push(&series->cells) = *cell;
		return;
	}
	if (cell->merged || cell->start == cell->end) {
		merge(series, cell, cell->start, cell->value, cell->count);
		return;
	}
	for (u64 at = cell->start, next; at < cell->end; at = next) {
		next = min(cell->end, ((at >> series->shift) + 1) << series->shift);
		merge(series, cell, at, next - at, at == cell->start);
	}
}

static int downwards(const void *a, const void *b)
{
	return compare(*(const u64 *)b, *(const u64 *)a);
}

/* Half of the room is for the longest intervals. */
static u64 least_exact_length(const struct series *series)
{
	ARRAY(u64) lengths = { 0 };
	u64 least = max(series->least_exact_ns, 1ULL);

	for (size_t i = 0; i < series->cells.count; i++) {
		const struct cell *cell = &series->cells.items[i];

		if (!cell->merged && cell->end > cell->start)
			*array_push(&lengths) = cell->end - cell->start;
	}
	array_sort(&lengths, downwards);
	if (lengths.count > series->limit / 2)
		least = lengths.items[series->limit / 2] + 1;
	array_free(&lengths);
	return least;
}

static void rebuild(struct series *series)
{
	typeof(series->cells) old = series->cells;

	series->cells = (typeof(old)){ 0 };
	map_free(&series->index);
	for (size_t i = 0; i < old.count; i++)
		place(series, &old.items[i]);
	array_free(&old);
}

static void coarsen(struct series *series)
{
	u64 span = series->last - series->first;

	series->least_exact_ns = least_exact_length(series);
	/* An interval that is merged should not be cut into many pieces. */
	while (!series->shift || span >> series->shift > FINEST_BUCKETS ||
	       series->least_exact_ns >> series->shift > 1)
		series->shift++;
	rebuild(series);
	while (series->cells.count > series->limit / 8 * 7 && span >> series->shift) {
		series->shift++;
		rebuild(series);
	}
	if (series->cells.count > series->limit / 8 * 7)
		series->limit = 2 * series->cells.count;
}

void series_add(struct series *series, const struct cell *cell)
{
	series->first = series->cells.count ? min(series->first, cell->start) : cell->start;
	series->last = max(series->last, cell->end);
	place(series, cell);
	if (series->cells.count > series->limit)
		coarsen(series);
}

void series_refit(struct series *series, size_t limit)
{
	series->limit = limit;
	rebuild(series);
	if (series->cells.count > series->limit)
		coarsen(series);
}

void series_free(struct series *series)
{
	array_free(&series->cells);
	map_free(&series->index);
}
