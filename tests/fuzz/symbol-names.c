// SPDX-License-Identifier: GPL-2.0-or-later
/* kallsyms, perf maps and jitdump: each parser gets the same bytes. */
#include "symbols/names.h"
#include "tests/fuzz/fuzz.h"

static char *text_of(const uint8_t *data, size_t size)
{
	return g_strndup((const char *)data, size);
}

static void look_up_all(name_table *table)
{
	for (size_t i = 0; i < table->count; i++) {
		const struct name *name = &table->items[i];
		const struct name *found = names_find(table, name->start, TIME_LATEST);

		if (found &&
		    (name->start - found->start >= found->size || strlen(found->text) > INT_MAX))
			abort();
	}
	array_free(table);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autofree char *kallsyms = text_of(data, size), *perf_map = text_of(data, size);
	name_table table = { 0 };

	if (!size)
		return 0;
	kallsyms_parse(&table, kallsyms);
	kallsyms_finish(&table);
	look_up_all(&table);

	perf_map_parse(&table, perf_map, NAME_UNTIMED);
	names_sort(&table);
	names_seal(&table);
	look_up_all(&table);
	return 0;
}
