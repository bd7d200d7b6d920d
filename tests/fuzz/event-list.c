// SPDX-License-Identifier: GPL-2.0-or-later
#include "events/list.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	__cleanup(list_free) struct list header = {}, list = {};
	__auto_fclose FILE *out = fopen("/dev/null", "we");
	struct err err;

	list_read_header(&header, fuzz_path(data, size), &err);
	if (!list_read_checked(&list, fuzz_path(data, size), &err) && out)
		list_write(&list, out);
	return 0;
}
