/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_SYMBOLS_MEMORY_H
#define OPKI_SYMBOLS_MEMORY_H

/* Layers that use GLib end when memory runs out. These treat lib/base's containers the same way. */
#include <glib.h>

#include "base/array.h"

static inline void must(int result)
{
	if (result)
		g_error("out of memory");
}

#define array_push(array)                                         \
	({                                                        \
		typeof((array)->items) added_ = array_add(array); \
                                                                  \
		if (!added_)                                      \
			g_error("out of memory");                 \
		added_;                                           \
	})

#endif
