// SPDX-License-Identifier: GPL-2.0-or-later
/* A profile specification, a word a line. */
#include "analysis/selection.h"
#include "symbols/names.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct image program = { 0, IMAGE_FILE, "/bin/a", "a" };
	static const struct image module = { 1, IMAGE_MODULE, "[ext4]", "[ext4]" };
	g_autoptr(GString) text = g_string_new_len((const char *)data, min(size, (size_t)256));
	struct selection selection = { 0 };
	struct err err;

	for (char *rest = text->str, *word; (word = next_line(&rest));)
		selection_add(&selection, word, &err);
	selection_has_image(&selection, &program, &module);
	selection_has_event(&selection, "cycles", 1, 0);
	filter_task(&selection.filter, 1, 1, "a");
	selection_free(&selection);
	return 0;
}
