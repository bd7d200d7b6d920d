// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/cgroup_filter.h"

#include <sys/stat.h>

#include "collect/procfs.h"

/* A process's entry is these two bits, below the second at which it was last looked up. */
enum {
	KNOWN = 1,
	INSIDE = 2,
	SECOND_SHIFT = 2
};

/* The path within the hierarchy starts where its file system does. */
void cgroup_filter_init(struct cgroup_filter *filter, int cgroup_fd)
{
	char link[32], whole[PATH_MAX] = "", directory[PATH_MAX];
	struct stat own, st;

	snprintf(link, sizeof(link), "/proc/self/fd/%d", cgroup_fd);
	if (readlink(link, whole, sizeof(whole) - 1) < 0 || fstat(cgroup_fd, &own))
		return;
	for (const char *end = whole; *end;) {
		end = strchrnul(end + 1, '/');
		snprintf(directory, sizeof(directory), "%.*s", (int)(end - whole), whole);
		if (!stat(directory, &st) && st.st_dev == own.st_dev) {
			snprintf(filter->path, sizeof(filter->path), "%s", end);
			return;
		}
	}
}

void cgroup_filter_free(struct cgroup_filter *filter)
{
	map_free(&filter->processes);
}

static u64 place(const struct cgroup_filter *filter, const char *path)
{
	size_t length = strlen(filter->path);
	bool inside =
		!strncmp(path, filter->path, length) && (!path[length] || path[length] == '/');

	return inside ? INSIDE : 0;
}

static void remember(struct cgroup_filter *filter, s32 pid, u64 inside, u64 time)
{
	map_remember(&filter->processes, pid, time / NS_PER_S << SECOND_SHIFT | inside | KNOWN);
}

void cgroup_filter_see(struct cgroup_filter *filter, const struct rec_header *record)
{
	const struct rec_cgroup *cgroup = (const void *)record;
	const struct rec_fork *fork = (const void *)record;

	if (record->type == REC_CGROUP)
		remember(filter, record->pid, place(filter, cgroup->path), record->time);
	else if (record->type == REC_FORK && record->pid == record->tid)
		remember(filter, record->pid,
			 map_get(&filter->processes, fork->parent_pid) & INSIDE, 0);
}

bool cgroup_filter_passes(struct cgroup_filter *filter, const struct rec_sample *sample)
{
	u64 entry = map_get(&filter->processes, sample->h.pid), inside = entry & INSIDE;
	char path[PATH_MAX];

	if (entry >> SECOND_SHIFT >= sample->h.time / NS_PER_S)
		return inside;
	if (proc_cgroup(sample->h.pid, path, sizeof(path)))
		inside = place(filter, path);
	remember(filter, sample->h.pid, inside, sample->h.time);
	return inside;
}
