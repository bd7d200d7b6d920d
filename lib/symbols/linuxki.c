// SPDX-License-Identifier: GPL-2.0-or-later
/* The side files of a LinuxKI trace. They describe one moment, just after it. */
#include "recording/ki/names.h"
#include "symbols/resolver.h"

static char *skip_fields(char *text, int count)
{
	for (text += strspn(text, " \t"); count--; text += strspn(text, " \t"))
		text += strcspn(text, " \t");
	return text;
}

/* "START-END r-xp OFFSET DEVICE INODE PATH" */
static void parse_mapping(struct symbols *symbols, u32 pid, char *line)
{
	char *rights = skip_fields(line, 1), *path = skip_fields(line, 5), *end;
	struct mapping mapping = { .start = strtoull(line, &end, 16) };
	g_autofree char *flat = NULL, *copy = NULL;

	if (*end != '-' || strcspn(rights, " ") != 4 || rights[2] != 'x')
		return;
	mapping.end = strtoull(end + 1, NULL, 16);
	mapping.offset = strtoull(skip_fields(line, 2), NULL, 16);
	flat = g_strdelimit(g_strdup(path), "/", '?');
	copy = g_strdup_printf("objdump.%s/%s", symbols->tag, flat);
	if (!strcmp(path, "[vdso]"))
		mapping.image = &image_of_vdso(symbols, mapping.start)->image;
	else
		mapping.image = &image_of_mapping(symbols, path, copy, "", 0)->image;
	history_map(symbols->history, pid, &mapping);
}

void linuxki_parse_maps(struct symbols *symbols, char *text)
{
	u32 pid = 0;

	for (char *line; (line = next_line(&text));) {
		if (g_str_has_prefix(line, "/proc/"))
			pid = strtoul(line + strlen("/proc/"), NULL, 10);
		else if (pid)
			parse_mapping(symbols, pid, line);
	}
}

void linuxki_parse_ps(struct symbols *symbols, char *text)
{
	for (char *line; (line = next_line(&text));) {
		struct ki_task_name task;
		s32 tid;

		if (ki_parse_ps_line(line, &tid, &task) && tid && *task.name)
			history_rename(symbols->history, tid, 0,
				       g_string_chunk_insert_const(symbols->strings, task.name));
	}
}

static void read_side_file(struct symbols *symbols, const char *stem,
			   void (*parse)(struct symbols *symbols, char *text))
{
	g_autofree char *name = g_strdup_printf("%s.%s", stem, symbols->tag);
	char *text = symbols_read_copy(symbols, name, NULL);

	if (text)
		parse(symbols, text);
}

struct symbols *symbols_open_linuxki(int dirfd, const char *tag,
				     const struct symbols_options *options)
{
	struct symbols *symbols = symbols_new(dirfd, options);

	symbols->tag = g_strdup(tag ?: "");
	read_side_file(symbols, "maps", linuxki_parse_maps);
	read_side_file(symbols, "ps-eLf", linuxki_parse_ps);
	return symbols;
}
