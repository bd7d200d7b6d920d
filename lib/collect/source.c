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

void sample_limit_depth(struct rec_sample *sample, u32 frames)
{
	struct stack stack = rec_sample_stack(sample);
	u32 kept = stack_limit(&stack, frames).count, cut = sample->depth - kept;

	if (!cut)
		return;
	memmove(sample->words + kept, sample->words + sample->depth,
		sample->h.size - sizeof(*sample) - sample->depth * sizeof(u64));
	sample->depth = kept;
	sample->h.size -= cut * sizeof(u64);
	sample->h.flags |= REC_SAMPLE_TRUNCATED;
}
