/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_SYMBOLS_UNWIND_EMULATE_H
#define OPKI_SYMBOLS_UNWIND_EMULATE_H

#include "symbols/unwind/machine.h"

/*
 * Works out a frame without unwind tables, by following the code from an address to a return and
 * noting what it does to the stack. False if no path gets there with a stack pointer that is known.
 */
bool emulate_to_return(const struct binary *code, u64 address, bool is_return,
		       struct frame_layout *layout);

#endif
