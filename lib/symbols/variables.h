/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_SYMBOLS_VARIABLES_H
#define OPKI_SYMBOLS_VARIABLES_H

#include "symbols/symbols.h"

/*
 * The global or static variable at an address of a process: "table_lock", or "cache+0x28" inside
 * one. NULL for the heap, a stack, or a variable without a symbol. For g_free().
 */
char *symbols_variable(struct symbols *symbols, u32 pid, u64 time, u64 address);

#endif
