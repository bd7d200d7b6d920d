/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_SYMBOLS_DWARF_LINES_H
#define OPKI_SYMBOLS_DWARF_LINES_H

/* Source lines, functions and inlined functions, from DWARF. */
#include "symbols/dwarf/split.h"
#include "symbols/sources.h"

struct lines;

/* Finds the file that has a split unit, and calls split_unit_open(). */
typedef bool split_finder(void *context, struct split_unit *unit);

/*
 * Indexes the units of dwarf, which came from that file. Both must outlive the result. A split unit
 * that is not found has lines, but no functions.
 */
struct lines *lines_open(Dwarf *dwarf, struct binary *file, split_finder *find_split,
			 void *context);
void lines_close(struct lines *lines);
/* Fills in up to MAX_INLINED frames, innermost first, and returns how many. */
u32 lines_find(struct lines *lines, u64 address, struct line_frame *frames);
/* The function, or the part of one, that holds the address. */
bool lines_find_function(struct lines *lines, u64 address, struct name *function);
/* Has every split unit sought now, and not when it is first needed. */
void lines_find_splits(struct lines *lines);

#endif
