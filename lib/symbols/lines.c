// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * libdw's own searches need .debug_aranges, which Clang leaves out, and walk a whole unit for each
 * address. So units, and the functions of each unit that is used, are indexed here.
 */
#include "symbols/lines.h"

#include <dwarf.h>

#include "symbols/images.h"
#include "base/must.h"
#include "symbols/search.h"

#define MAX_NESTING 200

typedef ARRAY(struct die_range) die_index;

struct die_range {
	u64 start; /* first, for count_up_to() */
	u64 end;
	Dwarf_Die die;
	struct unit *unit;
};

struct unit {
	Dwarf_Die top; /* has the line table */
	bool try_split;
	bool indexed; /* and the next two are set */
	Dwarf_Die tree; /* differs from top in split DWARF */
	die_index functions;
};

struct lines {
	GPtrArray *units;
	die_index ranges;
};

static int by_start(const void *left, const void *right)
{
	const struct die_range *a = left, *b = right;

	return a->start != b->start ? compare(a->start, b->start) : compare(a->end, b->end);
}

static void index_add(die_index *index, Dwarf_Die *die, struct unit *unit)
{
	Dwarf_Addr base, start, end;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;) {
		/* The linker leaves the functions that it dropped at address 0. */
		if (start && start < end)
			*array_push(index) = (struct die_range){ start, end, *die, unit };
	}
}

static struct die_range *index_find(const die_index *index, u64 address)
{
	size_t begun = array_count_up_to(index, address);

	return begun && address < index->items[begun - 1].end ? &index->items[begun - 1] : NULL;
}

static void free_unit(void *pointer)
{
	struct unit *unit = pointer;

	array_free(&unit->functions);
	g_free(unit);
}

struct lines *lines_open(Dwarf *dwarf, bool follow_split)
{
	struct lines *lines = g_new0(struct lines, 1);
	Dwarf_CU *at = NULL;
	Dwarf_Die top;
	u8 type;

	lines->units = g_ptr_array_new_with_free_func(free_unit);
	/* To ask for the split unit here would make libdw open its file. */
	while (!dwarf_get_units(dwarf, at, &at, NULL, &type, &top, NULL)) {
		struct unit *unit;

		if (type != DW_UT_compile && type != DW_UT_skeleton)
			continue;
		unit = g_new0(struct unit, 1);
		unit->top = top;
		unit->try_split = follow_split && type == DW_UT_skeleton;
		g_ptr_array_add(lines->units, unit);
		index_add(&lines->ranges, &top, unit);
	}
	array_sort(&lines->ranges, by_start);
	return lines;
}

void lines_close(struct lines *lines)
{
	if (!lines)
		return;
	g_ptr_array_unref(lines->units);
	array_free(&lines->ranges);
	g_free(lines);
}

static void index_functions(struct unit *unit, Dwarf_Die *parent, int nesting)
{
	Dwarf_Die die;

	if (nesting > MAX_NESTING || dwarf_child(parent, &die))
		return;
	do {
		int tag = dwarf_tag(&die);

		if (tag == DW_TAG_subprogram)
			index_add(&unit->functions, &die, unit);
		if (tag != DW_TAG_inlined_subroutine && tag != DW_TAG_enumeration_type)
			index_functions(unit, &die, nesting + 1);
	} while (!dwarf_siblingof(&die, &die));
}

/* Finds the call that was inlined directly into parent and holds the address. */
static bool find_inlined(Dwarf_Die *parent, u64 address, Dwarf_Die *found, int nesting)
{
	Dwarf_Die die;

	if (nesting > MAX_NESTING || dwarf_child(parent, &die))
		return false;
	do {
		int tag = dwarf_tag(&die);

		if (tag == DW_TAG_inlined_subroutine && dwarf_haspc(&die, address) > 0) {
			*found = die;
			return true;
		}
		if (tag == DW_TAG_lexical_block && find_inlined(&die, address, found, nesting + 1))
			return true;
	} while (!dwarf_siblingof(&die, &die));
	return false;
}

static const char *string_of(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static u64 number_of(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word value;

	return dwarf_formudata(dwarf_attr(die, name, &attribute), &value) ? 0 : value;
}

static const char *name_of(Dwarf_Die *die)
{
	const char *linkage = string_of(die, DW_AT_linkage_name);

	/* In C it would be an assembler's alias, such as __GI_memcpy. */
	if (linkage && (g_str_has_prefix(linkage, "_Z") || g_str_has_prefix(linkage, "_R")))
		return linkage;
	return string_of(die, DW_AT_name) ?: "[inlined]";
}

static void set_call_site(struct line_frame *frame, struct unit *unit, Dwarf_Die *call)
{
	Dwarf_Files *files;

	if (dwarf_hasattr(call, DW_AT_call_file) && !dwarf_getsrcfiles(&unit->tree, &files, NULL))
		frame->file = dwarf_filesrc(files, number_of(call, DW_AT_call_file), NULL, NULL);
	frame->line = number_of(call, DW_AT_call_line);
}

/* libdw opens whatever is at the path, and would wait for ever on a pipe. */
static bool names_regular_file(Dwarf_Die *skeleton)
{
	const char *folder = string_of(skeleton, DW_AT_comp_dir);
	const char *name =
		string_of(skeleton, DW_AT_dwo_name) ?: string_of(skeleton, DW_AT_GNU_dwo_name);
	g_autofree char *path = NULL;
	__auto_close int fd = -1;

	if (!name)
		return false;
	path = name[0] == '/' || !folder ? g_strdup(name) : g_build_filename(folder, name, NULL);
	fd = open_in_root(NULL, path);
	return fd >= 0;
}

static void index_unit(struct unit *unit)
{
	Dwarf_Die split;

	unit->tree = unit->top;
	if (unit->try_split && names_regular_file(&unit->top) &&
	    !dwarf_cu_info(unit->top.cu, NULL, NULL, NULL, &split, NULL, NULL, NULL) && split.cu)
		unit->tree = split;
	index_functions(unit, &unit->tree, 0);
	array_sort(&unit->functions, by_start);
	unit->indexed = true;
}

/* The inlined calls that hold the address, outermost first. */
static u32 find_calls(struct unit *unit, u64 address, Dwarf_Die *calls)
{
	struct die_range *function;
	u32 count = 0;

	if (!unit->indexed)
		index_unit(unit);
	function = index_find(&unit->functions, address);
	while (function && count < MAX_INLINED - 1 &&
	       find_inlined(count ? &calls[count - 1] : &function->die, address, &calls[count], 0))
		count++;
	return count;
}

u32 lines_find(struct lines *lines, u64 address, struct line_frame *frames)
{
	struct die_range *range = index_find(&lines->ranges, address);
	Dwarf_Die calls[MAX_INLINED];
	const char *folder;
	Dwarf_Line *line;
	int number = 0;
	u32 count;

	frames[0] = (struct line_frame){ 0 };
	if (!range)
		return 1;
	folder = frames[0].folder = string_of(&range->unit->top, DW_AT_comp_dir);
	line = dwarf_getsrc_die(&range->unit->top, address);
	if (line && !dwarf_lineno(line, &number)) {
		frames[0].file = dwarf_linesrc(line, NULL, NULL);
		frames[0].line = number;
	}
	count = find_calls(range->unit, address, calls);
	for (u32 i = 0; i < count; i++) {
		Dwarf_Die *call = &calls[count - 1 - i];

		frames[i].function = name_of(call);
		frames[i + 1] = (struct line_frame){ .folder = folder };
		set_call_site(&frames[i + 1], range->unit, call);
	}
	return count + 1;
}
