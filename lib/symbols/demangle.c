// SPDX-License-Identifier: GPL-2.0-or-later
#include <glib.h>
#include <libiberty/demangle.h>
#undef ARRAY_SIZE

#include "symbols/names.h"

/* What "smart" leaves out: the standard library's default template arguments and namespaces. */
static const struct {
	const char *pattern;
	const char *replacement;
} simplifications[] = {
	{ "std::(__cxx11|__1)::", "std::" },
	{ ", std::(?:allocator|char_traits|less|hash|equal_to|default_delete)"
	  "(<(?:[^<>]++|(?1))*+>) ?",
	  "" },
	{ "std::basic_(string|string_view|[io]?f?stream|[io]?stringstream)<char>", "std::\\1" },
	{ "std::", "" },
	{ "(?<=[^>]) >", ">" },
};

static char *simplify(char *name)
{
	static GRegex *compiled[ARRAY_SIZE(simplifications)];

	for (size_t i = 0; i < ARRAY_SIZE(simplifications); i++) {
		char *simpler;

		if (!compiled[i])
			compiled[i] = g_regex_new(simplifications[i].pattern, G_REGEX_RAW, 0, NULL);
		simpler = g_regex_replace(compiled[i], name, -1, 0, simplifications[i].replacement,
					  0, NULL);
		if (simpler) {
			g_free(name);
			name = simpler;
		}
	}
	return name;
}

char *demangle(const char *name, enum demangle style)
{
	const char *suffix = strchrnul(name, '@');
	g_autofree char *stem = NULL;
	__auto_free char *plain = NULL;
	char *whole;

	if (style == DEMANGLE_NONE || name[0] != '_' || (name[1] != 'Z' && name[1] != 'R'))
		return NULL;
	stem = g_strndup(name, suffix - name);
	plain = cplus_demangle(stem, DMGL_AUTO | DMGL_PARAMS | DMGL_ANSI);
	if (!plain)
		return NULL;
	whole = g_strconcat(plain, suffix, NULL);
	return style == DEMANGLE_SMART ? simplify(whole) : whole;
}
