// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/common/tasks.h"

#include "collect/procfs.h"

bool tasks_have_ended(const id_list *pids, const id_list *tids)
{
	/* A process lives on in its other threads after its first has ended. */
	for (size_t i = 0; i < pids->count; i++)
		if (proc_is_running(pids->items[i]) ||
		    proc_status_number(pids->items[i], "Threads") > 1)
			return false;
	for (size_t i = 0; i < tids->count; i++)
		if (proc_is_running(tids->items[i]))
			return false;
	return pids->count || tids->count;
}
