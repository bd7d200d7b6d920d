// SPDX-License-Identifier: GPL-2.0-or-later
/* Only mappings of code are recorded, so a variable is found by its distance from one. */
#include "symbols/variables.h"

#include "symbols/resolver.h"

#define MAX_PROBES 65536
#define PAGE_BYTES 4096

struct search {
	struct symbols *symbols;
	u32 pid;
	u64 time, address;
	char *name;
};

/* From the start of a file's code to the end of its data, and the size of that code. */
static u64 reach_of(const struct binary *file, u64 *code_size)
{
	u64 code = 0, end = 0;
	GElf_Phdr segment;

	*code_size = 0;
	for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++) {
		if (segment.p_type != PT_LOAD)
			continue;
		end = max(end, (u64)(segment.p_vaddr + segment.p_memsz));
		if (segment.p_flags & PF_X && segment.p_filesz > *code_size) {
			code = segment.p_vaddr;
			*code_size = segment.p_filesz;
		}
	}
	return end > code ? end - code : 0;
}

/* What the loader added to the file's addresses, by a mapping of its code. */
static bool bias_of(const struct binary *file, const struct mapping *mapping, u64 *bias)
{
	for (size_t i = 0; i < file->segments.count; i++) {
		const struct binary_segment *segment = &file->segments.items[i];

		if (segment->is_code && mapping->offset + PAGE_BYTES > segment->offset &&
		    mapping->offset < segment->offset + segment->size) {
			*bias = mapping->start - mapping->offset + segment->offset -
				segment->address;
			return true;
		}
	}
	return false;
}

/* Steps down from the variable, by no more than the size of the code, until it meets that code. */
static bool find_in_file(const struct search *search, const struct image *image,
			 const struct binary *file, u64 *address)
{
	u64 code_size, reach = reach_of(file, &code_size), bias;
	u64 step = max(code_size, (u64)PAGE_BYTES);
	enum unresolved ignored;

	for (u64 i = 1; i <= min(reach / step + 1, (u64)MAX_PROBES); i++) {
		const struct mapping *mapping =
			history_find(search->symbols->history, search->pid, search->time,
				     search->address - min(i * step, search->address), &ignored);

		if (!mapping)
			continue;
		if (mapping->image != image || !bias_of(file, mapping, &bias))
			return false;
		*address = search->address - bias;
		return true;
	}
	return false;
}

static char *name_in_table(const struct search *search, const struct binary *file, Elf_Scn *section,
			   const GElf_Shdr *header, u64 address)
{
	Elf_Data *data = elf_getdata(section, NULL);
	GElf_Sym symbol;

	for (int i = 1; data && gelf_getsym(data, i, &symbol); i++) {
		u64 offset = address - symbol.st_value;
		g_autofree char *plain = NULL;
		const char *name;

		if (GELF_ST_TYPE(symbol.st_info) != STT_OBJECT || symbol.st_shndx == SHN_UNDEF ||
		    offset >= symbol.st_size)
			continue;
		name = elf_strptr(file->elf, header->sh_link, symbol.st_name);
		if (!name || !*name)
			continue;
		plain = demangle(name, search->symbols->options.demangle);
		return offset ? g_strdup_printf("%s+0x%llx", plain ?: name, offset) :
				g_strdup(plain ?: name);
	}
	return NULL;
}

static char *name_in_file(const struct search *search, const struct binary *file, u64 address)
{
	char *name = NULL;
	GElf_Shdr header;

	for (Elf_Scn *section = NULL;
	     file && file->elf && !name && (section = elf_nextscn(file->elf, section));)
		if (gelf_getshdr(section, &header) &&
		    (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM))
			name = name_in_table(search, file, section, &header, address);
	return name;
}

static void search_image(const struct image *image, void *context)
{
	struct search *search = context;
	const struct binary *file;
	u64 address;

	if (search->name || image->kind != IMAGE_FILE)
		return;
	file = image_file_if_unchanged(search->symbols, image);
	if (!file || !file->elf || !find_in_file(search, image, file, &address))
		return;
	search->name = name_in_file(search, file, address);
	if (!search->name)
		search->name = name_in_file(search, image_file(search->symbols, image, FILE_DEBUG),
					    address);
}

char *symbols_variable(struct symbols *symbols, u32 pid, u64 time, u64 address)
{
	struct search search = { symbols, pid, time, address };

	history_for_each_image(symbols->history, pid, time, search_image, &search);
	return search.name;
}
