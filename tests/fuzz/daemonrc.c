// SPDX-License-Identifier: GPL-2.0-or-later
#include "control/daemonrc.h"
#include "tests/fuzz/fuzz.h"

static char *parse_and_format(char *text)
{
	__cleanup(collect_config_free) struct collect_config config = { 0 };
	__cleanup(settings_free) struct settings settings = { 0 };
	struct err err;

	if (daemonrc_parse(&settings, "input", text, ALL_KEYS, &err))
		return NULL;
	settings_to_config(&settings, &config, &err);
	return daemonrc_format(&settings, ALL_KEYS);
}

/* Whatever can be read must mean the same once it has been written back. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	__auto_free char *text = strndup((const char *)data, size);
	__auto_free char *once = text ? parse_and_format(text) : NULL;
	__auto_free char *copy = once ? strdup(once) : NULL;
	__auto_free char *twice = copy ? parse_and_format(copy) : NULL;

	if (copy && (!twice || strcmp(once, twice)))
		abort();
	return 0;
}
