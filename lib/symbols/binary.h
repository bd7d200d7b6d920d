/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_SYMBOLS_BINARY_H
#define OPKI_SYMBOLS_BINARY_H

/* An ELF file, mapped into memory. Addresses here are link-time ones, as objdump shows them. */
#include <elfutils/libdw.h>

#include "symbols/elf/view.h"
#include "symbols/names.h"

#define MAX_BUILD_ID 64

struct binary_segment {
	u64 offset;
	u64 address;
	u64 size;
	bool is_code;
};

struct address_range {
	u64 start; /* first, for count_up_to() */
	u64 size;
};

struct binary {
	Elf *elf; /* has section headers, even if the file has none; NULL if the file is not ELF */
	struct bytes file; /* all of it, also where the ELF file is only a part */
	u64 elf_offset; /* where the ELF file starts in it */
	char build_id[2 * MAX_BUILD_ID + 1]; /* hex, or "" */
	bool is_64;
	bool lacks_sections; /* so those of `elf` were inferred */
	u64 entry;
	u64 inode;
	s64 mtime;
	ARRAY(struct binary_segment) segments;
	struct binary_segment dynamic; /* .dynamic */
	struct binary_segment frame_index; /* .eh_frame_hdr */

	/* Private to binary.c and elf/. */
	Elf *opened;
	struct elf_view view;
	GHashTable *decompressed; /* GBytes, by section name */
	struct address_range
		barren_pages; /* by number: they were searched, and start no ELF file */
	bool functions_listed;
	ARRAY(struct address_range) functions; /* from .eh_frame, if it has no index */
};

/* Closes fd, which may be negative. NULL if it is not an ELF file. */
struct binary *binary_open(int fd);
/* The same for a file of any format. */
struct binary *binary_open_any(int fd);
/* An ELF file in memory that outlives the result, or NULL. libelf may write to that memory. */
struct binary *binary_open_memory(struct bytes file);
/*
 * The ELF file that lies inside another file, as libraries do in an archive, and has code at that
 * offset; or NULL. The outer file must outlive it. Its offsets are those of the outer file.
 */
struct binary *binary_open_member(struct binary *outer, u64 offset);
void binary_close(struct binary *binary);

bool binary_address(const struct binary *binary, u64 offset, u64 *address);
bool binary_offset(const struct binary *binary, u64 address, u64 *offset);
/* The bytes from an address to the end of its segment. */
struct bytes binary_bytes_from(const struct binary *binary, u64 address);
/* The bytes at an address, or NULL if the file does not hold them all. */
const u8 *binary_bytes(const struct binary *binary, u64 address, u64 size);
const void *binary_contents(const struct binary *binary, size_t *size);
Elf_Scn *binary_section(const struct binary *binary, const char *name, GElf_Shdr *header);
/* The value of an entry of the dynamic section, or 0. */
u64 binary_dynamic(const struct binary *binary, u64 tag);
/* The extent of a function in the dynamic symbol table. */
bool binary_exported(const struct binary *binary, const char *name, struct address_range *range);

static inline size_t binary_word_size(const struct binary *binary)
{
	return binary->is_64 ? 8 : 4;
}

/* elf/compressed.c */

/* A section's contents, decompressed; empty if there is no such section. They last as it does. */
int binary_section_bytes(struct binary *binary, const char *name, struct bytes *bytes,
			 struct err *err);
/* The ELF file that .gnu_debugdata holds, which lasts as long as its owner may; or NULL. */
int binary_open_mini_debug(struct binary *binary, struct binary **inner, struct err *err);

/* elf/frame_index.c */

/* The extent of the function at an address, from .eh_frame, which stripped files keep. */
bool binary_function(struct binary *binary, u64 address, struct address_range *function);
/* Searches a file that has neither section headers nor .eh_frame_hdr. 0 if there is none. */
u64 binary_search_eh_frame(const struct binary *binary);

/* elf/sectionless.c */

/* Gives binary->view the sections that the program headers lead to. */
void binary_infer_sections(struct binary *binary);

/* Writes 2 * size + 1 characters. */
void build_id_format(char *hex, const u8 *bytes, size_t size);

#endif
