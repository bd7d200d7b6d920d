// SPDX-License-Identifier: GPL-2.0-or-later
/* DWARF: in the binary or its debug file, with what dwz or the compiler split off from it. */
#include "symbols/dwarf/lines.h"

struct dwarf {
	struct symbols *symbols;
	const struct image *image;
	struct binary *code;
	bool is_read;
	struct dwarf_file main, shared;
	struct lines *lines; /* NULL if there is no DWARF */
	bool package_sought;
	struct binary *package;
	bool has_warned_of_split;
};

static void *open_image(struct symbols *symbols, const struct image *image, struct binary *code)
{
	/* A module's DWARF is wrong until it is relocated. */
	if (!code->segments.count)
		return NULL;
	return g_memdup2(&(struct dwarf){ symbols, image, code }, sizeof(struct dwarf));
}

static void close_image(void *context)
{
	struct dwarf *dwarf = context;

	lines_close(dwarf->lines);
	dwarf_file_close(&dwarf->main);
	dwarf_file_close(&dwarf->shared);
	g_free(dwarf);
}

static bool has_unit(struct binary *candidate, void *unit)
{
	return split_unit_open(unit, candidate);
}

static bool is_package(struct binary *candidate, void *unused)
{
	GElf_Shdr header;

	return binary_section(candidate, ".debug_cu_index", &header);
}

static bool find_split(void *context, struct split_unit *unit)
{
	struct dwarf *dwarf = context;
	g_autofree char *package = g_strconcat(dwarf->image->name, ".dwp", NULL);
	g_autofree char *path = split_path(unit->skeleton);

	if (!dwarf->package_sought)
		dwarf->package =
			image_open_linked(dwarf->symbols, dwarf->image, package, is_package, NULL);
	dwarf->package_sought = true;
	if ((dwarf->package && split_unit_open(unit, dwarf->package)) ||
	    (path && image_open_linked(dwarf->symbols, dwarf->image, path, has_unit, unit)))
		return true;
	if (!dwarf->has_warned_of_split)
		symbols_warn(
			dwarf->symbols,
			"%s lacks inlined functions, because its split DWARF (%s, or %s) is missing or from another build; put it beside the binary",
			dwarf->image->path, path ?: "a .dwo file", package);
	dwarf->has_warned_of_split = true;
	return false;
}

static bool open_file(struct dwarf *dwarf, struct dwarf_file *file, struct binary *binary)
{
	struct err err;

	if (binary && dwarf_file_open(file, binary, &err))
		symbols_warn(
			dwarf->symbols,
			"the debug data of %s cannot be used, because %s; build or install it again",
			dwarf->image->path, err.message);
	return file->dwarf;
}

/* .debug_sup has a version, a flag, a path and a checksum. Returns the path, and leaves the rest.
 */
static const char *read_supplement_link(struct binary *binary, struct cursor *link)
{
	struct err ignored;

	*link = (struct cursor){ 0 };
	binary_section_bytes(binary, ".debug_sup", &link->rest, &ignored);
	cursor_take(link, 3);
	return cursor_string(link);
}

static bool has_checksum(struct binary *candidate, void *checksum)
{
	const struct bytes *wanted = checksum;
	struct cursor own;
	const char *path = read_supplement_link(candidate, &own);

	return path && !*path && own.rest.size && own.rest.size == wanted->size &&
	       !memcmp(own.rest.data, wanted->data, wanted->size);
}

/* DWARF 5's own form of the link that dwz leaves. */
static struct binary *find_supplement(struct dwarf *dwarf, struct binary *user)
{
	struct cursor link;
	const char *path = read_supplement_link(user, &link);
	struct binary *found;

	if (!path || !*path)
		return NULL;
	found = image_open_linked(dwarf->symbols, dwarf->image, path, has_checksum, &link.rest);
	if (!found)
		symbols_warn(
			dwarf->symbols,
			"%s lacks the names of some inlined functions, because its supplementary file %s is missing or from another build; install it",
			dwarf->image->path, path);
	return found;
}

static struct lines *lines_of(struct dwarf *dwarf)
{
	struct binary *binary;

	if (dwarf->is_read)
		return dwarf->lines;
	dwarf->is_read = true;
	binary = image_file(dwarf->symbols, dwarf->image, FILE_DEBUG) ?: dwarf->code;
	if (!open_file(dwarf, &dwarf->main, binary))
		return NULL;
	if (open_file(dwarf, &dwarf->shared,
		      image_file(dwarf->symbols, dwarf->image, FILE_SHARED_DEBUG) ?:
			      find_supplement(dwarf, binary)))
		dwarf_setalt(dwarf->main.dwarf, dwarf->shared.dwarf);
	dwarf->lines = lines_open(dwarf->main.dwarf, binary, find_split, dwarf);
	return dwarf->lines;
}

static bool find_function(void *context, u64 address, struct name *function)
{
	struct lines *lines = lines_of(context);

	return lines && lines_find_function(lines, address, function);
}

static u32 find_lines(void *context, const struct code_place *place, struct line_frame *frames)
{
	struct lines *lines = lines_of(context);

	return lines ? lines_find(lines, place->address, frames) : 0;
}

static void open_files(void *context)
{
	struct lines *lines = lines_of(context);

	if (lines)
		lines_find_splits(lines);
}

const struct frame_source dwarf_source = {
	.open_image = open_image,
	.close = close_image,
	.find_function = find_function,
	.find_lines = find_lines,
	.open_files = open_files,
};
