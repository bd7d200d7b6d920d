/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_SYMBOLS_SOURCES_V8_SCRIPTS_H
#define OPKI_SYMBOLS_SOURCES_V8_SCRIPTS_H

/*
 * The V8 of Node.js 20 writes the file names in a jitdump's line records from memory that it has
 * freed. They keep their length and their end, but start with the allocator's pointers, which hold
 * NULs. The names of functions, such as "JS:*hot /a.js:9:13", have the same paths intact.
 */
#include <glib.h>

#include "symbols/cursor.h"

/* The scripts that a dump's functions are in. Free it with g_hash_table_unref(). */
GHashTable *v8_scripts_new(void);
void v8_scripts_add(GHashTable *scripts, const char *function);
/* The path that a name stood for in a line record of that function, or NULL if that is not certain.
 */
const char *v8_scripts_find(GHashTable *scripts, const char *function, struct bytes name);

#endif
