// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/elf/relocations.h"

/* A 32-bit file keeps the addend in the word itself. */
static bool read_entry(const struct binary *binary, Elf_Data *data, u32 type, int index,
		       GElf_Rela *entry)
{
	GElf_Rel plain;

	if (type == SHT_RELA)
		return gelf_getrela(data, index, entry);
	if (!gelf_getrel(data, index, &plain))
		return false;
	*entry = (GElf_Rela){ plain.r_offset, plain.r_info,
			      bytes_number(binary_bytes_from(binary, plain.r_offset), 0, 4) };
	return true;
}

static enum relocation_kind kind_of(const struct binary *binary, u64 type)
{
	_Static_assert(R_X86_64_RELATIVE == R_386_RELATIVE && R_X86_64_JUMP_SLOT == R_386_JMP_SLOT,
		       "both ABIs number these alike");

	if (type == R_X86_64_RELATIVE)
		return RELOCATION_RELATIVE;
	if (type == R_X86_64_JUMP_SLOT)
		return RELOCATION_JUMP_SLOT;
	return type == (binary->is_64 ? R_X86_64_IRELATIVE : R_386_IRELATIVE) ? RELOCATION_IFUNC :
										RELOCATION_OTHER;
}

static void visit_section(const struct binary *binary, Elf_Scn *section, const GElf_Shdr *header,
			  bool for_stubs, relocation_visitor *visit, void *context)
{
	Elf_Scn *table = header->sh_link ? elf_getscn(binary->elf, header->sh_link) : NULL;
	Elf_Data *data = elf_getdata(section, NULL), *symbols = elf_getdata(table, NULL);
	GElf_Shdr table_header;
	GElf_Rela entry;
	GElf_Sym symbol;

	if (!gelf_getshdr(table, &table_header))
		symbols = NULL;
	for (int i = 0; data && read_entry(binary, data, header->sh_type, i, &entry); i++) {
		struct relocation relocation = {
			.address = entry.r_offset,
			.kind = kind_of(binary, GELF_R_TYPE(entry.r_info)),
			.target = entry.r_addend,
			.stub_index = for_stubs ? i : -1,
		};

		if (symbols && GELF_R_SYM(entry.r_info) &&
		    gelf_getsym(symbols, GELF_R_SYM(entry.r_info), &symbol))
			relocation.symbol =
				elf_strptr(binary->elf, table_header.sh_link, symbol.st_name);
		visit(&relocation, context);
	}
}

void binary_for_each_relocation(const struct binary *binary, relocation_visitor *visit,
				void *context)
{
	static const char *const names[] = { ".rela.plt",  ".rel.plt",	".rela.dyn", ".rel.dyn",
					     ".rela.iplt", ".rel.iplt", ".rela" };
	GElf_Shdr header;

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		Elf_Scn *section = binary_section(binary, names[i], &header);

		if (section)
			visit_section(binary, section, &header, g_str_has_suffix(names[i], ".plt"),
				      visit, context);
	}
}
