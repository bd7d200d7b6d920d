/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_EVENTS_LISTING_H
#define OPKI_EVENTS_LISTING_H

/* Every event of a catalog, for ophelp and ocount --all-events. */
#include <jansson.h>

#include "events/catalog.h"

/* An event as it is shown. */
struct listed_event {
	const struct list_event *event; /* with only the masks that a search found */
	const struct list *list; /* NULL for what the kernel publishes */
	const struct catalog_core *core; /* the first that counts it */
	const char *only_pmu; /* on a hybrid CPU, if one kind of core has it; else NULL */
};

/* Visits each event that has word (or NULL) in a name or description. 0 or -ENOMEM from each. */
typedef int listed_visitor(void *context, const struct listed_event *listed);
int catalog_for_each(struct catalog *catalog, const char *word, listed_visitor *visit,
		     void *context, struct err *err);

/* As catalog_print(): in the shape of OProfile's `ophelp --xml`, and as an array of objects. */
int catalog_print_xml(struct catalog *catalog, const char *word, FILE *out, struct err *err);
int catalog_json(struct catalog *catalog, const char *word, json_t *events, struct err *err);

/* The same two for the metrics. */
int catalog_print_metrics(struct catalog *catalog, const char *word, FILE *out, struct err *err);
int catalog_metrics_json(struct catalog *catalog, const char *word, json_t *metrics,
			 struct err *err);

/* Ends a line that is at `column` with text, and indents any further lines that it needs. */
void print_wrapped(FILE *out, int column, int indent, const char *text);
/* Adds "event", "umask", "cmask", "invert", "edge", "any_thread" and "extra" to an object. */
void fields_to_json(json_t *object, u32 code, const struct pmu_event *fields);

#endif
