// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/sources.h"

#define SOURCE_ADDRESS(name) &name##_source,

static const struct frame_source *const sources[] = { FRAME_SOURCES(SOURCE_ADDRESS) };

static void add(source_set *set, const struct frame_source *source, void *context)
{
	if (context)
		*array_push(set) = (struct open_source){ source, context };
}

void sources_open_image(source_set *set, struct symbols *symbols, const struct image *image,
			struct binary *code)
{
	for (size_t i = 0; i < ARRAY_SIZE(sources); i++)
		if (sources[i]->open_image)
			add(set, sources[i], sources[i]->open_image(symbols, image, code));
}

void sources_open_process(source_set *set, struct symbols *symbols, u32 pid)
{
	for (size_t i = 0; i < ARRAY_SIZE(sources); i++)
		if (sources[i]->open_process)
			add(set, sources[i], sources[i]->open_process(symbols, pid));
}

void sources_close(source_set *set)
{
	for (size_t i = 0; i < set->count; i++)
		if (set->items[i].source->close)
			set->items[i].source->close(set->items[i].context);
	array_free(set);
}

void sources_read_names(const source_set *set, name_table *table)
{
	for (size_t i = 0; i < set->count; i++) {
		const struct open_source *open = &set->items[i];
		name_table more = { 0 };

		if (open->source->read_names)
			open->source->read_names(open->context, table, &more);
		names_merge(table, &more);
	}
}

bool sources_find_function(const source_set *set, u64 address, struct name *function)
{
	for (size_t i = 0; i < set->count; i++) {
		const struct open_source *open = &set->items[i];

		*function = (struct name){ 0 };
		if (open->source->find_function &&
		    open->source->find_function(open->context, address, function))
			return true;
	}
	return false;
}

u32 sources_find_lines(const source_set *set, const struct code_place *place,
		       struct line_frame *frames)
{
	u32 count = 0;

	for (size_t i = 0; i < set->count && !count; i++)
		if (set->items[i].source->find_lines)
			count = set->items[i].source->find_lines(set->items[i].context, place,
								 frames);
	if (!count)
		frames[count++] = (struct line_frame){ 0 };
	return count;
}

struct rule *sources_find_rule(const source_set *set, const struct code_place *place)
{
	struct rule *rule = NULL;

	for (size_t i = 0; i < set->count && !rule; i++)
		if (set->items[i].source->find_rule)
			rule = set->items[i].source->find_rule(set->items[i].context, place);
	return rule;
}

void sources_open_files(const source_set *set)
{
	for (size_t i = 0; i < set->count; i++)
		if (set->items[i].source->open_files)
			set->items[i].source->open_files(set->items[i].context);
}
