/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_RENDER_EXPORT_TIMELINE_H
#define OPKI_RENDER_EXPORT_TIMELINE_H

/* The page's task timeline and latency histograms: a trace summarised to a fixed size. */
#include <jansson.h>

#include "analysis/trace/trace.h"

struct timeline;

struct timeline *timeline_new(void);
void timeline_free(struct timeline *timeline);
const struct trace_observer *timeline_observer(struct timeline *timeline);
/* Sets "timeline" and "histograms" in page, once the pass that it observed has given its result. */
void timeline_describe(const struct timeline *timeline, const struct trace_result *result,
		       json_t *page);

#endif
