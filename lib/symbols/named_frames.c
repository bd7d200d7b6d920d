// SPDX-License-Identifier: GPL-2.0-or-later
/* Frames of runtimes, which the unwinder named as they were recorded. */
#include "symbols/resolver.h"

void symbols_add_named_frame(struct symbols *symbols, const struct rec_frame *frame)
{
	if (!map_get(&symbols->named_frames, frame->word))
		must(map_set_pointer(&symbols->named_frames, frame->word,
				     symbols_own(symbols, g_memdup2(frame, frame->h.size))));
}

/* A frame has no address, so its line stands in for one. */
static const struct location *add_location(struct symbols *symbols, const struct rec_frame *frame)
{
	const char *function = frame->text + strlen(frame->text) + 1;
	const char *file = function + strlen(function) + 1;
	g_autofree char *image = g_strdup_printf("[%s]", frame->text);
	struct image_state *state = image_intern(symbols, IMAGE_ANONYMOUS, image, "", NULL);
	const struct location model = {
		.symbol = image_symbol_in_file(symbols, state, &(struct name){ .text = function },
					       file),
		.address = frame->line,
		.offset = frame->line,
	};
	const struct source_frame source = { model.symbol->name, model.symbol,
					     *file && frame->line ? file : NULL,
					     *file ? frame->line : 0 };
	struct location_state *place = location_state_of(
		symbols_add_location(symbols, &symbols->named_locations, frame->word, &model));

	place->source = symbols_own(symbols, g_memdup2(&source, sizeof(source)));
	place->nr_source = 1;
	return &place->location;
}

const struct location *symbols_locate_named_frame(struct symbols *symbols, u64 word)
{
	const struct location *location = map_get_pointer(&symbols->named_locations, word);
	const struct rec_frame *frame =
		location ? NULL : map_get_pointer(&symbols->named_frames, word);

	return frame ? add_location(symbols, frame) : location;
}
