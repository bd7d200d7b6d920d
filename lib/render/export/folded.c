// SPDX-License-Identifier: GPL-2.0-or-later
/* One line a distinct stack, as flamegraph.pl reads them: comm;outermost;...;leaf COUNT */
#include <glib.h>

#include "base/text.h"
#include "render/export/export.h"

/* A semicolon within a name, as in Rust's [u8; 4], would split its frame. */
static void append_name(GString *line, const char *name)
{
	size_t start = line->len;

	g_string_append(line, *name ? name : "[unnamed]");
	g_strdelimit(line->str + start, ";", ':');
}

static void add_stack(const struct export *export, const struct profile_stack *stack, GTree *lines)
{
	struct export_frame frames[EXPORT_MAX_FRAMES];
	u32 depth = export_frames(export, stack, frames);
	GString *line = g_string_new(NULL);
	u64 *count;

	append_name(line, stack->task->comm);
	for (u32 i = 0; i < depth; i++)
		append_name(g_string_append_c(line, ';'), frames[i].name);
	count = g_tree_lookup(lines, line->str);
	if (!count) {
		count = g_new0(u64, 1);
		g_tree_insert(lines, g_strdup(line->str), count);
	}
	*count += profile_cost(export->profile, stack);
	g_string_free(line, TRUE);
}

static int by_text(const void *a, const void *b, void *unused)
{
	return strcmp(a, b);
}

static gboolean print_line(void *line, void *count, void *out)
{
	text_put(out, line);
	fprintf(out, " %llu\n", *(u64 *)count);
	return FALSE;
}

int export_folded(const struct export *export, struct err *err)
{
	struct profile *profile = export->profile;
	int ret = export_load(export, err);
	const char *event;
	GTree *lines;

	if (ret)
		return ret;
	event = export_one_event(profile);
	lines = g_tree_new_full(by_text, NULL, g_free, g_free);
	for (size_t i = 0; i < profile->stacks.count; i++) {
		const struct profile_stack *stack = &profile->stacks.items[i];

		if (stack->samples && !strcmp(profile->events.items[stack->event].name, event))
			add_stack(export, stack, lines);
	}
	g_tree_foreach(lines, print_line, export->out);
	g_tree_unref(lines);
	return 0;
}
