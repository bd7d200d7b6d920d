// SPDX-License-Identifier: GPL-2.0-or-later
/* A program runs without section headers. What the loader needs is then still to be found. */
#include "symbols/binary.h"

#define MAX_CODE_SEGMENTS 16

enum {
	SECTION_SYMBOLS = 1,
	SECTION_STRINGS,
	SECTION_STUB_RELOCATIONS,
	SECTION_RELOCATIONS,
	SECTION_EH_FRAME,
	FIXED_SECTIONS = SECTION_EH_FRAME
};

static struct bytes table_at(const struct binary *binary, u64 tag)
{
	u64 address = binary_dynamic(binary, tag);

	return address ? binary_bytes_from(binary, address) : (struct bytes){ 0 };
}

/* Nothing states the number. The GNU hash table's last chain ends at the last symbol. */
static u64 count_symbols(const struct binary *binary)
{
	struct cursor table = cursor_at(table_at(binary, DT_GNU_HASH), 0);
	u64 buckets = cursor_number(&table, 4), first_hashed = cursor_number(&table, 4);
	u64 filter_words = cursor_number(&table, 4), last = 0;

	if (table.failed)
		return bytes_number(table_at(binary, DT_HASH), 4, 4);
	cursor_take(&table, 4 + filter_words * binary_word_size(binary));
	for (u64 i = 0; i < buckets && !table.failed; i++)
		last = max(last, cursor_number(&table, 4));
	/* With nothing hashed, all are imports, which linkers put just before their names. */
	if (last < first_hashed)
		return max(first_hashed,
			   (binary_dynamic(binary, DT_STRTAB) - binary_dynamic(binary, DT_SYMTAB)) /
				   gelf_fsize(binary->elf, ELF_T_SYM, 1, EV_CURRENT));
	cursor_take(&table, (last - first_hashed) * 4);
	while (!table.failed && !(cursor_number(&table, 4) & 1))
		last++;
	return last + 1;
}

static struct view_section relocations(const struct binary *binary, const char *name, u64 tag,
				       u64 size_tag)
{
	return (struct view_section){
		.name = name,
		.bytes = bytes_slice(table_at(binary, tag), 0, binary_dynamic(binary, size_tag)),
		.type = binary->is_64 ? SHT_RELA : SHT_REL,
		.link = SECTION_SYMBOLS,
	};
}

static struct view_section from_address(const struct binary *binary, const char *name, u64 address,
					u64 flags)
{
	return (struct view_section){ .name = name,
				      .bytes = binary_bytes_from(binary, address),
				      .address = address,
				      .flags = SHF_ALLOC | flags };
}

void binary_infer_sections(struct binary *binary)
{
	u64 symbols_size =
		count_symbols(binary) * gelf_fsize(binary->elf, ELF_T_SYM, 1, EV_CURRENT);
	u64 eh_frame = binary->frame_index.size ? 0 : binary_search_eh_frame(binary);
	struct bytes file = bytes_from(binary->file, binary->elf_offset);
	struct view_section sections[FIXED_SECTIONS + MAX_CODE_SEGMENTS] = {
		{ ".dynsym", bytes_slice(table_at(binary, DT_SYMTAB), 0, symbols_size),
		  .type = SHT_DYNSYM, .link = SECTION_STRINGS },
		{ ".dynstr",
		  bytes_slice(table_at(binary, DT_STRTAB), 0, binary_dynamic(binary, DT_STRSZ)),
		  .type = SHT_STRTAB },
		relocations(binary, ".rel.plt", DT_JMPREL, DT_PLTRELSZ),
		binary->is_64 ? relocations(binary, ".rel.dyn", DT_RELA, DT_RELASZ) :
				relocations(binary, ".rel.dyn", DT_REL, DT_RELSZ),
		{ "" },
	};
	size_t count = FIXED_SECTIONS;

	if (eh_frame)
		sections[SECTION_EH_FRAME - 1] = from_address(binary, ".eh_frame", eh_frame, 0);
	for (size_t i = 0; i < binary->segments.count && count < ARRAY_SIZE(sections); i++)
		if (binary->segments.items[i].is_code)
			sections[count++] = from_address(
				binary, ".text", binary->segments.items[i].address, SHF_EXECINSTR);
	elf_view_of_file(&binary->view, file, sections, count);
}
