/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_SYMBOLS_DISASSEMBLE_H
#define OPKI_SYMBOLS_DISASSEMBLE_H

#include "symbols/symbols.h"

struct instruction {
	u32 size;
	const struct location *location;
	const struct location *target; /* of a direct jump or call, or NULL */
	char text[160];
};

/* The instruction at a link-time address; bad bytes are one at a time. False without the code. */
bool symbols_disassemble(struct symbols *symbols, const struct image *image, u64 address,
			 bool intel_syntax, struct instruction *instruction);

#endif
