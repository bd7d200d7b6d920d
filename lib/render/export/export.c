// SPDX-License-Identifier: GPL-2.0-or-later
#include "render/export/export.h"

#include <glib.h>

int export_load(const struct export *export, struct err *err)
{
	struct profile *profile = export->profile;

	if (export->by_time)
		return alltime_load(profile, export->time, err);
	if (!profile->events.count && input_has_trace(profile->input))
		return alltime_load(profile, TIME_CPU, err);
	return profile_load(profile, err);
}

u32 export_frames(const struct export *export, const struct profile_stack *stack,
		  struct export_frame frames[EXPORT_MAX_FRAMES])
{
	struct symbols *symbols = export->profile->input->symbols;
	u32 count = 0;

	if (stack->calls.truncated)
		frames[count++] = (struct export_frame){ CALL_STACK_TRUNCATED };
	for (u32 i = min(stack->calls.depth, EXPORT_MAX_FRAMES - 1U); i--;) {
		const struct location *location = stack->calls.frames[i];
		const struct source_frame *source = NULL;
		u32 nr_source = 1;

		frames[count++] =
			(struct export_frame){ symbols_label(symbols, location), location };
		if (!export->no_inline)
			source = symbols_source(symbols, location, &nr_source);
		/* Inlined frames give way to real ones when room runs out. */
		while (--nr_source && count + i < EXPORT_MAX_FRAMES)
			frames[count++] =
				(struct export_frame){ source[nr_source - 1].function, location };
	}
	return count;
}

char *export_command(const struct input *input)
{
	const struct manifest *manifest = &input->recording.manifest;

	if (manifest->has_arguments)
		return g_strdup(manifest->command);
	return g_strndup(manifest->command, strcspn(manifest->command, " "));
}

const char *export_one_event(struct profile *profile)
{
	const char *chosen = NULL;

	for (size_t i = 0; i < profile->events.count; i++) {
		const struct profile_event *event = &profile->events.items[i];

		if (!event->selected || !event->samples)
			continue;
		if (!chosen)
			chosen = event->name;
		else if (strcmp(chosen, event->name))
			profile_warn(profile,
				     "only %s is counted; add event:%s to count that instead",
				     chosen, event->name);
	}
	return chosen ?: "";
}
