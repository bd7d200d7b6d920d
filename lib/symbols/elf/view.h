/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_SYMBOLS_ELF_VIEW_H
#define OPKI_SYMBOLS_ELF_VIEW_H

/*
 * An ELF file made up in memory, with section headers of our choosing. libelf and libdw take their
 * input only as sections, so this is how they get data that was kept in some other form.
 */
#include <gelf.h>

#include "symbols/cursor.h"

struct view_section {
	const char *name;
	struct bytes bytes; /* a section without any is left empty */
	u64 address;
	u32 type; /* 0 for SHT_PROGBITS */
	u32 link; /* the first section has number 1 */
	u64 flags;
};

struct elf_view {
	Elf *elf; /* NULL if it could not be made */
	u8 *memory;
};

/* Just these sections. Their bytes are not copied, and must outlive the view. */
void elf_view_of_sections(struct elf_view *view, bool is_64, const struct view_section *sections,
			  size_t count);
/* A copy of an ELF file, with headers for these sections, whose bytes lie in that file. */
void elf_view_of_file(struct elf_view *view, struct bytes file, const struct view_section *sections,
		      size_t count);
void elf_view_close(struct elf_view *view);

#endif
