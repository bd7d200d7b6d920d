/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_COLLECT_CGROUP_FILTER_H
#define OPKI_COLLECT_CGROUP_FILTER_H

/*
 * Chooses samples by cgroup where perf cannot: beside a filter on tasks, or where the unified
 * hierarchy lacks the perf_event controller. It learns of a process that moves within a second.
 */
#include <limits.h>

#include "base/map.h"
#include "recording/records.h"

struct cgroup_filter {
	char path[PATH_MAX]; /* as in /proc/PID/cgroup, but empty for the root */
	struct map processes;
};

/* Start from zeros. */
void cgroup_filter_init(struct cgroup_filter *filter, int cgroup_fd);
void cgroup_filter_free(struct cgroup_filter *filter);

/* Task events place the processes that are gone by the time their samples are read. */
void cgroup_filter_see(struct cgroup_filter *filter, const struct rec_header *record);
bool cgroup_filter_passes(struct cgroup_filter *filter, const struct rec_sample *sample);

#endif
