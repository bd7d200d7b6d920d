// SPDX-License-Identifier: GPL-2.0-or-later
/* The unwind tables that are loaded with a program, and that stripping therefore keeps. */
#include "symbols/sources.h"

struct eh_frame {
	struct binary *code;
	Dwarf_CFI *cfi; /* made when first needed */
};

static void *open_image(struct symbols *symbols, const struct image *image, struct binary *code)
{
	return g_memdup2(&(struct eh_frame){ code }, sizeof(struct eh_frame));
}

static void close_image(void *context)
{
	struct eh_frame *tables = context;

	dwarf_cfi_end(tables->cfi);
	g_free(tables);
}

static bool find_function(void *context, u64 address, struct name *function)
{
	struct eh_frame *tables = context;
	struct address_range range;

	if (!binary_function(tables->code, address, &range))
		return false;
	function->start = range.start;
	function->size = range.size;
	return true;
}

static struct rule *find_rule(void *context, const struct code_place *place)
{
	struct eh_frame *tables = context;

	if (!tables->cfi)
		tables->cfi = dwarf_getcfi_elf(tables->code->elf);
	return rule_compile(tables->cfi, place->address, abi_of(tables->code->is_64));
}

const struct frame_source eh_frame_source = {
	.open_image = open_image,
	.close = close_image,
	.find_function = find_function,
	.find_rule = find_rule,
};
