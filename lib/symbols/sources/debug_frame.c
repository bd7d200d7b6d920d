// SPDX-License-Identifier: GPL-2.0-or-later
/* The unwind tables of code that was built with debug information, but without .eh_frame. */
#include "symbols/dwarf/file.h"
#include "symbols/sources.h"

struct debug_frame {
	struct symbols *symbols;
	const struct image *image;
	struct binary *code;
	struct binary *mini_debug;
	bool is_read;
	struct dwarf_file file;
};

static void *open_image(struct symbols *symbols, const struct image *image, struct binary *code)
{
	return g_memdup2(&(struct debug_frame){ symbols, image, code }, sizeof(struct debug_frame));
}

static void close_image(void *context)
{
	struct debug_frame *tables = context;

	dwarf_file_close(&tables->file);
	binary_close(tables->mini_debug);
	g_free(tables);
}

static bool read_from(struct debug_frame *tables, struct binary *binary)
{
	struct view_section section = { ".debug_frame" };
	struct err ignored;

	return binary && !binary_section_bytes(binary, section.name, &section.bytes, &ignored) &&
	       dwarf_file_of_sections(&tables->file, binary->is_64, &section, 1);
}

static void read_tables(struct debug_frame *tables)
{
	struct err ignored;

	tables->is_read = true;
	if (read_from(tables, tables->code) ||
	    read_from(tables, image_file(tables->symbols, tables->image, FILE_DEBUG)) ||
	    binary_open_mini_debug(tables->code, &tables->mini_debug, &ignored))
		return;
	read_from(tables, tables->mini_debug);
}

static struct rule *find_rule(void *context, const struct code_place *place)
{
	struct debug_frame *tables = context;

	if (!tables->is_read)
		read_tables(tables);
	return rule_compile(dwarf_getcfi(tables->file.dwarf), place->address,
			    abi_of(tables->code->is_64));
}

const struct frame_source debug_frame_source = {
	.open_image = open_image,
	.close = close_image,
	.find_rule = find_rule,
};
