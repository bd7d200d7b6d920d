// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * libdw's own searches need .debug_aranges, which Clang leaves out, and walk a whole unit for each
 * address. So units, and the functions of each unit that is used, are indexed here.
 */
#include "symbols/dwarf/lines.h"

#include <dwarf.h>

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
	bool awaits_split;
	struct split_unit split;
	u64 base; /* of the split unit's ranges, which libdw would take from a skeleton that it knew
		   */
	bool indexed;
	die_index functions;
};

struct lines {
	GPtrArray *units;
	die_index ranges;
	split_finder *find_split;
	void *context;
};

static int by_start(const void *left, const void *right)
{
	const struct die_range *a = left, *b = right;

	return a->start != b->start ? compare(a->start, b->start) : compare(a->end, b->end);
}

/* One step through the ranges of an entry. All zeros is before the first. */
struct range_walk {
	ptrdiff_t at;
	Dwarf_Addr base, start, end;
};

static bool next_range(const struct unit *unit, Dwarf_Die *die, struct range_walk *walk)
{
	walk->at = dwarf_ranges(die, walk->at, &walk->base, &walk->start, &walk->end);
	if (unit->base && !walk->base && dwarf_hasattr(die, DW_AT_ranges)) {
		walk->start += unit->base;
		walk->end += unit->base;
	}
	return walk->at > 0;
}

static bool holds(const struct unit *unit, Dwarf_Die *die, u64 address)
{
	for (struct range_walk walk = { 0 }; next_range(unit, die, &walk);)
		if (walk.start <= address && address < walk.end)
			return true;
	return false;
}

static void index_add(die_index *index, Dwarf_Die *die, struct unit *unit)
{
	for (struct range_walk walk = { 0 }; next_range(unit, die, &walk);) {
		/* The linker leaves the functions that it dropped at address 0. */
		if (walk.start && walk.start < walk.end)
			*array_push(index) = (struct die_range){ walk.start, walk.end, *die, unit };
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
	dwarf_file_close(&unit->split.file);
	g_free(unit);
}

struct lines *lines_open(Dwarf *dwarf, struct binary *file, split_finder *find_split, void *context)
{
	struct lines *lines = g_new0(struct lines, 1);
	Dwarf_CU *at = NULL;
	Dwarf_Die top;
	u8 type;

	lines->find_split = find_split;
	lines->context = context;
	lines->units = g_ptr_array_new_with_free_func(free_unit);
	/* To ask for the split unit here would make libdw open its file. */
	while (!dwarf_get_units(dwarf, at, &at, NULL, &type, &top, NULL)) {
		struct unit *unit;

		if (type != DW_UT_compile && type != DW_UT_skeleton)
			continue;
		unit = g_new0(struct unit, 1);
		unit->top = top;
		unit->awaits_split = type == DW_UT_skeleton;
		unit->split = (struct split_unit){ &unit->top, file };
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
static bool find_inlined(const struct unit *unit, Dwarf_Die *parent, u64 address, Dwarf_Die *found,
			 int nesting)
{
	Dwarf_Die die;

	if (nesting > MAX_NESTING || dwarf_child(parent, &die))
		return false;
	do {
		int tag = dwarf_tag(&die);

		if (tag == DW_TAG_inlined_subroutine && holds(unit, &die, address)) {
			*found = die;
			return true;
		}
		if (tag == DW_TAG_lexical_block &&
		    find_inlined(unit, &die, address, found, nesting + 1))
			return true;
	} while (!dwarf_siblingof(&die, &die));
	return false;
}

static const char *name_of(Dwarf_Die *die)
{
	const char *linkage = die_string(die, DW_AT_linkage_name);

	/* In C the linkage name would be an assembler's alias, such as __GI_memcpy. */
	if (linkage && (g_str_has_prefix(linkage, "_Z") || g_str_has_prefix(linkage, "_R")))
		return linkage;
	return die_string(die, DW_AT_name);
}

static void set_call_site(struct line_frame *frame, struct unit *unit, Dwarf_Die *call)
{
	Dwarf_Files *files;

	if (dwarf_hasattr(call, DW_AT_call_file) && !dwarf_getsrcfiles(&unit->top, &files, NULL))
		frame->file = dwarf_filesrc(files, die_number(call, DW_AT_call_file), NULL, NULL);
	frame->line = die_number(call, DW_AT_call_line);
}

static void find_split(const struct lines *lines, struct unit *unit)
{
	Dwarf_Addr base;

	if (unit->awaits_split && lines->find_split(lines->context, &unit->split) &&
	    !dwarf_lowpc(&unit->top, &base))
		unit->base = base;
	unit->awaits_split = false;
}

void lines_find_splits(struct lines *lines)
{
	for (guint i = 0; i < lines->units->len; i++)
		find_split(lines, lines->units->pdata[i]);
}

static struct die_range *function_in(const struct lines *lines, struct unit *unit, u64 address)
{
	if (!unit->indexed) {
		find_split(lines, unit);
		index_functions(unit, unit->split.file.dwarf ? &unit->split.top : &unit->top, 0);
		array_sort(&unit->functions, by_start);
		unit->indexed = true;
	}
	return index_find(&unit->functions, address);
}

bool lines_find_function(struct lines *lines, u64 address, struct name *function)
{
	struct die_range *range = index_find(&lines->ranges, address);

	range = range ? function_in(lines, range->unit, address) : NULL;
	if (range)
		*function = (struct name){ .start = range->start,
					   .size = range->end - range->start,
					   .text = name_of(&range->die) };
	return range;
}

/* The inlined calls that hold the address, outermost first. */
static u32 find_calls(const struct lines *lines, struct unit *unit, u64 address, Dwarf_Die *calls)
{
	struct die_range *function = function_in(lines, unit, address);
	u32 count = 0;

	while (function && count < MAX_INLINED - 1 &&
	       find_inlined(unit, count ? &calls[count - 1] : &function->die, address,
			    &calls[count], 0))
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

	if (!range)
		return 0;
	frames[0] = (struct line_frame){ 0 };
	folder = frames[0].folder = die_string(&range->unit->top, DW_AT_comp_dir);
	line = dwarf_getsrc_die(&range->unit->top, address);
	if (line && !dwarf_lineno(line, &number)) {
		frames[0].file = dwarf_linesrc(line, NULL, NULL);
		frames[0].line = number;
	}
	count = find_calls(lines, range->unit, address, calls);
	for (u32 i = 0; i < count; i++) {
		Dwarf_Die *call = &calls[count - 1 - i];

		frames[i].function = name_of(call) ?: "[inlined]";
		frames[i + 1] = (struct line_frame){ .folder = folder };
		set_call_site(&frames[i + 1], range->unit, call);
	}
	return count + 1;
}
