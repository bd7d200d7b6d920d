/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_SYMBOLS_DWARF_FILE_H
#define OPKI_SYMBOLS_DWARF_FILE_H

/*
 * libdw is shown only the sections that we choose, already decompressed. So it reads forms that its
 * own version may not know, inflates no section in vain, and has no link by which to open a file.
 */
#include "symbols/binary.h"

struct dwarf_file {
	Dwarf *dwarf; /* NULL if there is none */
	struct elf_view view;
};

/* Returns whether there is now any DWARF. The sections' bytes must outlive it. */
bool dwarf_file_of_sections(struct dwarf_file *file, bool is_64,
			    const struct view_section *sections, size_t count);
/* What a binary has of lines and functions. To have none is no error. */
int dwarf_file_open(struct dwarf_file *file, struct binary *binary, struct err *err);
void dwarf_file_close(struct dwarf_file *file);

bool binary_has_dwarf(const struct binary *binary);

/* An attribute of an entry or of its abstract origin; NULL if it has none. */
const char *die_string(Dwarf_Die *die, unsigned int name);
/* An attribute of the entry itself; 0 if it has none. */
u64 die_number(Dwarf_Die *die, unsigned int name);

#endif
