// SPDX-License-Identifier: GPL-2.0-or-later
/* A name table from the text of /proc/kallsyms. */
#include "recording/kallsyms.h"
#include "symbols/names.h"

#define PAGE_BYTES 4096ULL
/* Far above the largest function of a distribution's kernel. */
#define MAX_FUNCTION_BYTES (256ULL << 10)

/* Data and the ends of sections name no code, but they do end the function before them. */
static enum name_rank rank_of(const struct kallsyms_line *line)
{
	const char *name = line->name;

	if (!kallsyms_is_code(line) || !strcmp(name, "_etext") || !strcmp(name, "_einittext"))
		return RANK_BOUNDARY;
	if (*name == '_' &&
	    (g_str_has_suffix(name, "text") || g_str_has_suffix(name, "text_start") ||
	     g_str_has_suffix(name, "text_end")))
		return RANK_LABEL;
	return line->type == 'T' ? RANK_GLOBAL : RANK_LOCAL;
}

static void add_line(name_table *table, char *text)
{
	struct kallsyms_line line;

	if (!kallsyms_parse_line(text, &line))
		return;
	line.name[line.name_length] = '\0';
	*array_push(table) = (struct name){ .start = line.address,
					    .text = line.name,
					    .module = line.module,
					    .rank = rank_of(&line) };
}

static bool same_module(const struct name *a, const struct name *b)
{
	return a->module && b->module ? !strcmp(a->module, b->module) : a->module == b->module;
}

/*
 * The file gives no sizes. A gap may since have been filled by a module or a BPF program, so a
 * name reaches its successor only if that is near and of the same owner.
 */
static u64 size_of(const struct name *name, bool is_last)
{
	u64 gap = is_last ? ~0ULL : name[1].start - name->start;
	u64 rest_of_page = PAGE_BYTES - name->start % PAGE_BYTES;

	if (name->rank == RANK_BOUNDARY)
		return 0;
	if (gap <= MAX_FUNCTION_BYTES && same_module(name, name + 1))
		return gap;
	return min(gap, rest_of_page);
}

void kallsyms_parse(name_table *table, char *text)
{
	char *last = strrchr(text, '\n');

	/* A last line that was cut would give half a name. */
	*(last ? last + 1 : text) = '\0';
	for (char *line; (line = next_line(&text));)
		add_line(table, line);
}

void kallsyms_finish(name_table *table)
{
	names_sort(table);
	for (size_t i = 0; i < table->count; i++) {
		struct name *name = &table->items[i];

		name->size = size_of(name, i + 1 == table->count);
	}
	names_seal(table);
}

u64 kallsyms_text_start(const name_table *table)
{
	for (size_t i = 0; i < table->count; i++)
		if (!strcmp(table->items[i].text, "_text"))
			return table->items[i].start;
	return 0;
}
