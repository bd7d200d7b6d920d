// SPDX-License-Identifier: GPL-2.0-or-later
#include "recording/arguments.h"

struct change {
	u64 time;
	const struct rec_arguments *record; /* NULL after an exec whose arguments were missed */
};

typedef ARRAY(struct change) change_list;

static int add_change(struct arguments *arguments, const struct rec_header *event,
		      const struct rec_arguments *record)
{
	change_list *changes = map_get_pointer(&arguments->processes, event->pid);

	if (!changes && !record)
		return 0;
	if (!changes) {
		changes = calloc(1, sizeof(*changes));
		if (!changes || map_set_pointer(&arguments->processes, event->pid, changes)) {
			free(changes);
			return -ENOMEM;
		}
	}
	return array_append(changes, ((struct change){ event->time, record })) ? 0 : -ENOMEM;
}

int arguments_load(struct arguments *arguments, const struct recording *recording)
{
	*arguments = (struct arguments){ 0 };
	recording_for_each_task_event(recording, event) {
		const struct rec_fork *fork = (const void *)event;
		int ret = 0;

		if (event->type == REC_ARGUMENTS)
			ret = add_change(arguments, event, (const void *)event);
		else if (event->type == REC_COMM && event->flags & REC_COMM_EXEC)
			ret = add_change(arguments, event, NULL);
		else if (event->type == REC_FORK && event->pid != fork->parent_pid)
			ret = add_change(arguments, event,
					 arguments_at(arguments, fork->parent_pid, event->time));
		if (ret)
			return ret;
	}
	return 0;
}

void arguments_free(struct arguments *arguments)
{
	map_for_each(&arguments->processes, slot) {
		array_free((change_list *)slot->pointer);
		free(slot->pointer);
	}
	map_free(&arguments->processes);
}

const struct rec_arguments *arguments_at(const struct arguments *arguments, u32 pid, u64 time)
{
	const change_list *changes = map_get_pointer(&arguments->processes, pid);
	size_t low = 0, high = changes ? changes->count : 0;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (changes->items[middle].time <= time)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? changes->items[low - 1].record : NULL;
}
