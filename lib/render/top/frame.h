/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_RENDER_TOP_FRAME_H
#define OPKI_RENDER_TOP_FRAME_H

/* One interval's figures as lines of text, which outlast the analysis's result. */
#include <glib.h>

#include "analysis/trace/load.h"

enum top_order {
	TOP_BY_RUN,
	TOP_BY_RUNQ,
	TOP_BY_CALLS,
	TOP_BY_DISK,
	TOP_ORDERS
};

enum top_style {
	TOP_PLAIN,
	TOP_HEADING,
	TOP_ALERT
};

/* Its text is safe for a terminal. */
struct top_line {
	enum top_style style;
	char text[];
};

struct top_task {
	s32 tid;
	u64 weights[TOP_ORDERS];
	struct top_line *line;
	GPtrArray *details; /* of lines */
};

/* Each list of lines but the summary starts with its heading. */
struct top_frame {
	GPtrArray *summary;
	GPtrArray *cpus; /* the busiest first */
	GPtrArray *disks; /* likewise */
	const char *task_heading;
	GPtrArray *tasks; /* of struct top_task */
};

struct top_frame *top_frame_new(const struct trace_report *report);
void top_frame_free(struct top_frame *frame);
void top_frame_sort(struct top_frame *frame, enum top_order order);
/* With at most `rows` of each table, or all for 0. */
void top_frame_print(FILE *out, const struct top_frame *frame, size_t rows);

/* For the files of this folder. */
struct top_line *top_line_new(enum top_style style, const char *format, ...) __printf(2, 3);
#define top_add(lines, ...) g_ptr_array_add(lines, top_line_new(__VA_ARGS__))
GPtrArray *top_task_details(const struct trace_report *report, const struct trace_task *task);

static inline double top_percent(u64 part, u64 whole)
{
	return whole ? 100.0 * part / whole : 0;
}

static inline struct figure top_time_if(bool known, u64 ns)
{
	return known ? format_ns(ns) : (struct figure){ "-" };
}

static inline struct figure top_mean(u64 total_ns, u64 count)
{
	return top_time_if(count, count ? total_ns / count : 0);
}

#endif
