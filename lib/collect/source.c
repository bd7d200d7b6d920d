// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/source.h"

#include <stdarg.h>

void sink_warn(struct sink *sink, const char *format, ...)
{
	struct err line;
	va_list args;

	va_start(args, format);
	vsnprintf(line.message, sizeof(line.message), format, args);
	va_end(args);
	if (sink->warn)
		sink->warn(sink, line.message);
}

void sink_damage(struct sink *sink, const char *format, ...)
{
	struct err line;
	va_list args;

	va_start(args, format);
	vsnprintf(line.message, sizeof(line.message), format, args);
	va_end(args);
	if (sink->damage)
		sink->damage(sink, line.message);
}
