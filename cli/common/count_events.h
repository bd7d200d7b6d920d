/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_CLI_COUNT_EVENTS_H
#define OPKI_CLI_COUNT_EVENTS_H

/* Which events ocount counts. */
#include "cli/common/count_report.h"

/* All zeros asks for the default set. */
struct count_events {
	ARRAY(const char *) lists; /* as typed */
	bool all;
	unsigned int topdown_level; /* 0: no top-down analysis */
	ARRAY(const char *) metric_lists; /* as typed */

	/* From count_events_choose(): */
	struct catalog *catalog;
	event_set set;
	struct metric_plan metrics; /* its needed inputs know their columns */
};

int count_events_choose(struct count_events *events, const struct count_target *target,
			struct err *err);
/* Once the counters are open: notes in the report where they fall short of what was asked for. */
void count_events_note_limits(const struct count_events *events, struct count_report *report);
void count_events_free(struct count_events *events);

#endif
