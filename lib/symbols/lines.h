/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_SYMBOLS_LINES_H
#define OPKI_SYMBOLS_LINES_H

/* Source lines and inlined functions, from DWARF. */
#include <elfutils/libdw.h>

#include "symbols/symbols.h"

#define MAX_INLINED 64

struct lines;

struct line_frame {
	const char *function; /* as the compiler spelt it; NULL for the outermost */
	const char *folder; /* what a relative file is relative to, or NULL */
	const char *file;
	u32 line;
};

/*
 * Indexes the units of dwarf, which must outlive the result. With follow_split, libdw may open the
 * .dwo files that they name, wherever those are. Without them such units have no inlined functions.
 */
struct lines *lines_open(Dwarf *dwarf, bool follow_split);
void lines_close(struct lines *lines);
/* Fills in 1 to MAX_INLINED frames, innermost first, and returns how many. */
u32 lines_find(struct lines *lines, u64 address, struct line_frame *frames);

#endif
