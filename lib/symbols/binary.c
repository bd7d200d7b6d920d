// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/binary.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <sys/stat.h>

void build_id_format(char *hex, const u8 *bytes, size_t size)
{
	*hex = '\0';
	for (size_t i = 0; i < size; i++)
		sprintf(hex + 2 * i, "%02x", bytes[i]);
}

static void read_segments(struct binary *binary)
{
	GElf_Phdr header;

	for (int i = 0; gelf_getphdr(binary->elf, i, &header); i++) {
		struct binary_segment segment = { .offset = header.p_offset,
						  .address = header.p_vaddr,
						  .size = header.p_filesz };

		if (header.p_type == PT_LOAD)
			*array_push(&binary->segments) = segment;
		else if (header.p_type == PT_GNU_EH_FRAME)
			binary->frame_index = segment;
	}
}

struct binary *binary_open(int fd)
{
	__auto_close int file = fd;
	struct binary *binary;
	struct stat status;
	const void *id;
	ssize_t id_size;

	if (file < 0 || fstat(file, &status))
		return NULL;
	binary = g_new0(struct binary, 1);
	binary->made_names = g_string_chunk_new(4096);
	elf_version(EV_CURRENT);
	/* Private, because libdw decompresses sections in place. */
	binary->elf = elf_begin(file, ELF_C_READ_MMAP_PRIVATE, NULL);
	if (elf_kind(binary->elf) != ELF_K_ELF || elf_cntl(binary->elf, ELF_C_FDREAD)) {
		binary_close(binary);
		return NULL;
	}
	binary->is_64 = gelf_getclass(binary->elf) == ELFCLASS64;
	binary->inode = status.st_ino;
	binary->mtime = status.st_mtime;
	id_size = dwelf_elf_gnu_build_id(binary->elf, &id);
	if (id_size > 0)
		build_id_format(binary->build_id, id, min(id_size, MAX_BUILD_ID));
	read_segments(binary);
	return binary;
}

void binary_close(struct binary *binary)
{
	if (!binary)
		return;
	g_string_chunk_free(binary->made_names);
	array_free(&binary->segments);
	elf_end(binary->elf);
	g_free(binary);
}

bool binary_address(const struct binary *binary, u64 offset, u64 *address)
{
	for (size_t i = 0; i < binary->segments.count; i++) {
		const struct binary_segment *segment = &binary->segments.items[i];

		if (offset - segment->offset < segment->size) {
			*address = offset - segment->offset + segment->address;
			return true;
		}
	}
	return false;
}

bool binary_offset(const struct binary *binary, u64 address, u64 *offset)
{
	for (size_t i = 0; i < binary->segments.count; i++) {
		const struct binary_segment *segment = &binary->segments.items[i];

		if (address - segment->address < segment->size) {
			*offset = address - segment->address + segment->offset;
			return true;
		}
	}
	return false;
}

const void *binary_contents(const struct binary *binary, size_t *size)
{
	return elf_rawfile(binary->elf, size);
}

const u8 *binary_bytes(const struct binary *binary, u64 address, u64 size)
{
	size_t file_size;
	const u8 *contents = binary_contents(binary, &file_size);
	u64 offset;

	if (!contents || !binary_offset(binary, address, &offset) || offset > file_size ||
	    size > file_size - offset)
		return NULL;
	return contents + offset;
}

Elf_Scn *binary_section(const struct binary *binary, const char *name, GElf_Shdr *header)
{
	size_t strings;

	if (elf_getshdrstrndx(binary->elf, &strings))
		return NULL;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(binary->elf, section));) {
		const char *found;

		if (gelf_getshdr(section, header) && header->sh_type != SHT_NOBITS &&
		    (found = elf_strptr(binary->elf, strings, header->sh_name)) &&
		    !strcmp(found, name))
			return section;
	}
	return NULL;
}

static s32 word_at(const u8 *bytes)
{
	s32 word;

	memcpy(&word, bytes, sizeof(word));
	return word;
}

/* Only the encodings that every x86 linker uses: a header, then pairs of function and FDE. */
bool binary_function(const struct binary *binary, u64 address, u64 *start, u64 *size)
{
	static const u8 usual[] = { 1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
				    DW_EH_PE_datarel | DW_EH_PE_sdata4 };
	const u64 header = 12, pair = 8, base = binary->frame_index.address;
	const u8 *index = binary_bytes(binary, base, binary->frame_index.size), *fde;
	u64 low = 0, high;

	if (!index || binary->frame_index.size < header || memcmp(index, usual, sizeof(usual)))
		return false;
	high = min((u64)(u32)word_at(index + 8), (binary->frame_index.size - header) / pair);
	while (low < high) {
		u64 middle = (low + high) / 2;

		if (base + word_at(index + header + middle * pair) <= address)
			low = middle + 1;
		else
			high = middle;
	}
	if (!low)
		return false;
	index += header + (low - 1) * pair;
	*start = base + word_at(index);
	/* An FDE holds its length, its CIE, its start relative to that field, and its size. */
	fde = binary_bytes(binary, base + word_at(index + 4), 16);
	if (!fde || base + word_at(index + 4) + 8 + word_at(fde + 8) != *start)
		return false;
	*size = (u32)word_at(fde + 12);
	return address - *start < *size;
}
