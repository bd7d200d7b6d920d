/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_RECORDING_FILTER_H
#define OPKI_RECORDING_FILTER_H

/* The part of a recording that a report is about. All zeros lets everything through. */
#include "base/units.h"
#include "recording/dir.h"

struct filter {
	id_list pids;
	id_list tids;
	name_list comms; /* shell patterns */
	/* OProfile's tools want a task to be in every list that is given; LinuxKI's, in any. */
	bool any_task_list;
	id_list cpus;
	id_list devs;
	/* The window, in CLOCK_MONOTONIC. It leaves out `to` itself. 0 is no limit. */
	u64 from, to;
};

/* Returns 0 or -ENOMEM. Free the copy after a failure too. */
int filter_copy(struct filter *copy, const struct filter *filter);
void filter_free(struct filter *filter);

static inline bool filter_names_tasks(const struct filter *filter)
{
	return filter->pids.count || filter->tids.count || filter->comms.count;
}

/* comm may be NULL. */
bool filter_task(const struct filter *filter, s32 pid, s32 tid, const char *comm);

static inline bool filter_cpu(const struct filter *filter, s32 cpu)
{
	return !filter->cpus.count || id_list_has(&filter->cpus, cpu);
}

static inline bool filter_dev(const struct filter *filter, u32 dev)
{
	return !filter->devs.count || id_list_has(&filter->devs, dev);
}

static inline bool filter_time(const struct filter *filter, u64 time)
{
	return time >= filter->from && (!filter->to || time < filter->to);
}

#endif
