// SPDX-License-Identifier: GPL-2.0-or-later
/* The functions of an ELF file: its symbol tables, and the stubs of its linkage table. */
#include "base/map.h"
#include "symbols/binary.h"

/* Instructions that end with 32 bits of distance or displacement. */
#define JUMP 0xe9
#define JUMP_SIZE 5
#define INDIRECT 0xff /* then one of these two */
#define JUMP_VIA_ADDRESS 0x25 /* in 64-bit code, relative to the next instruction */
#define JUMP_VIA_EBX 0xa3
#define INDIRECT_SIZE 6

enum rank {
	RANK_UNSIZED,
	RANK_LOCAL,
	RANK_GLOBAL
};

static const char *stub_name(struct binary *binary, const char *target)
{
	g_autofree char *name = g_strconcat(target, "@plt", NULL);

	return g_string_chunk_insert(binary->made_names, name);
}

static bool is_code(Elf *elf, const GElf_Sym *symbol, GElf_Shdr *section)
{
	int type = GELF_ST_TYPE(symbol->st_info);

	return (type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_NOTYPE) &&
	       symbol->st_shndx != SHN_UNDEF && symbol->st_shndx < SHN_LORESERVE &&
	       gelf_getshdr(elf_getscn(elf, symbol->st_shndx), section) &&
	       section->sh_flags & SHF_EXECINSTR &&
	       symbol->st_value - section->sh_addr < section->sh_size;
}

static void read_symbols(struct binary *owner, Elf *elf, Elf_Scn *section, const GElf_Shdr *header,
			 name_table *table)
{
	Elf_Data *data = elf_getdata(section, NULL);
	GElf_Shdr home;
	/* Every section of a module starts at 0, and OProfile's offsets are into this one. */
	size_t only = owner->segments.count ? 0 : elf_ndxscn(binary_section(owner, ".text", &home));
	GElf_Sym symbol;

	for (int i = 1; data && gelf_getsym(data, i, &symbol); i++) {
		struct name name = { .start = symbol.st_value, .size = symbol.st_size };
		const char *version;

		if (!is_code(elf, &symbol, &home) ||
		    (only && !home.sh_addr && symbol.st_shndx != only))
			continue;
		name.text = elf_strptr(elf, header->sh_link, symbol.st_name);
		if (!name.text || !*name.text)
			continue;
		version = strchr(name.text, '@');
		if (version && version > name.text)
			name.text = g_string_chunk_insert_len(owner->made_names, name.text,
							      version - name.text);
		if (name.size) {
			name.rank = GELF_ST_BIND(symbol.st_info) == STB_LOCAL ? RANK_LOCAL :
										RANK_GLOBAL;
		} else if (header->sh_type == SHT_SYMTAB) {
			/* Only a full table can say that nothing else lies before the next. */
			name.size = home.sh_addr + home.sh_size - name.start;
		}
		*array_push(table) = name;
	}
}

static bool read_tables(struct binary *owner, Elf *elf, u32 type, name_table *table)
{
	size_t before = table->count;
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (gelf_getshdr(section, &header) && header.sh_type == type)
			read_symbols(owner, elf, section, &header, table);
	return table->count > before;
}

static bool read_relocation(Elf_Data *data, u32 type, int index, GElf_Rela *relocation)
{
	GElf_Rel plain;

	if (type == SHT_RELA)
		return gelf_getrela(data, index, relocation);
	if (!gelf_getrel(data, index, &plain))
		return false;
	*relocation = (GElf_Rela){ .r_offset = plain.r_offset, .r_info = plain.r_info };
	return true;
}

/* Maps each slot of the global offset table to the name of what the loader puts there. */
static void read_slots(const struct binary *binary, const char *section_name, struct map *slots)
{
	GElf_Shdr header, symbols_header;
	Elf_Scn *section = binary_section(binary, section_name, &header);
	Elf_Scn *symbols = section ? elf_getscn(binary->elf, header.sh_link) : NULL;
	Elf_Data *data = elf_getdata(section, NULL), *symbol_data = elf_getdata(symbols, NULL);
	GElf_Rela relocation;
	GElf_Sym symbol;

	if (!data || !symbol_data || !gelf_getshdr(symbols, &symbols_header))
		return;
	for (int i = 0; read_relocation(data, header.sh_type, i, &relocation); i++) {
		char *name;

		if (GELF_R_SYM(relocation.r_info) &&
		    gelf_getsym(symbol_data, GELF_R_SYM(relocation.r_info), &symbol) &&
		    (name = elf_strptr(binary->elf, symbols_header.sh_link, symbol.st_name)))
			map_set_pointer(slots, relocation.r_offset, name);
	}
}

/* The slot that a stub jumps through, or 0. got is what %ebx holds in 32-bit code. */
static u64 slot_of_stub(const struct binary *binary, u64 address, u64 size, u64 got)
{
	const u8 *code = binary_bytes(binary, address, size);
	s32 displacement;

	for (u64 i = 0; code && i + INDIRECT_SIZE <= size; i++) {
		u8 form = code[i + 1];

		if (code[i] != INDIRECT || (form != JUMP_VIA_ADDRESS && form != JUMP_VIA_EBX))
			continue;
		memcpy(&displacement, code + i + 2, sizeof(displacement));
		if (binary->is_64)
			return address + i + INDIRECT_SIZE + displacement;
		return (u32)((form == JUMP_VIA_EBX ? got : 0) + displacement);
	}
	return 0;
}

static void read_stubs(struct binary *binary, name_table *table)
{
	static const char *const relocations[] = { ".rela.plt", ".rela.dyn", ".rel.plt",
						   ".rel.dyn" };
	static const char *const sections[] = { ".plt", ".plt.sec", ".plt.got" };
	struct map slots = { 0 };
	GElf_Shdr header;
	u64 got = binary_section(binary, ".got.plt", &header) ? header.sh_addr : 0;

	for (size_t i = 0; i < ARRAY_SIZE(relocations); i++)
		read_slots(binary, relocations[i], &slots);
	for (size_t i = 0; i < ARRAY_SIZE(sections); i++) {
		u64 size;

		if (!binary_section(binary, sections[i], &header) ||
		    !binary_bytes(binary, header.sh_addr, header.sh_size))
			continue;
		size = header.sh_entsize == 8 ? 8 : 16;
		for (u64 at = 0; at + size <= header.sh_size; at += size) {
			struct name name = { .start = header.sh_addr + at, .size = size };
			const char *target = map_get_pointer(
				&slots, slot_of_stub(binary, name.start, size, got));

			name.text = target ? stub_name(binary, target) : sections[i];
			name.rank = RANK_LOCAL;
			*array_push(table) = name;
		}
	}
	map_free(&slots);
}

/* A label without a size ends at the next name, and names nothing inside a proper function. */
static void size_labels(name_table *table)
{
	u64 covered = 0;

	for (size_t i = 0; i < table->count; i++) {
		struct name *name = &table->items[i];

		if (name->rank != RANK_UNSIZED)
			covered = max(covered, name->start + name->size);
		else if (name->start < covered)
			name->size = 0;
		else if (i + 1 < table->count)
			name->size = min(name->size, name[1].start - name->start);
	}
}

void binary_read_names(struct binary *binary, const struct binary *debug, name_table *table)
{
	if (!(debug && read_tables(binary, debug->elf, SHT_SYMTAB, table)) &&
	    !read_tables(binary, binary->elf, SHT_SYMTAB, table))
		read_tables(binary, binary->elf, SHT_DYNSYM, table);
	read_stubs(binary, table);
	names_sort(table);
	size_labels(table);
	names_seal(table);
}

void binary_name_jump_targets(struct binary *binary, name_table *table)
{
	static const u8 endbr64[] = { 0xf3, 0x0f, 0x1e, 0xfa };

	for (size_t i = 0, count = table->count; i < count; i++) {
		struct name name = table->items[i];
		const u8 *code = binary_bytes(binary, name.start, name.size);
		size_t skip = name.size == JUMP_SIZE + sizeof(endbr64) ? sizeof(endbr64) : 0;
		s32 distance;
		u64 start;

		if (!code || name.size != JUMP_SIZE + skip || memcmp(code, endbr64, skip) ||
		    code[skip] != JUMP)
			continue;
		memcpy(&distance, code + skip + 1, sizeof(distance));
		name.start += name.size + distance;
		name.rank = RANK_UNSIZED;
		if (binary_function(binary, name.start, &start, &name.size) && start == name.start)
			*array_push(table) = name;
	}
	names_sort(table);
	names_seal(table);
}
