// SPDX-License-Identifier: GPL-2.0-or-later
/* /tmp/perf-PID.map, in which a JIT compiler lists its code as "START SIZE NAME", in hex. */
#include <sys/stat.h>

#include "recording/copies.h"
#include "symbols/resolver.h"

struct perf_map {
	struct symbols *symbols;
	u32 pid;
};

static void *open_process(struct symbols *symbols, u32 pid)
{
	return g_memdup2(&(struct perf_map){ symbols, pid }, sizeof(struct perf_map));
}

void perf_map_parse(name_table *table, char *text, enum name_timing timing)
{
	for (char *line; (line = next_line(&text));) {
		struct name name = { .since = table->count, .timing = timing };
		char *size, *rest;

		name.start = strtoull(line, &size, 16);
		name.size = strtoull(size, &rest, 16);
		name.text = rest + strspn(rest, " \t");
		if (rest > size && name.text > rest && *name.text)
			*array_push(table) = name;
	}
}

/* Anyone can put a file in /tmp, or a link to someone else's. */
static bool is_trusted(const struct symbols *symbols, const char *path, const struct stat *status)
{
	struct stat entry;

	return symbols->options.root ||
	       ((!status->st_uid || status->st_uid == geteuid()) && !lstat(path, &entry) &&
		S_ISREG(entry.st_mode) && entry.st_nlink == 1);
}

/*
 * A JVM writes its map when it is asked or when it exits, which may be after the recording. A map
 * that has only grown since it was copied adds nothing that was there to be sampled.
 */
static char *read_late_map(const struct perf_map *map, const char *copy)
{
	struct symbols *symbols = map->symbols;
	g_autofree char *path = g_strdup_printf("/tmp/perf-%u.map", map->pid);
	__auto_close int fd = symbols->wall_end ? open_in_root(symbols->options.root, path) : -1;
	const struct binary *file;
	struct stat status;
	char *text;

	/* An archive keeps dates to the second, and has only the maps that passed this test. */
	if (fd < 0 || fstat(fd, &status) || (u64)status.st_size > MAX_NAMES_FILE ||
	    (status.st_mtime + !!symbols->options.root) * NS_PER_S + status.st_mtim.tv_nsec <
		    symbols->wall_end)
		return NULL;
	if (!is_trusted(symbols, path, &status)) {
		symbols_warn(
			symbols,
			"%s is a link or another user's, so it is not used; if you trust it, copy it into the recording as " COPY_PERF_MAP_FORMAT,
			path, map->pid);
		return NULL;
	}
	file = symbols_keep_linked(symbols, path, binary_open_any(take_fd(&fd)));
	if (!file)
		return NULL;
	text = symbols_own(symbols, g_strndup((const char *)file->file.data, file->file.size));
	return copy && *copy && g_str_has_prefix(text, copy) ? NULL : text;
}

static void read_names(void *context, const name_table *earlier, name_table *table)
{
	const struct perf_map *map = context;
	g_autofree char *name =
		g_strdup_printf(map->symbols->tag ? "%d.map" : COPY_PERF_MAP_FORMAT, map->pid);
	char *copy = symbols_read_copy(map->symbols, name, NULL), *late = read_late_map(map, copy);

	/* Later lines win, and the recording's own copy is the better witness. */
	if (late)
		perf_map_parse(table, late, NAME_LATE);
	if (copy)
		perf_map_parse(table, copy, NAME_UNTIMED);
}

const struct frame_source perf_map_source = {
	.open_process = open_process,
	.close = g_free,
	.read_names = read_names,
};
