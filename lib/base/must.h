/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_BASE_MUST_H
#define OPKI_BASE_MUST_H

/*
 * For the layers that use GLib, which ends the program when memory runs out. These treat the
 * containers of lib/base the same way, and a tool's main() turns either into one clear message.
 */
#include <glib.h>

#include "base/array.h"

#define MUST_MESSAGE "failed to allocate"

static inline void must(int result)
{
	if (result)
		g_error(MUST_MESSAGE);
}

#define array_push(array)                                         \
	({                                                        \
		typeof((array)->items) added_ = array_add(array); \
                                                                  \
		if (!added_)                                      \
			g_error(MUST_MESSAGE);                    \
		added_;                                           \
	})

#endif
