/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_COLLECT_PLAN_H
#define OPKI_COLLECT_PLAN_H

/* A config made definite for this machine and this user: what sources are opened with. */
#include "collect/source.h"

struct plan {
	struct source_setup setup; /* of every event */
	/* Those that the driver can sample come first. */
	struct event events[COLLECT_MAX_EVENTS];
	size_t driver_event_count;
	u16 event_ids[COLLECT_MAX_EVENTS][EVENT_MAX_CORE_KINDS];
	bool kernel_denied[COLLECT_MAX_EVENTS]; /* in the user's order */
	u8 value_registers[COLLECT_MAX_VALUES];
	struct event value_events[COLLECT_MAX_VALUES];
};

/* Adds the events to the manifest. Free the plan even if this fails. */
int plan_make(struct plan *plan, const struct collect_config *config, struct sink *sink,
	      struct manifest *manifest, struct err *err);
void plan_free(struct plan *plan);

/* Whether the events and values are well formed and fit together; they need not be available. */
int plan_check_events(const struct collect_config *config, event_set *events, struct err *err);

#endif
