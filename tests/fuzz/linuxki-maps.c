// SPDX-License-Identifier: GPL-2.0-or-later
/* LinuxKI's maps and ps-eLf files. */
#include "symbols/resolver.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct symbols *symbols = symbols_open_linuxki(-1, "tag", NULL);
	g_autoptr(GString) maps = g_string_new_len((const char *)data, size);
	g_autoptr(GString) tasks = g_string_new_len((const char *)data, size);

	linuxki_parse_maps(symbols, maps->str);
	linuxki_parse_ps(symbols, tasks->str);
	symbols_label(symbols, symbols_locate(symbols, 1, 0, 0x401000, false, false));
	symbols_program(symbols, 1, 0);
	symbols_task_name(symbols, 1, 0);
	symbols_free(symbols);
	return 0;
}
