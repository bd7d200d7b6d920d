// SPDX-License-Identifier: GPL-2.0-or-later
/* Names from the symbol tables of an ELF file, of its debug file, and of its MiniDebugInfo. */
#include "symbols/sources.h"

struct elf_symbols {
	struct symbols *symbols;
	const struct image *image;
	struct binary *code;
	struct binary *mini_debug;
	GStringChunk *strings;
};

static void *open_image(struct symbols *symbols, const struct image *image, struct binary *code)
{
	const struct elf_symbols context = { symbols, image, code, NULL, g_string_chunk_new(4096) };

	return g_memdup2(&context, sizeof(context));
}

static void close_image(void *context)
{
	struct elf_symbols *elf = context;

	binary_close(elf->mini_debug);
	g_string_chunk_free(elf->strings);
	g_free(elf);
}

/* Sets the start of a symbol that is code, and the end of its section. */
static bool locate_symbol(const struct binary *file, const GElf_Sym *symbol, u64 *start, u64 *end)
{
	int type = GELF_ST_TYPE(symbol->st_info);
	GElf_Shdr section, text;

	if ((type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE) ||
	    symbol->st_shndx == SHN_UNDEF || symbol->st_shndx >= SHN_LORESERVE)
		return false;
	*start = symbol->st_value;
	if (file->lacks_sections) {
		*end = *start + symbol->st_size;
		return type != STT_NOTYPE;
	}
	if (!gelf_getshdr(elf_getscn(file->elf, symbol->st_shndx), &section) ||
	    !(section.sh_flags & SHF_EXECINSTR))
		return false;
	if (!file->segments.count) {
		/* Every section of a module starts at 0, and OProfile's offsets are into .text. */
		if (!section.sh_addr &&
		    symbol->st_shndx != elf_ndxscn(binary_section(file, ".text", &text)))
			return false;
		/* OProfile's files of JIT code give sections addresses, and symbols offsets. */
		if (*start < section.sh_size)
			*start += section.sh_addr;
	}
	*end = section.sh_addr + section.sh_size;
	return *start - section.sh_addr < section.sh_size;
}

static void read_table(struct elf_symbols *elf, const struct binary *file, Elf_Scn *section,
		       const GElf_Shdr *header, name_table *table)
{
	Elf_Data *data = elf_getdata(section, NULL);
	GElf_Sym symbol;

	for (int i = 1; data && gelf_getsym(data, i, &symbol); i++) {
		struct name name = { .size = symbol.st_size, .rank = RANK_LABEL };
		const char *version;
		u64 section_end;

		if (!locate_symbol(file, &symbol, &name.start, &section_end))
			continue;
		name.text = elf_strptr(file->elf, header->sh_link, symbol.st_name);
		if (!name.text || !*name.text)
			continue;
		version = strchr(name.text, '@');
		if (version && version > name.text)
			name.text = g_string_chunk_insert_len(elf->strings, name.text,
							      version - name.text);
		if (name.size) {
			name.rank = GELF_ST_BIND(symbol.st_info) == STB_LOCAL ? RANK_LOCAL :
										RANK_GLOBAL;
		} else if (header->sh_type == SHT_SYMTAB) {
			/* Only a full table can say that nothing else lies before the next name. */
			name.size = section_end - name.start;
		}
		*array_push(table) = name;
	}
}

/* Returns whether the file had any names in tables of that type. */
static bool read_tables(struct elf_symbols *elf, const struct binary *file, u32 type,
			name_table *table)
{
	size_t before = table->count;
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; file && (section = elf_nextscn(file->elf, section));)
		if (gelf_getshdr(section, &header) && header.sh_type == type)
			read_table(elf, file, section, &header, table);
	return table->count > before;
}

/*
 * A label without a size ends at the next name, and names nothing inside a proper function. Where
 * the unwind tables know its function, it ends with that, since other names may have been stripped.
 */
static void size_labels(struct binary *code, name_table *table)
{
	struct address_range function;
	u64 covered = 0;

	for (size_t i = 0; i < table->count; i++) {
		struct name *name = &table->items[i];

		if (name->rank != RANK_LABEL) {
			covered = max(covered, name->start + name->size);
			continue;
		}
		if (name->start < covered)
			name->size = 0;
		else if (binary_function(code, name->start, &function))
			name->size = function.start + function.size - name->start;
		if (i + 1 < table->count)
			name->size = min(name->size, name[1].start - name->start);
	}
}

static size_t count_dynamic_symbols(const struct binary *code)
{
	GElf_Shdr header;

	return binary_section(code, ".dynsym", &header) ?
		       header.sh_size / (code->is_64 ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym)) :
		       0;
}

static void read_names(void *context, const name_table *earlier, name_table *table)
{
	struct elf_symbols *elf = context;
	struct err err;

	if (!read_tables(elf, image_file(elf->symbols, elf->image, FILE_DEBUG), SHT_SYMTAB,
			 table)) {
		if (binary_open_mini_debug(elf->code, &elf->mini_debug, &err))
			symbols_warn(elf->symbols, "%s lacks some names, because %s; reinstall it",
				     elf->image->path, err.message);
		read_tables(elf, elf->mini_debug, SHT_SYMTAB, table);
		read_tables(elf, elf->code, SHT_SYMTAB, table);
		/* A whole symbol table has the dynamic names too, but a trimmed one may not. */
		if (elf->mini_debug || table->count < count_dynamic_symbols(elf->code))
			read_tables(elf, elf->code, SHT_DYNSYM, table);
	}
	names_sort(table);
	size_labels(elf->code, table);
}

const struct frame_source elf_symbols_source = {
	.open_image = open_image,
	.close = close_image,
	.read_names = read_names,
};
