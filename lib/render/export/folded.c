// SPDX-License-Identifier: GPL-2.0-or-later
/* One line a distinct stack, as flamegraph.pl reads them: comm;outermost;...;leaf COUNT */
#include "base/must.h"
#include "base/text.h"
#include "render/export/export.h"

/* What one task or one location adds to a line. Lines are never built, as they may not fit. */
struct piece {
	char *text;
	u32 number; /* the same for equal texts */
};

struct folder {
	const struct export *export;
	struct map pieces; /* by task or location */
	GHashTable *texts; /* each text: its piece */
};

/* A semicolon within a name, as in Rust's [u8; 4], would split its frame. */
static void put_name(FILE *out, const char *name)
{
	g_autofree char *copy = g_strdup(*name ? name : "[unnamed]");

	text_put(out, g_strdelimit(copy, ";", ':'));
}

static void put_location(const struct export *export, const struct location *location, FILE *out)
{
	struct profile_stack alone = { .calls = { &location, 1 } };
	struct export_frame frames[EXPORT_MAX_FRAMES];
	u32 count = export_frames(export, &alone, frames);

	for (u32 i = 0; i < count; i++) {
		fputc(';', out);
		put_name(out, frames[i].name);
	}
}

/* That of the location, or else of the task. */
static const struct piece *piece_of(struct folder *folder, const struct profile_task *task,
				    const struct location *location)
{
	u64 key = location ? 2ULL * location->id + 1 : 2ULL * task->id;
	struct piece *piece = map_get_pointer(&folder->pieces, key);
	char *text = NULL;
	size_t size;
	FILE *out;

	if (piece)
		return piece;
	out = open_memstream(&text, &size);
	must(!out);
	if (location)
		put_location(folder->export, location, out);
	else
		put_name(out, task->comm);
	must(fclose(out));
	piece = g_hash_table_lookup(folder->texts, text);
	if (piece) {
		free(text);
	} else {
		piece = g_new(struct piece, 1);
		*piece = (struct piece){ text, g_hash_table_size(folder->texts) };
		g_hash_table_insert(folder->texts, text, piece);
	}
	must(map_set_pointer(&folder->pieces, key, piece));
	return piece;
}

/* Returns a hash of the stack's line, and prints the line's names unless out is NULL. */
static u64 fold(struct folder *folder, const struct profile_stack *stack, FILE *out)
{
	struct symbols *symbols = folder->export->profile->input->symbols;
	const struct call_stack *calls = &stack->calls;
	const struct piece *piece = piece_of(folder, stack->task, NULL);
	u64 hash = 1;

	for (u32 i = calls->depth + calls->truncated;; i--) {
		hash = hash_mix(hash, piece->number);
		if (out)
			fputs_unlocked(piece->text, out);
		if (!i)
			return hash;
		piece = piece_of(folder, stack->task,
				 i <= calls->depth ? calls->frames[i - 1] :
						     symbols_pseudo(symbols, CALL_STACK_TRUNCATED));
	}
}

int export_folded(const struct export *export, struct err *err)
{
	struct profile *profile = export->profile;
	struct folder folder = { export };
	int ret = export_load(export, err);
	g_autofree u64 *counts = NULL;
	struct map firsts = { 0 }; /* by a line's hash: its first stack, plus 1 */
	const char *event;

	if (ret)
		return ret;
	event = export_one_event(profile);
	counts = g_new0(u64, profile->stacks.count);
	folder.texts = g_hash_table_new_full(g_str_hash, g_str_equal, free, g_free);
	for (size_t i = 0; i < profile->stacks.count; i++) {
		struct profile_stack stack = profile_stack(profile, i);
		u64 hash;

		if (strcmp(profile->events.items[stack.event].name, event))
			continue;
		hash = fold(&folder, &stack, NULL);
		if (!map_get(&firsts, hash))
			must(map_set(&firsts, hash, i + 1));
		counts[map_get(&firsts, hash) - 1] += profile_cost(profile, &stack);
	}
	for (size_t i = 0; i < profile->stacks.count; i++) {
		struct profile_stack stack;

		if (!counts[i])
			continue;
		stack = profile_stack(profile, i);
		fold(&folder, &stack, export->out);
		text_put_number(export->out, " ", counts[i]);
		putc_unlocked('\n', export->out);
	}
	g_hash_table_unref(folder.texts);
	map_free(&folder.pieces);
	map_free(&firsts);
	return 0;
}
