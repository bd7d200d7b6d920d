// SPDX-License-Identifier: GPL-2.0-or-later
#include "recording/filter.h"

#include <fnmatch.h>

static bool copy_ids(id_list *copy, const id_list *ids)
{
	for (size_t i = 0; i < ids->count; i++)
		if (!array_append(copy, ids->items[i]))
			return false;
	return true;
}

int filter_copy(struct filter *copy, const struct filter *filter)
{
	bool ok;

	*copy = (struct filter){ .any_task_list = filter->any_task_list,
				 .from = filter->from,
				 .to = filter->to };
	ok = copy_ids(&copy->pids, &filter->pids) && copy_ids(&copy->tids, &filter->tids) &&
	     copy_ids(&copy->cpus, &filter->cpus) && copy_ids(&copy->devs, &filter->devs);
	for (size_t i = 0; ok && i < filter->comms.count; i++)
		ok = !name_list_add(&copy->comms, filter->comms.items[i]);
	return ok ? 0 : -ENOMEM;
}

void filter_free(struct filter *filter)
{
	array_free(&filter->pids);
	array_free(&filter->tids);
	array_free(&filter->cpus);
	array_free(&filter->devs);
	name_list_free(&filter->comms);
}

static bool lists_comm(const name_list *patterns, const char *comm)
{
	for (size_t i = 0; comm && i < patterns->count; i++)
		if (!strcmp(patterns->items[i], comm) || !fnmatch(patterns->items[i], comm, 0))
			return true;
	return false;
}

bool filter_task(const struct filter *filter, s32 pid, s32 tid, const char *comm)
{
	if (!filter_names_tasks(filter))
		return true;
	if (filter->any_task_list)
		return id_list_has(&filter->pids, pid) || id_list_has(&filter->tids, tid) ||
		       lists_comm(&filter->comms, comm);
	return (!filter->pids.count || id_list_has(&filter->pids, pid)) &&
	       (!filter->tids.count || id_list_has(&filter->tids, tid)) &&
	       (!filter->comms.count || lists_comm(&filter->comms, comm));
}
