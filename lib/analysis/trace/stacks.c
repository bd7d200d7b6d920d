// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/trace/stacks.h"

#include "analysis/trace/load.h"
#include "analysis/trace/state.h"
#include "analysis/trace/why.h"
#include "symbols/symbols.h"

void trace_frames_of(struct trace_frames *frames, struct symbols *symbols,
		     const struct trace_stack *stack)
{
	const struct location *locations[TRACE_MOST_FRAMES];

	frames->count = frames->in_kernel = 0;
	if (!symbols || !stack)
		return;
	frames->count = symbols_locate_stack(symbols, stack->pid, stack->time, stack->words,
					     min(stack->depth, 0U + TRACE_MOST_FRAMES), locations);
	for (size_t i = 0; i < frames->count; i++) {
		frames->names[i] = symbols_label(symbols, locations[i]);
		frames->in_kernel += image_is_kernel(locations[i]->symbol->image);
	}
}

static const struct trace_stack *stack_of(const struct trace_tally *tally, int kind)
{
	if (kind != TALLY_FUTEX)
		return tally->of.stack;
	return tally->of.futex ? tally->of.futex->stack : NULL;
}

void trace_check_tally_stacks(struct trace_report *report, u32 kinds)
{
	struct trace_frames frames;

	for (int kind = 0; kind < TALLY_KINDS; kind++) {
		if (!(kinds >> kind & 1))
			continue;
		tally_for_each(report->result->totals[kind], tally)
			trace_frames_of(&frames, report->symbols, stack_of(tally, kind));
	}
	trust_merge(report->trust, symbols_trust(report->symbols));
}

static void name_stacks_from(struct symbols *symbols, const struct why_node *node)
{
	struct trace_frames frames;

	trace_frames_of(&frames, symbols, node->stack);
	for (size_t i = 0; i < node->children.count; i++)
		name_stacks_from(symbols, node->children.items[i]);
}

void trace_check_why_stacks(struct trace_report *report, const struct why *why)
{
	name_stacks_from(report->symbols, &why->root);
	trust_merge(report->trust, symbols_trust(report->symbols));
}

static u64 hash_names(struct symbols *symbols, const struct trace_stack *stack, size_t depth)
{
	struct trace_frames frames;
	u64 hash = 0;

	trace_frames_of(&frames, symbols, stack);
	for (size_t i = 0; i < min(frames.count, depth); i++)
		hash = hash_bytes(hash, frames.names[i], strlen(frames.names[i]));
	return hash;
}

bool trace_tallies_by_name(tally_array *merged, struct symbols *symbols,
			   const struct trace_tally *list, size_t depth)
{
	struct map places = { 0 };
	bool ok = true;

	for (const struct trace_tally *tally = list; ok && tally; tally = tally->next) {
		u64 key = hash_names(symbols, tally->of.stack, depth);
		size_t place = map_get(&places, key);

		if (place) {
			tally_merge(&merged->items[place - 1], tally);
			continue;
		}
		ok = array_add(merged);
		if (ok)
			merged->items[merged->count - 1] = *tally;
		ok = ok && !map_set(&places, key, merged->count);
	}
	map_free(&places);
	return ok;
}
