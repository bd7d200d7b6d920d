// SPDX-License-Identifier: GPL-2.0-or-later
/* Callgrind's format, for KCachegrind and callgrind_annotate: costs by line, and by call. */
#include "base/text.h"
#include "render/export/export.h"
#include "base/must.h"

/* The cost of one instruction itself, or of the calls that it makes to one function. */
struct cost {
	const struct location *at;
	const struct location *callee; /* any place in that function; NULL for the former */
	u64 counts[]; /* by event */
};

struct callgrind {
	const struct profile *profile;
	FILE *out;
	GPtrArray *costs;
	struct map cost_index;
	struct map charged; /* symbol: the number of the last stack that had a call to it */
	struct map files; /* symbol: its file, which must not vary */
	GHashTable *numbers[3]; /* name: its abbreviation, for each enum name_kind */
};

enum name_kind {
	NAME_OBJECT,
	NAME_FILE,
	NAME_FUNCTION
};

static void charge(struct callgrind *c, const struct location *at, const struct location *callee,
		   u32 event, u64 count)
{
	u64 key = (u64)at->id << 32 | (callee ? callee->symbol->id + 1 : 0);
	struct cost *cost = map_get_pointer(&c->cost_index, key);

	if (!cost) {
		cost = g_malloc0(sizeof(*cost) + c->profile->events.count * sizeof(u64));
		cost->at = at;
		cost->callee = callee;
		must(map_set_pointer(&c->cost_index, key, cost));
		g_ptr_array_add(c->costs, cost);
	}
	cost->counts[event] += count;
}

/* Only the outermost call to each function is charged, or recursion would pass 100 %. */
static void charge_stack(struct callgrind *c, const struct profile_stack *stack, u64 number)
{
	u64 cost = profile_cost(c->profile, stack);

	charge(c, stack->calls.frames[0], NULL, stack->event, cost);
	for (u32 i = stack->calls.depth - 1; i; i--) {
		const struct location *callee = stack->calls.frames[i - 1];

		if (map_get(&c->charged, callee->symbol->id) == number)
			continue;
		must(map_set(&c->charged, callee->symbol->id, number));
		charge(c, stack->calls.frames[i], callee, stack->event, cost);
	}
}

static void put_name(struct callgrind *c, const char *key, enum name_kind kind, const char *name)
{
	u32 number = GPOINTER_TO_UINT(g_hash_table_lookup(c->numbers[kind], name));

	if (number) {
		fprintf(c->out, "%s=(%u)\n", key, number);
		return;
	}
	number = g_hash_table_size(c->numbers[kind]) + 1;
	g_hash_table_insert(c->numbers[kind], g_strdup(name), GUINT_TO_POINTER(number));
	fprintf(c->out, "%s=(%u) ", key, number);
	text_put(c->out, name);
	fputc('\n', c->out);
}

/* Names the function, as caller or callee, and returns the line in it. */
static u32 put_function(struct callgrind *c, const struct location *at, bool called)
{
	const struct symbol *symbol = at->symbol;
	const char *file = map_get_pointer(&c->files, symbol->id);
	u32 count;
	const struct source_frame *source = symbols_source(c->profile->input->symbols, at, &count);

	source += count - 1;
	if (!file) {
		file = source->file ?: symbol->image->path;
		must(map_set_pointer(&c->files, symbol->id, (void *)file));
	}
	put_name(c, called ? "cob" : "ob", NAME_OBJECT, symbol->image->path);
	put_name(c, called ? "cfl" : "fl", NAME_FILE, file);
	put_name(c, called ? "cfn" : "fn", NAME_FUNCTION, symbol->name);
	return source->file && !strcmp(source->file, file) ? source->line : 0;
}

static void put_cost(struct callgrind *c, const struct cost *cost)
{
	u32 line = put_function(c, cost->at, false);

	/* Samples do not count calls, but the format wants a number. */
	if (cost->callee)
		fprintf(c->out, "calls=1 %u\n", put_function(c, cost->callee, true));
	fprintf(c->out, "%u", line);
	for (size_t i = 0; i < c->profile->events.count; i++)
		if (c->profile->events.items[i].selected)
			fprintf(c->out, " %llu", cost->counts[i]);
	fputs("\n\n", c->out);
}

static void put_head(const struct profile *profile, FILE *out)
{
	fputs("# callgrind format\nversion: 1\ncreator: opexport " OPKI_VERSION "\n", out);
	for (size_t i = 0; i < profile->input->trust.warnings.count; i++) {
		fputs("desc: Warning: ", out);
		text_put(out, profile->input->trust.warnings.items[i]);
		fputc('\n', out);
	}
	fputs("positions: line\nevents:", out);
	for (size_t i = 0; i < profile->events.count; i++) {
		g_autofree char *name = g_strdup(profile->events.items[i].name);

		if (profile->events.items[i].selected)
			fprintf(out, " %s",
				g_strcanon(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '_'));
	}
	fputs("\nsummary:", out);
	for (size_t i = 0; i < profile->events.count; i++) {
		const struct profile_event *event = &profile->events.items[i];

		if (event->selected)
			fprintf(out, " %llu", event_cost(event, event->samples, event->weight));
	}
	fputs("\n\n", out);
}

int export_callgrind(const struct export *export, struct err *err)
{
	const struct profile *profile = export->profile;
	struct callgrind c = { profile, export->out };
	int ret = export_load(export, err);

	if (ret)
		return ret;
	c.costs = g_ptr_array_new_with_free_func(g_free);
	for (size_t i = 0; i < ARRAY_SIZE(c.numbers); i++)
		c.numbers[i] = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	for (size_t i = 0; i < profile->stacks.count; i++) {
		struct profile_stack stack = profile_stack(profile, i);

		charge_stack(&c, &stack, i + 1);
	}
	for (size_t i = 0; i < profile->arcs.count; i++) {
		const struct profile_arc *arc = &profile->arcs.items[i];

		charge(&c, arc->caller, arc->callee, arc->event, arc->samples);
	}

	put_head(profile, c.out);
	for (u32 i = 0; i < c.costs->len; i++)
		put_cost(&c, c.costs->pdata[i]);

	for (size_t i = 0; i < ARRAY_SIZE(c.numbers); i++)
		g_hash_table_unref(c.numbers[i]);
	g_ptr_array_unref(c.costs);
	map_free(&c.cost_index);
	map_free(&c.charged);
	map_free(&c.files);
	return 0;
}
