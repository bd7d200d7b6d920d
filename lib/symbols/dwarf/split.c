// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/dwarf/split.h"

#include <dwarf.h>

#define INDEX_HEADER 16

/* The sections that a unit is given, by their names without ".dwo". */
static const struct {
	const char *name;
	u32 column; /* its number in a package's index; 0 if all units share it */
	u32 since_version; /* of that index */
} split_sections[] = {
	{ ".debug_info", 1 },	     { ".debug_abbrev", 3 }, { ".debug_str_offsets", 6 },
	{ ".debug_rnglists", 8, 5 }, { ".debug_str" },
};

/* One unit's row in the index of a package. */
struct package_row {
	u32 version;
	struct bytes columns, offsets, sizes; /* each has 32 bits for each section */
};

char *split_path(Dwarf_Die *skeleton)
{
	const char *folder = die_string(skeleton, DW_AT_comp_dir);
	const char *name =
		die_string(skeleton, DW_AT_dwo_name) ?: die_string(skeleton, DW_AT_GNU_dwo_name);

	return !name || name[0] == '/' || !folder ? g_strdup(name) :
						    g_build_filename(folder, name, NULL);
}

/* To ask for the unit's other half here would make libdw open a file. */
static u64 unit_id(Dwarf_Die *top)
{
	uint64_t id = 0;

	dwarf_cu_info(top->cu, NULL, NULL, NULL, NULL, &id, NULL, NULL);
	return id;
}

/* The index is a hash table of ids, a table of their rows, and then the columns and the rows. */
static bool find_row(struct bytes index, u64 id, struct package_row *row)
{
	u64 row_size = bytes_number(index, 4, 4) * 4, rows = bytes_number(index, 8, 4);
	u64 slots = bytes_number(index, 12, 4), mask = slots - 1, number = 0;
	struct bytes tables = bytes_from(index, INDEX_HEADER + slots * 12);

	for (u64 tried = 0, slot = id & mask; tables.size && tried < slots; tried++) {
		number = bytes_number(index, INDEX_HEADER + slots * 8 + slot * 4, 4);
		if (!number || bytes_number(index, INDEX_HEADER + slot * 8, 8) == id)
			break;
		number = 0;
		slot = (slot + (id >> 32 | 1)) & mask;
	}
	*row = (struct package_row){
		.version = bytes_number(index, 0, 2),
		.columns = bytes_slice(tables, 0, row_size),
		.offsets = bytes_slice(tables, number * row_size, row_size),
		.sizes = bytes_slice(tables, (rows + number) * row_size, row_size),
	};
	return number;
}

static struct bytes contribution(const struct package_row *row, u32 column, struct bytes section)
{
	for (size_t at = 0; at < row->columns.size; at += 4)
		if (bytes_number(row->columns, at, 4) == column)
			return bytes_slice(section, bytes_number(row->offsets, at, 4),
					   bytes_number(row->sizes, at, 4));
	return (struct bytes){ 0 };
}

/* A section that cannot be read is left empty, and the unit is then not found. */
static struct bytes section_of(struct binary *binary, const char *name, const char *suffix)
{
	g_autofree char *whole = g_strconcat(name, suffix, NULL);
	struct bytes bytes;
	struct err ignored;

	binary_section_bytes(binary, whole, &bytes, &ignored);
	return bytes;
}

/* Addresses, and in DWARF 4 ranges, stay in the binary. The unit's own start at a base. */
static struct view_section from_skeleton(const struct split_unit *unit, const char *name, u64 base)
{
	return (struct view_section){ name,
				      bytes_from(section_of(unit->skeleton_file, name, ""), base) };
}

static bool find_top(struct split_unit *unit)
{
	Dwarf_CU *at = NULL;
	u8 type;

	while (!dwarf_get_units(unit->file.dwarf, at, &at, NULL, &type, &unit->top, NULL))
		if (type == DW_UT_split_compile && unit_id(&unit->top) == unit_id(unit->skeleton))
			return true;
	return false;
}

bool split_unit_open(struct split_unit *unit, struct binary *holder)
{
	struct view_section sections[ARRAY_SIZE(split_sections) + 2];
	struct bytes index = section_of(holder, ".debug_cu_index", "");
	struct package_row row = { 0 };
	size_t count = 0;

	if (index.size && !find_row(index, unit_id(unit->skeleton), &row))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(split_sections); i++) {
		struct bytes bytes = section_of(holder, split_sections[i].name, ".dwo");

		if (index.size && row.version < split_sections[i].since_version)
			continue;
		if (index.size && split_sections[i].column)
			bytes = contribution(&row, split_sections[i].column, bytes);
		sections[count++] = (struct view_section){ split_sections[i].name, bytes };
	}
	sections[count++] = from_skeleton(unit, ".debug_addr",
					  die_number(unit->skeleton, DW_AT_addr_base) ?:
						  die_number(unit->skeleton, DW_AT_GNU_addr_base));
	sections[count++] = from_skeleton(unit, ".debug_ranges",
					  die_number(unit->skeleton, DW_AT_GNU_ranges_base));
	if (dwarf_file_of_sections(&unit->file, holder->is_64, sections, count) && find_top(unit))
		return true;
	dwarf_file_close(&unit->file);
	return false;
}
