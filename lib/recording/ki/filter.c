/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "recording/ki/filter.h"

#include <fnmatch.h>

int ki_filter_resolve(struct ki_filter *filter, const struct ki_names *names, struct err *err)
{
	for (size_t i = 0; i < filter->disks.count; i++) {
		u32 *dev = array_add(&filter->devs);

		if (!dev)
			return fail_memory(err);
		if (!ki_names_find_disk(names, filter->disks.items[i], dev))
			return fail(err, -ENODEV,
				    "--dev: the trace names no disk '%s'; give it as MAJOR:MINOR",
				    filter->disks.items[i]);
	}
	name_list_free(&filter->disks);
	return 0;
}

void ki_filter_free(struct ki_filter *filter)
{
	array_free(&filter->pids);
	array_free(&filter->tids);
	array_free(&filter->cpus);
	array_free(&filter->devs);
	name_list_free(&filter->comms);
	name_list_free(&filter->disks);
}

bool ki_filter_task(const struct ki_filter *filter, s32 pid, s32 tid, const char *comm)
{
	if (!ki_filter_has_tasks(filter) || id_list_has(&filter->pids, pid) ||
	    id_list_has(&filter->tids, tid))
		return true;
	for (size_t i = 0; comm && i < filter->comms.count; i++)
		if (!strcmp(filter->comms.items[i], comm) ||
		    !fnmatch(filter->comms.items[i], comm, 0))
			return true;
	return false;
}
