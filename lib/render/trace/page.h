/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_RENDER_TRACE_PAGE_H
#define OPKI_RENDER_TRACE_PAGE_H

/* Inside the trace reports: what every section can see, and the cells that several share. */
#include "analysis/trace/blame.h"
#include "analysis/trace/stacks.h"
#include "base/must.h"
#include "render/trace/section.h"

/* In text: the rows of a section, of a list of stacks, and of a list inside a row. */
#define SECTION_ROWS 15
#define STACK_ROWS 8
#define NESTED_ROWS 8
/* The overview has no more of any list. */
#define OVERVIEW_ROWS 4

struct trace_page {
	const struct trace_view *view;
	const struct trace_report *report;
	const struct trace_result *result;
	const void *analysis; /* the state of the present section's own */
	bool brief; /* the text overview: no details, and no empty sections */
};

static inline struct trace_page *page_of(const struct row *row)
{
	return row_context(row);
}

static inline u64 page_span(const struct row *row)
{
	return trace_span(page_of(row)->result);
}

static inline bool page_traced(const struct row *row, enum ki_type type)
{
	return page_of(row)->result->types & KI_BIT(type);
}

int page_render(FILE *out, const struct trace_view *view, const struct trace_report *report,
		row_fill *fill, const void *item, struct err *err);
/* The trust, and what stretch of which host's time this is. */
void page_open(struct row *row);

/* A list that the overview leaves out when it is empty. */
void page_list(struct row *row, const struct table *table, const void *items, size_t count);
/* For tables of pointers to tallies. */
void page_tallies(struct row *row, const struct table *table, const struct trace_tally *list);
/* For tables of tallies of stacks, summed by the names of their innermost `depth` frames. */
void page_stacks(struct row *row, const struct table *table, const struct trace_tally *list,
		 size_t depth);

void cell_ns_if(struct row *row, const char *key, const char *title, bool known, u64 ns);
void cell_count_if(struct row *row, const char *key, const char *title, bool known, u64 count);
/* A column that text leaves out if it is all zeros. */
void cell_rare_ns(struct row *row, const char *key, const char *title, u64 ns);
void cell_rare_count(struct row *row, const char *key, const char *title, u64 count);
void cell_mean(struct row *row, const char *key, const char *title, u64 total_ns, u64 count);
void cells_task(struct row *row, const struct trace_task *task);
void cell_arguments(struct row *row, const struct trace_task *task);
void cells_top_task(struct row *row, const struct trace_tally *tally);
void cells_io(struct row *row, const struct trace_io_totals *io);
void cells_file_name(struct row *row, const struct trace_file *file);
void cells_requests(struct row *row, const struct trace_tally *requests);
void cell_stack(struct row *row, const struct trace_stack *stack);
void cell_stack_at(struct row *row, const struct trace_stack *stack, unsigned int indent);
void cell_function(struct row *row, const char *title, const struct trace_stack *stack,
		   bool asleep);
void row_latency(struct row *row, const char *key, const char *title,
		 const struct histogram *histogram);
void row_sizes(struct row *row, const char *key, const char *title,
	       const struct histogram *histogram);

/* Rows that appear both in a section of their own and under a task. */
row_fill fill_syscall, fill_wait, fill_file, fill_socket, fill_futex;

/* Where one task was busy. */
void row_task_functions(struct row *row, const struct trace_task *task);

/* All that is known of one task, under its name. */
row_fill fill_task_details;

/* blame.c. The causes of a class of requests are averages, and those of one stall are not. */
void row_causes(struct row *row, const blamed_array *causes, bool are_averages);
void cells_blamed(struct row *row, const struct blamed *cause);
/* A command that digs deeper, given likireport's arguments: under a row's line, or in its details.
 */
void cell_command(struct row *row, const char *arguments, unsigned int indent);
void row_command(struct row *row, const char *arguments);

#endif
