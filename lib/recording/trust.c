// SPDX-License-Identifier: GPL-2.0-or-later
#include "recording/trust.h"

#include <stdarg.h>

#define MOST_WARNINGS 40

void trust_warn(struct trust *trust, const char *format, ...)
{
	char text[1024] = "there are more warnings than are shown";
	va_list args;

	va_start(args, format);
	if (trust->warnings.count < MOST_WARNINGS)
		vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	if (!name_list_has(&trust->warnings, text) && name_list_add(&trust->warnings, text))
		trust->incomplete = true;
}

void trust_merge(struct trust *trust, const struct trust *other)
{
	trust->incomplete |= other->incomplete;
	for (size_t i = 0; i < other->warnings.count; i++)
		trust_warn(trust, "%s", other->warnings.items[i]);
}

void trust_free(struct trust *trust)
{
	name_list_free(&trust->warnings);
}
