// SPDX-License-Identifier: GPL-2.0-or-later
/* The name of one of OProfile's sample files, and the contents. */
#include <glib.h>

#include "analysis/profile/oprofile_format.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autoptr(GString) path = g_string_new_len((const char *)data, size);
	struct trust trust = { 0 };
	struct oprofile_name name;
	struct oprofile_file file;

	if (oprofile_name_parse(&name, path->str))
		oprofile_name_free(&name);
	if (oprofile_file_parse(&file, (const char *)data, size, "input", &trust)) {
		oprofile_cpu_name(&file.header);
		for (size_t i = 0; i < file.nr_nodes; i++)
			oprofile_file_node(&file, i);
	}
	trust_free(&trust);
	return 0;
}
