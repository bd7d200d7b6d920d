// SPDX-License-Identifier: GPL-2.0-or-later
/* The first byte chooses the CPU and the syntax. */
#include "events/event.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char *const types[] = { NULL, "alderlake", "zen5", "p4" };
	static struct catalog *catalogs[ARRAY_SIZE(types)];
	__auto_free char *list = size ? strndup((const char *)data + 1, size - 1) : NULL;
	size_t cpu = size ? data[0] % ARRAY_SIZE(types) : 0;
	event_set set = {};
	struct err err;

	if (!catalogs[cpu] && catalog_open(types[cpu], &catalogs[cpu], &err))
		abort();
	if (list && !event_set_parse(catalogs[cpu], list, data[0] >> 2, &set, &err))
		event_set_check(catalogs[cpu], &set, NULL, &err);
	array_free(&set);
	return 0;
}
