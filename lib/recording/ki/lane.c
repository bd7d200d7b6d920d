/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "recording/ki/lane.h"

#include "recording/ki/files.h"

/* Runs between two looks at how far every CPU has got. */
#define LOOKAHEAD_RUNS 64

int ki_lane_open(struct ki_lane *lane, const struct ki_parser_options *options, bool own)
{
	struct ki_parser_options quiet = *options;

	*lane = (struct ki_lane){ .own = own };
	if (ki_parser_open(&lane->parser, options))
		return -ENOMEM;
	if (options->cpu != KI_MERGED || own)
		return 0;
	quiet.trust = NULL;
	quiet.sums_fd = -1;
	lane->lookahead = malloc(sizeof(*lane->lookahead));
	return lane->lookahead ? ki_parser_open(lane->lookahead, &quiet) : -ENOMEM;
}

void ki_lane_close(struct ki_lane *lane)
{
	ki_parser_close(&lane->parser);
	if (lane->lookahead)
		ki_parser_close(lane->lookahead);
	free(lane->lookahead);
	array_free(&lane->gaps);
}

/* At one offset, the gap before a CPU's first record begins later than one after another's last. */
static bool comes_after(const struct ki_placed_gap *placed, const struct ki_run *run)
{
	if (placed->offset != run->offset)
		return placed->offset > run->offset;
	return placed->gap.h.time > run->start->time;
}

static void place_gap(struct ki_lane *lane, const struct ki_run *run)
{
	if (lane->next_gap > lane->gaps.count / 2) {
		lane->gaps.count -= lane->next_gap;
		memmove(lane->gaps.items, lane->gaps.items + lane->next_gap,
			lane->gaps.count * sizeof(*lane->gaps.items));
		lane->next_gap = 0;
	}
	if (!array_add(&lane->gaps)) {
		trust_damage(lane->parser.options.trust, "%s has more gaps than memory can hold",
			     lane->parser.options.path);
		return;
	}

	struct ki_placed_gap *slot = &lane->gaps.items[lane->gaps.count - 1];

	for (; slot > lane->gaps.items + lane->next_gap && comes_after(slot - 1, run); slot--)
		slot[0] = slot[-1];
	*slot = (struct ki_placed_gap){ run->offset, *(const struct ki_gap *)run->start };
}

static void look_further(struct ki_lane *lane)
{
	struct ki_parser *lookahead = lane->lookahead;
	struct ki_run run;

	for (int i = 0; i < LOOKAHEAD_RUNS; i++) {
		if (!ki_parser_next(lookahead, &run)) {
			lane->horizon = KI_FOREVER;
			return;
		}
		if (run.start->type == KI_GAP)
			place_gap(lane, &run);
	}
	lane->horizon = lookahead->offset;
	for (u32 cpu = 0; cpu < lookahead->cpu_count; cpu++)
		if (lookahead->cpus[cpu].end_offset)
			lane->horizon = min(lane->horizon, lookahead->cpus[cpu].end_offset);
}

/* Leaves lane->rest empty, and past every gap, at the end of the file. */
static void read_rest(struct ki_lane *lane)
{
	struct ki_run *rest = &lane->rest;

	while (rest->start == rest->end || rest->start->type == KI_GAP) {
		if (!ki_parser_next(&lane->parser, rest)) {
			*rest = (struct ki_run){ .offset = KI_FOREVER };
			return;
		}
	}
}

static bool split_rest(struct ki_lane *lane, u64 offset)
{
	struct ki_run *rest = &lane->rest;

	for (lane->run = *rest; rest->offset < offset; rest->start = ki_after(rest->start))
		rest->offset += rest->start->length;
	lane->run.end = rest->start;
	return true;
}

static bool next_merged(struct ki_lane *lane)
{
	struct ki_run *rest = &lane->rest;

	read_rest(lane);

	u64 size = (const u8 *)rest->end - (const u8 *)rest->start;

	while (lane->horizon < rest->offset + size)
		look_further(lane);
	if (lane->next_gap < lane->gaps.count) {
		const struct ki_placed_gap *next = &lane->gaps.items[lane->next_gap];

		if (next->offset <= rest->offset) {
			lane->gap.gap = next->gap;
			lane->next_gap++;
			lane->run = (struct ki_run){ &lane->gap.gap.h, ki_after(&lane->gap.gap.h) };
			return true;
		}
		if (next->offset < rest->offset + size)
			return split_rest(lane, next->offset);
	}
	lane->run = *rest;
	rest->start = rest->end;
	return size;
}

bool ki_lane_next(struct ki_lane *lane)
{
	if (lane->lookahead)
		return next_merged(lane);
	while (ki_parser_next(&lane->parser, &lane->run))
		if (!lane->own || lane->run.start->type != KI_GAP)
			return true;
	return false;
}
