/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_ANALYSIS_PROFILE_SUMMARY_BUILDER_H
#define OPKI_ANALYSIS_PROFILE_SUMMARY_BUILDER_H

/* Inside summary_build(). Each row and column has a number, made from those of what it is for. */
#include "analysis/profile/summary.h"
#include "base/must.h"

struct summary_builder {
	struct summary *summary;
	const summary_inputs *inputs;
	const struct summary_options *options;
	bool by_task;
	bool by_location;
	GHashTable *numbers; /* for things that several profiles share, by a description */
	struct map pairs; /* a number for each pair of numbers */
	struct map columns; /* by number: the index, plus 1 */
	struct map rows; /* by number */
	struct map arcs; /* by the ids of caller and callee: the row among the callees */
	u64 visit; /* counts stacks, so that a row can tell whether it has seen the present one */

	/* Of the input that is being read. */
	const struct summary_input *input;
	const struct image *only_program;
	ARRAY(u32) event_numbers; /* 0 for an event that is left out */
	struct map symbol_rows;
};

/* Equal things have equal numbers, whichever input they are from. A pair's is never 0. */
u32 number_of_pair(struct summary_builder *builder, u32 first, u32 second);
u32 number_of_image(struct summary_builder *builder, const struct image *image);
u32 number_of_symbol(struct summary_builder *builder, const struct symbol *symbol);
u32 number_of_location(struct summary_builder *builder, const struct location *location);

void summary_start_input(struct summary_builder *builder, const struct summary_input *input);
/* Makes and sorts the columns of all the inputs. It comes first: a row has a count for each. */
void summary_find_columns(struct summary_builder *builder);
/* The index of a sample's column, for the present input. task may be NULL. */
size_t summary_find_column(struct summary_builder *builder, u32 event,
			   const struct profile_task *task, u32 cpu);

#endif
