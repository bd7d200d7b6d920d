// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/dwarf/file.h"

bool dwarf_file_of_sections(struct dwarf_file *file, bool is_64,
			    const struct view_section *sections, size_t count)
{
	elf_view_of_sections(&file->view, is_64, sections, count);
	file->dwarf = file->view.elf ? dwarf_begin_elf(file->view.elf, DWARF_C_READ, NULL) : NULL;
	if (!file->dwarf)
		elf_view_close(&file->view);
	return file->dwarf;
}

int dwarf_file_open(struct dwarf_file *file, struct binary *binary, struct err *err)
{
	struct view_section sections[] = {
		{ ".debug_info" },   { ".debug_abbrev" },   { ".debug_str" },
		{ ".debug_line" },   { ".debug_line_str" }, { ".debug_str_offsets" },
		{ ".debug_ranges" }, { ".debug_rnglists" }, { ".debug_addr" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(sections); i++) {
		int ret = binary_section_bytes(binary, sections[i].name, &sections[i].bytes, err);

		if (ret)
			return ret;
	}
	dwarf_file_of_sections(file, binary->is_64, sections, ARRAY_SIZE(sections));
	return 0;
}

void dwarf_file_close(struct dwarf_file *file)
{
	dwarf_end(take_ptr(file->dwarf));
	elf_view_close(&file->view);
}

bool binary_has_dwarf(const struct binary *binary)
{
	GElf_Shdr header;

	return binary_section(binary, ".debug_info", &header) ||
	       binary_section(binary, ".zdebug_info", &header);
}

const char *die_string(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

u64 die_number(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word value;

	return dwarf_formudata(dwarf_attr(die, name, &attribute), &value) ? 0 : value;
}
