/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_IMPORT_PERF_EVENTS_H
#define OPKI_IMPORT_PERF_EVENTS_H

/* perf's events, as a manifest describes them. */
#include "import/perf/file.h"

/* The index of an event whose samples a recording does not keep. */
#define EVENT_LEFT_OUT (-1)

/* Adds the file's events to its manifest, and fills in the index that each has there. */
void perf_describe_events(struct perf_file *file, int *indexes);
/* Whether the event was opened for all tasks, and not for chosen ones. */
bool perf_event_sees_all_tasks(const struct perf_file *file, const struct perf_file_event *event);

#endif
