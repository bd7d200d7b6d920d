/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_KI_LANE_H
#define OPKI_KI_LANE_H

/*
 * One file's records, with each gap moved to where it begins: straight after its CPU's last record.
 * In a merged file that takes a second parser, which runs ahead to find them.
 */
#include "recording/ki/parser.h"

struct ki_placed_gap {
	u64 offset;
	struct ki_gap gap;
};

struct ki_lane {
	struct ki_run run; /* what the reader has yet to take */
	u64 second_time; /* the reader's: that of the run's second record, if it has one */
	struct ki_parser parser;
	bool own; /* the file is of our own types, and gives no gaps: ki.bin has those of its CPU */

	struct ki_parser *lookahead;
	u64 horizon; /* every gap before this offset has been found */
	ARRAY(struct ki_placed_gap) gaps; /* by offset */
	size_t next_gap;
	struct ki_run rest; /* of a run that a gap splits */
	struct ki_gap_block gap;
};

/* Returns 0 or -ENOMEM. Close it either way. */
int ki_lane_open(struct ki_lane *lane, const struct ki_parser_options *options, bool own);
void ki_lane_close(struct ki_lane *lane);
/* Replaces lane->run. False at the end. */
bool ki_lane_next(struct ki_lane *lane);

#endif
