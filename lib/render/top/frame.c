// SPDX-License-Identifier: GPL-2.0-or-later
#include "render/top/frame.h"

#include <stdarg.h>

#include "base/text.h"
#include "render/trace/page.h"

#define MAX_FINDINGS 2
#define MAX_LINE 1024

#define top_add(lines, ...) g_ptr_array_add(lines, top_line_new(__VA_ARGS__))

__printf(2, 3) static struct top_line *top_line_new(enum top_style style, const char *format, ...)
{
	char raw[MAX_LINE], safe[MAX_LINE];
	va_list args;

	va_start(args, format);
	vsnprintf(raw, sizeof(raw), format, args);
	va_end(args);

	size_t size = strlen(text_safe(safe, sizeof(safe), raw)) + 1;
	struct top_line *line = g_malloc(sizeof(*line) + size);

	line->style = style;
	memcpy(line->text, safe, size);
	return line;
}

static void add_summary(GPtrArray *lines, const struct trace_report *report)
{
	const struct trace_result *result = report->result;

	top_add(lines, TOP_PLAIN, "likitop: %s%s%s, %zu tasks, %llu records, %llu lost%s%s",
		report->host, report->host[0] ? ", " : "", format_ns(trace_span(result)).text,
		result->tasks.count, result->records, result->lost,
		*report->trust->backend ? ", back end " : "", report->trust->backend);
	for (size_t i = 0; i < report->trust->warnings.count; i++)
		top_add(lines, TOP_ALERT, "warning: %s", report->trust->warnings.items[i]);
	for (size_t i = 0; i < result->findings.count && i < MAX_FINDINGS; i++)
		top_add(lines, TOP_ALERT, "%s", result->findings.items[i].text);
}

/* A table or a report as lines. The first, and each that follows an empty one, is a heading. */
static GPtrArray *lines_of(const struct trace_report *report, row_fill *fill, const void *item)
{
	static const struct trace_view view = { .sections = ~0U };
	GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
	enum top_style style = TOP_HEADING;
	__auto_free char *text = NULL;
	struct err err;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	/* With these options, only a lack of memory can make it fail. */
	must(!out || page_render(out, &view, report, fill, item, &err) || fclose(out));
	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		if (*line)
			top_add(lines, style, "%s", line);
		style = *line ? TOP_PLAIN : TOP_HEADING;
	}
	return lines;
}

static void add_tasks(struct top_frame *frame, const struct trace_report *report, bool with_details)
{
	g_autoptr(GPtrArray) lines = lines_of(report, top_fill_tasks, NULL);

	frame->task_heading =
		lines->len ? take_ptr(lines->pdata[0]) : top_line_new(TOP_HEADING, "No tasks");
	for (size_t i = 0; i < report->result->tasks.count; i++) {
		const struct trace_task *task = report->result->tasks.items[i];
		struct top_task *row = g_new0(struct top_task, 1);

		row->tid = task->tid;
		for (int order = 0; order < TOP_ORDERS; order++)
			row->weights[order] = top_task_weight(task, order);
		row->line = take_ptr(lines->pdata[i + 1]);
		if (with_details)
			row->details = lines_of(report, fill_task_details, task);
		g_ptr_array_add(frame->tasks, row);
	}
}

static void free_task(void *item)
{
	struct top_task *task = item;

	g_clear_pointer(&task->details, g_ptr_array_unref);
	g_free(task->line);
	g_free(task);
}

struct top_frame *top_frame_new(const struct trace_report *report, bool with_details)
{
	struct top_frame *frame = g_new(struct top_frame, 1);

	*frame = (struct top_frame){
		.summary = g_ptr_array_new_with_free_func(g_free),
		.cpus = lines_of(report, top_fill_cpus, NULL),
		.disks = lines_of(report, top_fill_disks, NULL),
		.tasks = g_ptr_array_new_with_free_func(free_task),
	};
	add_summary(frame->summary, report);
	add_tasks(frame, report, with_details);
	return frame;
}

void top_frame_free(struct top_frame *frame)
{
	if (!frame)
		return;
	g_ptr_array_unref(frame->summary);
	g_ptr_array_unref(frame->cpus);
	g_ptr_array_unref(frame->disks);
	g_ptr_array_unref(frame->tasks);
	g_free(frame->task_heading);
	g_free(frame);
}

static int task_order(const void *left, const void *right, void *context)
{
	const struct top_task *a = *(struct top_task *const *)left,
			      *b = *(struct top_task *const *)right;
	enum top_order order = *(enum top_order *)context;
	int ret = compare(b->weights[order], a->weights[order]);

	if (!ret)
		ret = compare(b->weights[TOP_BY_RUN], a->weights[TOP_BY_RUN]);
	return ret ?: compare(a->tid, b->tid);
}

void top_frame_sort(struct top_frame *frame, enum top_order order)
{
	g_ptr_array_sort_with_data(frame->tasks, task_order, &order);
}

static void print_lines(FILE *out, const GPtrArray *lines, size_t most)
{
	for (size_t i = 0; i < lines->len && i < most; i++)
		fprintf(out, "%s\n", ((const struct top_line *)lines->pdata[i])->text);
	fputc('\n', out);
}

void top_frame_print(FILE *out, const struct top_frame *frame, size_t rows)
{
	rows = rows ?: G_MAXINT;
	print_lines(out, frame->summary, frame->summary->len);
	print_lines(out, frame->cpus, rows + 1);
	if (frame->disks->len > 1)
		print_lines(out, frame->disks, rows + 1);
	fprintf(out, "%s\n", frame->task_heading->text);
	for (size_t i = 0; i < frame->tasks->len && i < rows; i++)
		fprintf(out, "%s\n", ((const struct top_task *)frame->tasks->pdata[i])->line->text);
	fputc('\n', out);
}
