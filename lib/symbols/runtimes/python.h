/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_SYMBOLS_RUNTIMES_PYTHON_H
#define OPKI_SYMBOLS_RUNTIMES_PYTHON_H

/* Private to the files of the CPython runtime, and their tests. */
#include "symbols/binary.h"

#define PYTHON_EVALUATOR "_PyEval_EvalFrameDefault"

/* The line of a position in a code object of Python 3.minor, or 0. The table may be cut. */
u32 python_find_line(u8 minor, struct bytes table, u32 first_line, s32 position);

/* The C function that runs bytecode, in offsets of its file. Its cold part may be empty. */
struct python_evaluator {
	struct address_range hot, cold;
};

/* All zeros if the file does not hold it. */
struct python_evaluator python_find_evaluator(struct binary *code);

#endif
