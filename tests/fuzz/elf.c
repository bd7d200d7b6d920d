// SPDX-License-Identifier: GPL-2.0-or-later
/* Every source of frames on an ELF file, and on one that lies inside the input. */
#include "symbols/dwarf/lines.h"
#include "tests/fuzz/sources.h"

static bool find_split_in_itself(void *binary, struct split_unit *unit)
{
	return split_unit_open(unit, binary);
}

/* The file is taken for its own .dwo or .dwp file. */
static void fuzz_split_dwarf(struct binary *binary)
{
	struct line_frame frames[MAX_INLINED];
	struct dwarf_file file = { 0 };
	struct lines *lines;
	struct err ignored;
	GElf_Shdr text;

	if (dwarf_file_open(&file, binary, &ignored) || !file.dwarf)
		return;
	lines = lines_open(file.dwarf, binary, find_split_in_itself, binary);
	lines_find_splits(lines);
	if (binary_section(binary, ".text", &text))
		lines_find(lines, text.sh_addr + text.sh_size / 2, frames);
	lines_close(lines);
	dwarf_file_close(&file);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct symbols *symbols = fuzz_resolver(-1);
	struct image_state *state = image_intern(symbols, IMAGE_VDSO, "/input", "", NULL);
	struct binary *binary;

	image_adopt(&state->image, dup(fuzz_fd(data, size)));
	state = image_holding(symbols, state, size / 2);
	binary = state->files[FILE_CODE];
	if (binary && binary->elf) {
		fuzz_sources(image_sources(symbols, state), binary->entry, binary->is_64,
			     (struct bytes){ data, size });
		fuzz_split_dwarf(binary);
	}
	file_digests(fuzz_fd(data, size));
	symbols_free(symbols);
	return 0;
}
