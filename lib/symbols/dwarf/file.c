// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/dwarf/file.h"

#include <dwarf.h>

#define MAX_ORIGINS 16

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

/* libdw 0.188 would seek the target of a reference to a supplementary file in the referring one. */
static bool follow_reference(Dwarf_Attribute *reference, Dwarf_Die *target)
{
	Dwarf *supplement;
	u64 offset = 0;

	if (reference->form != DW_FORM_ref_sup4 && reference->form != DW_FORM_ref_sup8)
		return dwarf_formref_die(reference, target);
	memcpy(&offset, reference->valp, reference->form == DW_FORM_ref_sup4 ? 4 : 8);
	supplement = dwarf_getalt(dwarf_cu_getdwarf(reference->cu));
	return supplement && dwarf_offdie(supplement, offset, target);
}

const char *die_string(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;
	Dwarf_Die at = *die;

	for (int i = 0; i < MAX_ORIGINS; i++) {
		if (dwarf_attr(&at, name, &attribute))
			return dwarf_formstring(&attribute);
		if ((!dwarf_attr(&at, DW_AT_abstract_origin, &attribute) &&
		     !dwarf_attr(&at, DW_AT_specification, &attribute)) ||
		    !follow_reference(&attribute, &at))
			break;
	}
	return NULL;
}

u64 die_number(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word value;

	return dwarf_formudata(dwarf_attr(die, name, &attribute), &value) ? 0 : value;
}
