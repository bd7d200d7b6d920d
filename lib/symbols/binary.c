// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/binary.h"

#include <elfutils/libdwelf.h>
#include <sys/stat.h>

#define PAGE_BYTES 4096ULL
/* These bound the search for an ELF file inside another file. */
#define MAX_MEMBER_PAGES 65536ULL
#define MAX_MEMBERS_TRIED 8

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
		struct binary_segment segment = { .offset = binary->elf_offset + header.p_offset,
						  .address = header.p_vaddr,
						  .size = header.p_filesz,
						  .is_code = header.p_flags & PF_X };

		if (header.p_type == PT_LOAD)
			*array_push(&binary->segments) = segment;
		else if (header.p_type == PT_DYNAMIC)
			binary->dynamic = segment;
		else if (header.p_type == PT_GNU_EH_FRAME)
			binary->frame_index = segment;
	}
}

static void read_elf(struct binary *binary)
{
	GElf_Ehdr header;
	const void *id;
	ssize_t id_size;

	if (elf_kind(binary->opened) != ELF_K_ELF || !gelf_getehdr(binary->opened, &header))
		return;
	binary->elf = binary->opened;
	binary->is_64 = gelf_getclass(binary->elf) == ELFCLASS64;
	binary->entry = header.e_entry;
	id_size = dwelf_elf_gnu_build_id(binary->elf, &id);
	if (id_size > 0)
		build_id_format(binary->build_id, id, min(id_size, MAX_BUILD_ID));
	read_segments(binary);
	binary->lacks_sections = binary->segments.count && !elf_nextscn(binary->elf, NULL);
	if (binary->lacks_sections)
		binary_infer_sections(binary);
	binary->elf = binary->view.elf ?: binary->elf;
}

struct binary *binary_open_any(int fd)
{
	__auto_close int file = fd;
	struct binary *binary;
	struct stat status;

	if (file < 0 || fstat(file, &status))
		return NULL;
	binary = g_new0(struct binary, 1);
	elf_version(EV_CURRENT);
	/* The mapping is private because libelf updates the headers of sections that it inflates.
	 */
	binary->opened = elf_begin(file, ELF_C_READ_MMAP_PRIVATE, NULL);
	binary->file.data = (const u8 *)elf_rawfile(binary->opened, &binary->file.size);
	if (!binary->file.data || elf_cntl(binary->opened, ELF_C_FDDONE)) {
		binary_close(binary);
		return NULL;
	}
	binary->inode = status.st_ino;
	binary->mtime = status.st_mtime;
	read_elf(binary);
	return binary;
}

static struct binary *only_elf(struct binary *binary)
{
	if (binary && !binary->elf)
		binary_close(take_ptr(binary));
	return binary;
}

struct binary *binary_open(int fd)
{
	return only_elf(binary_open_any(fd));
}

static struct binary *open_part(struct bytes file, u64 offset)
{
	struct binary *binary = g_new0(struct binary, 1);
	struct bytes part = bytes_from(file, offset);

	elf_version(EV_CURRENT);
	binary->file = file;
	binary->elf_offset = offset;
	binary->opened = elf_memory((char *)part.data, part.size);
	read_elf(binary);
	return only_elf(binary);
}

struct binary *binary_open_memory(struct bytes file)
{
	return open_part(file, 0);
}

static bool starts_elf_file(const struct binary *outer, u64 page)
{
	struct bytes magic = bytes_slice(outer->file, page * PAGE_BYTES, SELFMAG);

	return magic.size && !memcmp(magic.data, ELFMAG, SELFMAG);
}

struct binary *binary_open_member(struct binary *outer, u64 offset)
{
	struct address_range *barren = &outer->barren_pages;
	u64 last = offset / PAGE_BYTES, floor = last - min(last, MAX_MEMBER_PAGES), address;
	int tried = 0;

	/* Only a member that starts on a page can be mapped. Page 0 is the outer file's own. */
	for (u64 page = last; page > floor && tried < MAX_MEMBERS_TRIED; page--) {
		struct binary *member;

		if (page - barren->start < barren->size) {
			last = max(last, barren->start + barren->size - 1);
			page = barren->start;
			continue;
		}
		if (!starts_elf_file(outer, page))
			continue;
		tried++;
		member = open_part(outer->file, page * PAGE_BYTES);
		if (member && binary_address(member, offset, &address)) {
			member->inode = outer->inode;
			member->mtime = outer->mtime;
			return member;
		}
		binary_close(member);
	}
	if (!tried)
		*barren = (struct address_range){ floor + 1, last - floor };
	return NULL;
}

void binary_close(struct binary *binary)
{
	if (!binary)
		return;
	g_clear_pointer(&binary->decompressed, g_hash_table_unref);
	array_free(&binary->functions);
	array_free(&binary->segments);
	elf_view_close(&binary->view);
	elf_end(binary->opened);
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

static const struct binary_segment *segment_at(const struct binary *binary, u64 address)
{
	for (size_t i = 0; i < binary->segments.count; i++)
		if (address - binary->segments.items[i].address < binary->segments.items[i].size)
			return &binary->segments.items[i];
	return NULL;
}

bool binary_offset(const struct binary *binary, u64 address, u64 *offset)
{
	const struct binary_segment *segment = segment_at(binary, address);

	if (segment)
		*offset = address - segment->address + segment->offset;
	return segment;
}

const void *binary_contents(const struct binary *binary, size_t *size)
{
	*size = binary->file.size;
	return binary->file.data;
}

struct bytes binary_bytes_from(const struct binary *binary, u64 address)
{
	const struct binary_segment *segment = segment_at(binary, address);
	struct bytes whole;

	if (!segment)
		return (struct bytes){ 0 };
	whole = bytes_from(binary->file, segment->offset);
	whole.size = min((u64)whole.size, segment->size);
	return bytes_from(whole, address - segment->address);
}

const u8 *binary_bytes(const struct binary *binary, u64 address, u64 size)
{
	return bytes_slice(binary_bytes_from(binary, address), 0, size).data;
}

Elf_Scn *binary_section(const struct binary *binary, const char *name, GElf_Shdr *header)
{
	size_t strings;

	*header = (GElf_Shdr){ 0 };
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

u64 binary_dynamic(const struct binary *binary, u64 tag)
{
	struct cursor entries = cursor_at(
		bytes_slice(binary->file, binary->dynamic.offset, binary->dynamic.size), 0);

	for (u64 found; (found = cursor_number(&entries, binary_word_size(binary)));) {
		u64 value = cursor_number(&entries, binary_word_size(binary));

		if (found == tag)
			return value;
	}
	return 0;
}

bool binary_exported(const struct binary *binary, const char *name, struct address_range *range)
{
	GElf_Shdr header;
	Elf_Data *data = elf_getdata(binary_section(binary, ".dynsym", &header), NULL);
	GElf_Sym symbol;

	for (int i = 1; data && gelf_getsym(data, i, &symbol); i++) {
		if (symbol.st_shndx != SHN_UNDEF &&
		    !g_strcmp0(elf_strptr(binary->elf, header.sh_link, symbol.st_name), name)) {
			*range = (struct address_range){ symbol.st_value, symbol.st_size };
			return true;
		}
	}
	return false;
}
