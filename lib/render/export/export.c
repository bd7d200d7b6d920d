// SPDX-License-Identifier: GPL-2.0-or-later
#include "render/export/export.h"

#include "recording/recording.h"

int export_load(const struct export *export, struct err *err)
{
	struct profile *profile = export->profile;

	if (export->by_time)
		return alltime_load(profile, export->time, err);
	if (!profile->events.count && profile_has_trace(profile))
		return alltime_load(profile, TIME_CPU, err);
	return profile_load(profile, err);
}

u32 export_frames(const struct export *export, const struct profile_stack *stack,
		  struct export_frame frames[EXPORT_MAX_FRAMES])
{
	struct symbols *symbols = export->profile->symbols;
	u32 count = 0;

	if (stack->truncated)
		frames[count++] = (struct export_frame){ PROFILE_TRUNCATED };
	for (u32 i = min(stack->depth, EXPORT_MAX_FRAMES - 1U); i--;) {
		const struct location *location = stack->frames[i];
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

u64 export_wall_time(const struct profile *profile, u64 time)
{
	const struct manifest *manifest = profile->recording ? &profile->recording->manifest : NULL;
	const struct manifest_run *run;
	size_t i;

	if (!manifest || !manifest->runs.count)
		return 0;
	for (i = manifest->runs.count - 1; i && manifest->runs.items[i].start > time; i--)
		continue;
	run = &manifest->runs.items[i];
	return run->wall_start + (max(time, run->start) - run->start);
}
