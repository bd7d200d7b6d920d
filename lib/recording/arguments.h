/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_RECORDING_ARGUMENTS_H
#define OPKI_RECORDING_ARGUMENTS_H

/* The arguments of each process over time, in a recording that was made with --arguments. */
#include "base/map.h"
#include "recording/recording.h"

/* All zeros knows none. It points into the recording's task events. */
struct arguments {
	struct map processes; /* the changes of each pid, in time order */
};

/* Call recording_read_tasks() first. Returns 0 or -ENOMEM; free it either way. */
int arguments_load(struct arguments *arguments, const struct recording *recording);
void arguments_free(struct arguments *arguments);

/* Those of a process at that time, or NULL if they are not known. A child has its parent's. */
const struct rec_arguments *arguments_at(const struct arguments *arguments, u32 pid, u64 time);

/* The argument after this one, or the first if it is NULL. NULL after the last. */
static inline const char *arguments_next(const struct rec_arguments *record, const char *argument)
{
	argument = argument ? argument + strlen(argument) + 1 : record->text;
	return argument < record->text + record->size ? argument : NULL;
}

#endif
