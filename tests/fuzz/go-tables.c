// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Go's tables, and the emulation of machine code. A real Go program is too large to mutate well,
 * so the input is just the one segment of a file.
 */
#include "tests/fuzz/sources.h"

#define BASE 0x1000

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct binary binary = { .file = { data, size },
				 .is_64 = size % 4 != 1,
				 .lacks_sections = true,
				 .entry = BASE };
	struct symbols *symbols = fuzz_resolver(-1);
	struct image_state *state = image_intern(symbols, IMAGE_FILE, "/input", "", NULL);
	source_set sources = { 0 };

	*array_push(&binary.segments) = (struct binary_segment){ 0, BASE, size, true };
	sources_open_image(&sources, symbols, &state->image, &binary);
	fuzz_sources(&sources, BASE, binary.is_64, binary.file);
	sources_close(&sources);
	array_free(&binary.segments);
	symbols_free(symbols);
	return 0;
}
