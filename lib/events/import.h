/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_EVENTS_IMPORT_H
#define OPKI_EVENTS_IMPORT_H

/* Reading Intel's perfmon JSON and Linux's pmu-events JSON into a list. */
#include <jansson.h>

#include "events/list.h"

struct import_totals {
	enum core_kind core; /* in: the kind to take from files that mix them */
	size_t events, metrics, skipped;
	bool intel; /* the files have keys that only Intel uses */
	u16 counters, fixed; /* all that the events name */
};

/* Adds the core events and the metrics of a file. */
int list_import(struct list *list, const char *path, struct import_totals *totals, struct err *err);

/* For one entry of such a file. */
bool import_is_metric(const json_t *object);
int import_metric(struct list *list, const json_t *object, struct err *err);

#endif
