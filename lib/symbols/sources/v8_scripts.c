// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/sources/v8_scripts.h"

#define OVERWRITTEN 16 /* bytes, which glibc's free() uses */
#define FILE_URL "file://"

GHashTable *v8_scripts_new(void)
{
	return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

/* What lies between the function's own name and ":LINE:COLUMN". For g_free(), or NULL. */
static char *script_of(const char *function)
{
	const char *start = strstr(function, " /") ?: strstr(function, " " FILE_URL);
	const char *end = strrchr(function, ':');

	start = start ?: strstr(function, " node:");
	end = start && end > start ? memrchr(start, ':', end - start) : NULL;
	return end ? g_strndup(start + 1, end - start - 1) : NULL;
}

void v8_scripts_add(GHashTable *scripts, const char *function)
{
	char *script = script_of(function);

	if (script && !g_hash_table_contains(scripts, script))
		g_hash_table_add(scripts, script);
	else
		g_free(script);
}

static bool matches(const char *script, struct bytes name, size_t ignored)
{
	return script && strlen(script) == name.size &&
	       (name.size <= ignored ||
		!memcmp(script + ignored, name.data + ignored, name.size - ignored));
}

/* A function may have inlined code from any script. */
static const char *only_match(GHashTable *scripts, struct bytes name)
{
	const char *found = NULL;
	GHashTableIter each;
	void *script;

	g_hash_table_iter_init(&each, scripts);
	while (g_hash_table_iter_next(&each, &script, NULL)) {
		if (!matches(script, name, OVERWRITTEN))
			continue;
		if (found)
			return NULL;
		found = script;
	}
	return found;
}

const char *v8_scripts_find(GHashTable *scripts, const char *function, struct bytes name)
{
	g_autofree char *own = script_of(function);
	g_autofree char *intact = g_strndup((const char *)name.data, name.size);
	const char *script = intact ? g_hash_table_lookup(scripts, intact) : NULL;

	if (!matches(script, name, 0))
		script = matches(own, name, OVERWRITTEN) ? g_hash_table_lookup(scripts, own) :
							   only_match(scripts, name);
	return script && g_str_has_prefix(script, FILE_URL) ? script + strlen(FILE_URL) : script;
}
