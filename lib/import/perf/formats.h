/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_IMPORT_PERF_FORMATS_H
#define OPKI_IMPORT_PERF_FORMATS_H

/*
 * The layouts of tracepoints, from the copies of tracefs's format files in a perf.data file. Only
 * names and offsets are needed, so the C expressions that libtraceevent would also parse are not.
 */
#include "import/perf/file.h"

struct tracepoint_format {
	char name[128]; /* as "sched:sched_switch" */
	struct cursor text;
};

struct tracepoint_field {
	u16 offset;
	u16 size; /* 0 if the tracepoint has no such field */
	bool is_indirect; /* the field holds the offset and the size of its value */
};

/* False if the event is no tracepoint, or the file lacks its format. */
bool tracepoint_format_find(const struct perf_file *file, const struct perf_file_event *event,
			    struct tracepoint_format *format);
struct tracepoint_field tracepoint_field_find(const struct tracepoint_format *format,
					      const char *name);
/* The bytes of a field in a sample's raw data; none if they lie outside it. */
struct cursor tracepoint_field_value(struct tracepoint_field field, struct cursor raw);

#endif
