/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_RECORDING_KALLSYMS_H
#define OPKI_RECORDING_KALLSYMS_H

/* The text of /proc/kallsyms, which is also the form in which recordings keep kernel symbols. */
#include <string.h>

#include "base/util.h"

/* "ADDRESS TYPE NAME", followed by a tab and "[MODULE]" for a symbol outside the core kernel. */
struct kallsyms_line {
	u64 address;
	char type; /* as nm prints it */
	char *name; /* the rest of the line, module included */
	size_t name_length; /* without the module */
	char *module; /* with its brackets, or NULL */
};

/* Returns false for a malformed line, and for the zero address that unprivileged readers see. */
static inline bool kallsyms_parse_line(char *text, struct kallsyms_line *line)
{
	char *rest;

	line->address = strtoull(text, &rest, 16);
	if (!line->address || rest[0] != ' ' || !rest[1] || rest[2] != ' ' || !rest[3])
		return false;
	line->type = rest[1];
	line->name = rest + 3;
	line->name_length = strcspn(line->name, "\t ");
	rest = line->name + line->name_length;
	line->module = rest[0] && rest[1] == '[' ? rest + 1 : NULL;
	return true;
}

static inline bool kallsyms_is_code(const struct kallsyms_line *line)
{
	return strchr("tTwW", line->type);
}

#endif
