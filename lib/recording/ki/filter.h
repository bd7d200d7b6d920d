/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_KI_FILTER_H
#define OPKI_KI_FILTER_H

/* The part of a trace that a user asked to see. An empty list lets everything through. */
#include "base/units.h"
#include "recording/ki/names.h"

struct ki_filter {
	id_list pids;
	id_list tids;
	id_list cpus;
	id_list devs;
	name_list comms; /* shell patterns */
	name_list disks; /* names that ki_filter_resolve() has yet to add to devs */
	u64 from; /* since the first record */
	u64 to; /* likewise; 0 for the end */
};

/* Looks up the disks that were given by name. */
int ki_filter_resolve(struct ki_filter *filter, const struct ki_names *names, struct err *err);
void ki_filter_free(struct ki_filter *filter);

static inline bool ki_filter_has_tasks(const struct ki_filter *filter)
{
	return filter->pids.count || filter->tids.count || filter->comms.count;
}

/* A task passes if any of the three lists has it. comm may be NULL. */
bool ki_filter_task(const struct ki_filter *filter, s32 pid, s32 tid, const char *comm);

static inline bool ki_filter_cpu(const struct ki_filter *filter, s32 cpu)
{
	return !filter->cpus.count || id_list_has(&filter->cpus, cpu);
}

static inline bool ki_filter_dev(const struct ki_filter *filter, u32 dev)
{
	return !filter->devs.count || id_list_has(&filter->devs, dev);
}

#endif
