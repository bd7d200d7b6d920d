/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_COLLECT_EXPORTS_H
#define OPKI_COLLECT_EXPORTS_H

/* The dynamic symbols of an ELF file, by which a language's runtime is known under any name. */
#include <gelf.h>

#include "base/util.h"

struct exports {
	int fd; /* borrowed */
	Elf *elf;
	Elf_Data *symbols, *names;
	/* Of its first executable segment. */
	u64 code_offset, code_address;
};

/* A file that has none, or too many, exports nothing. */
void exports_open(struct exports *file, int fd);
void exports_close(struct exports *file);

bool exports_are_64_bit(const struct exports *file);
/* The link-time address of a symbol that the file defines, or 0. */
u64 exports_find(const struct exports *file, const char *name);
bool exports_offset(const struct exports *file, u64 address, u64 *offset);
/* The bytes that the file has for an address. */
bool exports_read(const struct exports *file, u64 address, void *to, size_t size);

#endif
