/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_RENDER_TOP_FRAME_H
#define OPKI_RENDER_TOP_FRAME_H

/* One interval's figures as lines of text, which outlast the analysis's result. */
#include <glib.h>

#include "analysis/trace/load.h"
#include "render/table.h"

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
	GPtrArray *details; /* of lines, or NULL */
};

/* Each list of lines but the summary starts with its heading. */
struct top_frame {
	GPtrArray *summary;
	GPtrArray *cpus; /* the busiest first */
	GPtrArray *disks; /* likewise */
	struct top_line *task_heading;
	GPtrArray *tasks; /* of struct top_task */
};

struct top_frame *top_frame_new(const struct trace_report *report, bool with_details);
void top_frame_free(struct top_frame *frame);
void top_frame_sort(struct top_frame *frame, enum top_order order);
/* With at most `rows` of each table, or all for 0. */
void top_frame_print(FILE *out, const struct top_frame *frame, size_t rows);

/* For the files of this folder. Each table has a heading and a line for each item, or is empty. */
row_fill top_fill_cpus, top_fill_disks, top_fill_tasks;
u64 top_task_weight(const struct trace_task *task, enum top_order order);

#endif
