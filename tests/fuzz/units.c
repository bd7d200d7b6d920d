// SPDX-License-Identifier: GPL-2.0-or-later
/* Command lines, the numbers in them, and the escaping of foreign text. */
#include "base/options.h"
#include "base/text.h"
#include "base/units.h"
#include "tests/fuzz/fuzz.h"

static void parse_words(char *text, size_t size)
{
	static const struct option_spec table[] = {
		{ OPTION_FIRST, 'l', "symbols", NULL, "" },
		{ OPTION_FIRST, 't', "threshold", "N", "" },
		{ OPTION_FIRST, 0, "trace", "[TYPES]", "" },
		{ 0 },
	};
	static const struct tool tool = { "tool", "", "", { table } };
	char *argv[16] = { "tool" };
	struct options options;
	struct err err;

	for (size_t n = 1, at = 0; n < ARRAY_SIZE(argv) - 1 && at < size; n++) {
		argv[n] = text + at;
		at += strlen(argv[n]) + 1;
	}
	options = options_start(&tool, argv);
	while (options_next(&options, &err) > 0)
		continue;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	__auto_free char *text = calloc(1, size + 1);
	id_list ids = { 0 };
	struct err err;
	char safe[64];
	u64 value;

	memcpy(text, data, size);
	parse_size("size", text, &value, &err);
	parse_duration("time", text, &value, &err);
	parse_id_list("ids", text, 255, &ids, &err);
	array_free(&ids);
	if (strchr(text_safe(safe, sizeof(safe), text), '\033'))
		abort();
	parse_words(text, size);
	return 0;
}
