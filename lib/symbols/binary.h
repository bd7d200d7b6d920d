/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_SYMBOLS_BINARY_H
#define OPKI_SYMBOLS_BINARY_H

/* An ELF file, mapped into memory. */
#include <elfutils/libdw.h>
#include <gelf.h>

#include "symbols/names.h"

#define MAX_BUILD_ID 64

struct binary_segment {
	u64 offset;
	u64 address;
	u64 size;
};

struct binary {
	Elf *elf;
	char build_id[2 * MAX_BUILD_ID + 1]; /* hex, or "" */
	bool is_64;
	u64 inode;
	s64 mtime;
	ARRAY(struct binary_segment) segments;
	struct binary_segment frame_index; /* .eh_frame_hdr */
	GStringChunk *made_names;
};

/* Closes fd, which may be negative. NULL if it is not an ELF file. */
struct binary *binary_open(int fd);
void binary_close(struct binary *binary);

/* The link-time address of a place in the file. */
bool binary_address(const struct binary *binary, u64 offset, u64 *address);
bool binary_offset(const struct binary *binary, u64 address, u64 *offset);
/* The bytes at a link-time address, or NULL if the file does not hold them all. */
const u8 *binary_bytes(const struct binary *binary, u64 address, u64 size);
const void *binary_contents(const struct binary *binary, size_t *size);
Elf_Scn *binary_section(const struct binary *binary, const char *name, GElf_Shdr *header);
/* The extent of the function at an address, from the unwind tables, which stripped files keep. */
bool binary_function(const struct binary *binary, u64 address, u64 *start, u64 *size);

/* Fills an empty table with the functions of a binary and of its debug file, if there is one. */
void binary_read_names(struct binary *binary, const struct binary *debug, name_table *table);
/* The vDSO's exported functions are often jumps to the real ones, which have no symbols. */
void binary_name_jump_targets(struct binary *binary, name_table *table);

/* Writes 2 * size + 1 characters. */
void build_id_format(char *hex, const u8 *bytes, size_t size);

#endif
