/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_RECORDING_INCIDENT_H
#define OPKI_RECORDING_INCIDENT_H

/* An incident is a recording that a trigger saved. Its manifest has the event that fired it. */
#include <opki/ki.h>

#include "base/units.h"
#include "recording/manifest.h"

#define INCIDENT_PREFIX "incident."

enum trigger_kind {
	TRIGGER_REQUEST,
	TRIGGER_STALL,
	TRIGGER_KINDS
};

extern const char *const trigger_kind_names[TRIGGER_KINDS + 1]; /* ends with NULL */

/* A request or a stall that lasted longer than its trigger allows. */
struct trigger_event {
	u64 start, ns;
	u64 limit_ns;
	u64 count; /* of the events that it stands for as their longest; 0 means no event */
	u32 kind;
	s32 pid, tid; /* of a request, the task that answered */
	char comm[KI_COMM_LEN + 1];
	char endpoint[128]; /* of a request */
};

/* Adds up the counts, and keeps the longer of the two events. */
void trigger_event_merge(struct trigger_event *into, const struct trigger_event *event);

void incident_store(struct manifest *manifest, const struct trigger_event *event);
/* False unless the recording is an incident. */
bool incident_load(const struct manifest *manifest, struct trigger_event *event);

struct incident {
	u32 number;
	u64 wall_ns; /* CLOCK_REALTIME at the start of the event */
	struct trigger_event event;
};

struct incident_list {
	ARRAY(struct incident) all; /* the oldest first */
	u32 last_number; /* the highest in use, even by a session that no trigger saved */
};

/* The N of "incident.N", or 0 for any other name. */
u32 incident_number(const char *name);
struct figure incident_name(u32 number);

/* Lists those in a session directory's "samples". Free the list even after a failure. */
int incident_list_read(struct incident_list *list, const struct dir *samples, struct err *err);
void incident_list_free(struct incident_list *list);

#endif
