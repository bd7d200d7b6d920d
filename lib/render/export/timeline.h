/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_RENDER_EXPORT_TIMELINE_H
#define OPKI_RENDER_EXPORT_TIMELINE_H

/* The page's task timeline and latency histograms: a trace summarised to a fixed size. */
#include <jansson.h>

#include "render/export/export.h"

/* Sets "timeline" and "histograms" in page. It reads the trace again, now that result is known. */
int timeline_describe(const struct export *export, const struct trace_result *result, json_t *page,
		      struct err *err);

#endif
