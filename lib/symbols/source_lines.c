// SPDX-License-Identifier: GPL-2.0-or-later
/* From a location to its source lines and inlined functions. */
#include "symbols/resolver.h"

static const char *source_path(struct symbols *symbols, const struct line_frame *frame)
{
	g_autofree char *whole = NULL;

	if (!frame->file || !frame->line)
		return NULL;
	if (frame->file[0] == '/' || (frame->folder && frame->folder[0] == '/'))
		whole = g_canonicalize_filename(frame->file,
						frame->file[0] == '/' ? "/" : frame->folder);
	return g_string_chunk_insert_const(symbols->strings, whole ?: frame->file);
}

static void read_source(struct symbols *symbols, struct location_state *place)
{
	const struct location *location = &place->location;
	struct image_state *state = state_of(location->symbol->image);
	const struct code_place code = { .address = location->address - location->is_return,
					 .is_return = location->is_return,
					 .name = place->name };
	struct line_frame frames[MAX_INLINED];
	struct source_frame *source;

	place->nr_source = sources_find_lines(
		place->process ? &place->process->sources : &state->sources, &code, frames);
	place->source = source =
		symbols_own(symbols, g_new0(struct source_frame, place->nr_source));
	for (u32 i = 0; i < place->nr_source; i++) {
		source[i].symbol = location->symbol;
		source[i].function = symbols_label(symbols, location);
		if (frames[i].function) {
			struct symbol *inlined = image_named_symbol(
				symbols, state, &(struct name){ .text = frames[i].function });

			inlined->is_inlined = true;
			source[i].symbol = inlined;
			source[i].function = inlined->name;
		}
		source[i].file = source_path(symbols, &frames[i]);
		source[i].line = source[i].file ? frames[i].line : 0;
	}
}

const struct source_frame *symbols_source(struct symbols *symbols, const struct location *location,
					  u32 *count)
{
	struct location_state *place = location_state_of(location);

	if (!place->source)
		read_source(symbols, place);
	*count = place->nr_source;
	return place->source;
}

const struct source_frame *symbols_definition(struct symbols *symbols, const struct symbol *symbol)
{
	const struct location *location = NULL;
	const struct source_frame *source;
	u32 count;

	if (symbol->size && state_of(symbol->image)->files[FILE_CODE])
		location = image_locate(symbols, symbol->image, symbol->start);
	if (!location)
		return NULL;
	source = symbols_source(symbols, location, &count);
	return source[count - 1].file ? &source[count - 1] : NULL;
}
