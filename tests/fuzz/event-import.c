// SPDX-License-Identifier: GPL-2.0-or-later
/* Whatever is imported must make a list that reads back. */
#include "events/import.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	__cleanup(list_free) struct list list = { .name = "imported" }, again = {};
	struct import_totals totals = { .core = CORE_BIG };
	__auto_free char *text = NULL;
	struct err err;
	FILE *out;

	if (list_import(&list, fuzz_path(data, size), &totals, &err))
		return 0;
	out = open_memstream(&text, &size);
	list_write(&list, out);
	fclose(out);
	if (list_read_checked(&again, fuzz_path((u8 *)text, size), &err)) {
		err_report(&err);
		abort();
	}
	return 0;
}
