// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/count/count.h"

static int add_row(struct counts *counts, s32 id)
{
	size_t used = counts->tallies.count;

	if (!array_reserve(&counts->ids, counts->ids.count + 1) ||
	    !array_reserve(&counts->tallies, used + counts->width) ||
	    map_set(&counts->rows, id, counts->ids.count + 1))
		return -ENOMEM;
	memset(counts->tallies.items + used, 0, counts->width * sizeof(struct count_tally));
	counts->tallies.count += counts->width;
	counts->ids.items[counts->ids.count++] = id;
	return 0;
}

int counts_add(struct counts *counts, s32 id, size_t column, const struct count_tally *tally)
{
	struct count_tally *sum;

	if ((!counts->ids.count && add_row(counts, -1)) ||
	    (!map_get(&counts->rows, id) && add_row(counts, id)))
		return -ENOMEM;
	sum = &counts_row(counts, map_get(&counts->rows, id) - 1)[column];
	sum->count += tally->count;
	sum->wanted_ns += tally->wanted_ns;
	sum->counted_ns += tally->counted_ns;
	sum->present |= tally->present;
	return 0;
}

int counts_since(const struct counts *now, const struct counts *earlier, struct counts *difference)
{
	difference->width = now->width;
	for (size_t row = 0; row < now->ids.count; row++) {
		size_t old_row = map_get(&earlier->rows, now->ids.items[row]);

		for (size_t column = 0; column < now->width; column++) {
			struct count_tally tally = counts_row(now, row)[column];
			struct count_tally old = old_row ?
							 counts_row(earlier, old_row - 1)[column] :
							 (struct count_tally){};

			tally.count -= min(old.count, tally.count);
			tally.wanted_ns -= min(old.wanted_ns, tally.wanted_ns);
			tally.counted_ns -= min(old.counted_ns, tally.counted_ns);
			if (counts_add(difference, now->ids.items[row], column, &tally))
				return -ENOMEM;
		}
	}
	return 0;
}

void counts_free(struct counts *counts)
{
	array_free(&counts->ids);
	array_free(&counts->tallies);
	map_free(&counts->rows);
	*counts = (struct counts){};
}
