// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/moment.h"

#include <glib.h>

#include "base/units.h"
#include "recording/ki/reader.h"

#define MONOTONIC_PREFIX "mono:"
#define NS_PER_DAY (86400 * NS_PER_S)

/* A time without a zone is local, as in most logs. Returns 0 if the text is no such time. */
static u64 parse_iso8601(const char *text)
{
	g_autoptr(GTimeZone) local = g_time_zone_new_local();
	g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(text, local);
	s64 seconds = time ? g_date_time_to_unix(time) : 0;

	if (seconds <= 0 || seconds >= G_MAXINT64 / (s64)NS_PER_S)
		return 0;
	return seconds * NS_PER_S + g_date_time_get_microsecond(time) * NS_PER_US;
}

static u64 time_on_day(const char *time_of_day, u64 wall)
{
	g_autoptr(GDateTime) day = g_date_time_new_from_unix_local(wall / NS_PER_S);
	g_autofree char *date = g_date_time_format(day, "%F");
	g_autofree char *text = g_strconcat(date, "T", time_of_day + (*time_of_day == 'T'), NULL);

	return parse_iso8601(text);
}

static u64 distance(u64 a, u64 b)
{
	return max(a, b) - min(a, b);
}

static u64 nearest_time_of_day(const char *time_of_day, u64 wall)
{
	u64 nearest = 0;

	for (int day = -1; day <= 1; day++) {
		u64 time = time_on_day(time_of_day, wall + day * NS_PER_DAY);

		if (distance(time, wall) < distance(nearest, wall))
			nearest = time;
	}
	return nearest;
}

int moment_parse(struct moment *moment, const char *flag, const char *text, struct err *err)
{
	*moment = (struct moment){ .kind = MOMENT_WALL, .text = text, .ns = parse_iso8601(text) };
	if (moment->ns)
		return 0;
	if (g_str_has_prefix(text, MONOTONIC_PREFIX)) {
		moment->kind = MOMENT_MONOTONIC;
		return parse_duration(flag, text + strlen(MONOTONIC_PREFIX), &moment->ns, err);
	}
	if (!*text || !strpbrk(text + 1, ":-")) {
		moment->kind = MOMENT_RELATIVE;
		return parse_duration(flag, text, &moment->ns, err);
	}
	moment->kind = MOMENT_TIME_OF_DAY;
	if (time_on_day(text, 2 * NS_PER_DAY))
		return 0;
	return fail(
		err, -EINVAL,
		"%s: '%s' is not a time; write it as 1.5s, mono:1234.5, 14:03:07.25 or 2030-01-31T14:03:07.25Z",
		flag, text);
}

static int find_origin(const struct recording *recording, u64 *origin, struct err *err)
{
	__cleanup(cleanup_ki_reader) struct ki_reader *reader = NULL;
	const struct manifest *manifest = &recording->manifest;
	int ret = recording_has_trace(recording) ? ki_reader_open(&reader, recording, err) : 0;

	*origin = reader ? ki_reader_start_time(reader) : 0;
	if (!*origin && manifest->runs.count)
		*origin = manifest->runs.items[0].start;
	return ret;
}

/* LinuxKI's files have the date only in their startup record. */
static int find_startup(const struct recording *recording, struct manifest_run *run,
			struct err *err)
{
	__cleanup(cleanup_ki_reader) struct ki_reader *reader = NULL;
	const struct ki_batch *batch;
	int ret = ki_reader_open(&reader, recording, err);

	while (!ret && (batch = ki_reader_next(reader))) {
		for (size_t i = 0; i < batch->count; i++) {
			const struct ki_startup *startup = (const void *)batch->records[i];

			if (startup->h.type != KI_STARTUP || startup->wall_sec <= 0 ||
			    startup->wall_sec > G_MAXUINT32)
				continue;
			run->start = run->end = startup->h.time;
			run->wall_start = startup->wall_sec * NS_PER_S + (u32)startup->wall_nsec;
			return 0;
		}
	}
	return ret;
}

static int resolve_wall(const struct moment *moment, const struct recording *recording, u64 *time,
			struct err *err)
{
	struct manifest_run startup = { 0 };
	const struct manifest of_trace = { .runs = { &startup, 1 } };
	const struct manifest *clocks =
		recording->manifest.runs.count ? &recording->manifest : &of_trace;
	int ret = clocks == &of_trace ? find_startup(recording, &startup, err) : 0;
	u64 wall = moment->ns;

	if (ret)
		return ret;
	if (moment->kind == MOMENT_TIME_OF_DAY)
		wall = nearest_time_of_day(
			moment->text, max(manifest_last_run(clocks)->wall_start, 2 * NS_PER_DAY));
	if (manifest_last_run(clocks)->wall_start && manifest_monotonic_time(clocks, wall, time))
		return 0;
	return fail(err, -ENODATA,
		    "%s does not say on what date it was made; give --from and --to as 1.5s",
		    recording->dir.path);
}

int moment_resolve(const struct moment *moment, const struct recording *recording, u64 *time,
		   struct err *err)
{
	int ret = 0;

	*time = moment->ns;
	if (moment->kind == MOMENT_NONE)
		return 0;
	if (recording->kind == RECORDING_OPROFILE)
		return fail(err, -EINVAL,
			    "OProfile's files in %s have no times; leave out --from and --to",
			    recording->dir.path);
	if (moment->kind == MOMENT_RELATIVE) {
		ret = find_origin(recording, time, err);
		*time += min(moment->ns, KI_FOREVER - 1 - *time);
	} else if (moment->kind != MOMENT_MONOTONIC) {
		ret = resolve_wall(moment, recording, time, err);
	}
	*time = max(*time, 1ULL);
	return ret;
}

u64 recording_wall_time(const struct recording *recording, u64 time)
{
	const struct manifest *manifest = &recording->manifest;

	for (size_t i = manifest->runs.count; i--;) {
		const struct manifest_run *run = &manifest->runs.items[i];

		if (i && run->start > time)
			continue;
		return run->wall_start ? run->wall_start + max(time, run->start) - run->start : 0;
	}
	return 0;
}
