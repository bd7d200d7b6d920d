/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_SYMBOLS_ELF_BOUNDARIES_H
#define OPKI_SYMBOLS_ELF_BOUNDARIES_H

#include "symbols/binary.h"

typedef ARRAY(u64) address_list;

/*
 * Where functions begin, in order, judged from the code alone where .eh_frame does not say. The
 * last address is the end of the code.
 */
void binary_find_boundaries(struct binary *code, address_list *boundaries);

#endif
