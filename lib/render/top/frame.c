// SPDX-License-Identifier: GPL-2.0-or-later
#include "render/top/frame.h"

#include <stdarg.h>

#include "base/text.h"

#define MOST_FINDINGS 2
#define LONGEST_LINE 1024

struct top_line *top_line_new(enum top_style style, const char *format, ...)
{
	char raw[LONGEST_LINE], safe[LONGEST_LINE];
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

static u64 per_second(const struct trace_result *result, u64 count)
{
	u64 span = trace_span(result);

	return span ? (double)count * NS_PER_S / span + 0.5 : 0;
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
	for (size_t i = 0; i < result->findings.count && i < MOST_FINDINGS; i++)
		top_add(lines, TOP_ALERT, "%s", result->findings.items[i].text);
}

static int cpu_order(const void *left, const void *right)
{
	const struct trace_cpu *a = *(struct trace_cpu *const *)left,
			       *b = *(struct trace_cpu *const *)right;

	return compare(trace_cpu_busy_ns(b), trace_cpu_busy_ns(a)) ?: compare(a->cpu, b->cpu);
}

static struct figure mode_percent(const struct trace_result *result, u64 ns)
{
	struct figure figure = { "-" };

	if (trace_tells_modes(result))
		snprintf(figure.text, sizeof(figure.text), "%.1f",
			 top_percent(ns, trace_span(result)));
	return figure;
}

static void add_cpus(GPtrArray *lines, const struct trace_result *result)
{
	g_autofree const struct trace_cpu **cpus =
		g_memdup2(result->cpus.items, result->cpus.count * sizeof(*cpus));
	u64 span = trace_span(result);

	top_add(lines, TOP_HEADING,
		"  CPU  BUSY%%  USER%%   SYS%%   IRQ%%  IDLE%% UNSEEN%%  SWITCH/s  AVG DELAY  MAX DELAY");
	if (cpus)
		qsort(cpus, result->cpus.count, sizeof(*cpus), cpu_order);
	for (size_t i = 0; cpus && i < result->cpus.count; i++) {
		const struct trace_cpu *cpu = cpus[i];
		const u64 *ns = cpu->mode_ns;

		top_add(lines, TOP_PLAIN, "%5d %6.1f %6s %6s %6.1f %6.1f %7.1f %9llu %10s %10s",
			cpu->cpu, top_percent(trace_cpu_busy_ns(cpu), span),
			mode_percent(result, ns[TRACE_USER]).text,
			mode_percent(result, ns[TRACE_SYSTEM]).text,
			top_percent(ns[TRACE_HARDIRQ] + ns[TRACE_SOFTIRQ], span),
			top_percent(ns[TRACE_IDLE], span), top_percent(ns[TRACE_UNSEEN], span),
			per_second(result, cpu->switches),
			top_mean(cpu->runq.total, cpu->runq.count).text,
			top_time_if(cpu->runq.count, cpu->runq.max).text);
	}
}

static int disk_order(const void *left, const void *right)
{
	const struct trace_disk *a = *(struct trace_disk *const *)left,
				*b = *(struct trace_disk *const *)right;

	return compare(b->busy_ns, a->busy_ns) ?: compare(a->dev, b->dev);
}

static void add_disks(GPtrArray *lines, const struct trace_result *result)
{
	g_autofree const struct trace_disk **disks =
		g_memdup2(result->disks.items, result->disks.count * sizeof(*disks));

	top_add(lines, TOP_HEADING,
		"DISK            BUSY%%  READ/s WRITE/s     BYTES/s  AVG QUEUE   AVG SERV   MAX SERV");
	if (disks)
		qsort(disks, result->disks.count, sizeof(*disks), disk_order);
	for (size_t i = 0; disks && i < result->disks.count; i++) {
		const struct trace_disk *disk = disks[i];
		struct trace_disk_op all = trace_disk_total(disk);
		struct figure number = trace_dev_text(disk->dev);
		u64 bytes = disk->ops[TRACE_READ].bytes + disk->ops[TRACE_WRITE].bytes;

		top_add(lines, TOP_PLAIN, "%-14s %6.1f %7llu %7llu %11s %10s %10s %10s",
			disk->name ? basename(disk->name) : number.text,
			top_percent(disk->busy_ns, trace_span(result)),
			per_second(result, disk->ops[TRACE_READ].count),
			per_second(result, disk->ops[TRACE_WRITE].count),
			format_bytes(per_second(result, bytes)).text,
			top_mean(all.queue.total, all.queue.count).text,
			top_mean(all.service.total, all.service.count).text,
			top_time_if(all.service.count, all.service.max).text);
	}
}

#define TASK_HEADING "    TID     PID   RUN%  DELAY% SLEEP%  MAX DELAY  CALLS/s     DISK/s  NAME"

static struct figure call_rate(const struct trace_result *result, u64 calls)
{
	const u64 both = KI_BIT(KI_SYSCALL_ENTER) | KI_BIT(KI_SYSCALL_EXIT);
	struct figure rate = { "-" };

	if ((result->types & both) == both)
		snprintf(rate.text, sizeof(rate.text), "%llu", per_second(result, calls));
	return rate;
}

static struct top_task *new_task(const struct trace_report *report, const struct trace_task *task)
{
	const struct trace_result *result = report->result;
	struct top_task *row = g_new0(struct top_task, 1);
	u64 span = trace_span(result), *weights = row->weights;

	row->tid = task->tid;
	weights[TOP_BY_RUN] = task->state_ns[TRACE_RUN];
	weights[TOP_BY_RUNQ] = task->state_ns[TRACE_RUNQ];
	weights[TOP_BY_CALLS] = trace_tallies_count(task->tallies[TALLY_SYSCALL]);
	tally_for_each(task->tallies[TALLY_DISK], tally)
		weights[TOP_BY_DISK] += tally->io.read_bytes + tally->io.write_bytes;
	row->line = top_line_new(TOP_PLAIN, "%7d %7d %6.1f %7.1f %6.1f %10s %8s %10s  %s%s",
				 task->tid, task->pid, top_percent(weights[TOP_BY_RUN], span),
				 top_percent(weights[TOP_BY_RUNQ], span),
				 top_percent(task->state_ns[TRACE_SLEEP], span),
				 top_time_if(task->runq_waits, task->runq_max_ns).text,
				 call_rate(result, weights[TOP_BY_CALLS]).text,
				 format_bytes(per_second(result, weights[TOP_BY_DISK])).text,
				 task->comm, task->dead ? " (exited)" : "");
	row->details = top_task_details(report, task);
	return row;
}

static void free_task(void *item)
{
	struct top_task *task = item;

	g_ptr_array_unref(task->details);
	g_free(task->line);
	g_free(task);
}

struct top_frame *top_frame_new(const struct trace_report *report)
{
	struct top_frame *frame = g_new(struct top_frame, 1);
	const struct trace_result *result = report->result;

	*frame = (struct top_frame){
		.summary = g_ptr_array_new_with_free_func(g_free),
		.cpus = g_ptr_array_new_with_free_func(g_free),
		.disks = g_ptr_array_new_with_free_func(g_free),
		.task_heading = TASK_HEADING,
		.tasks = g_ptr_array_new_with_free_func(free_task),
	};
	add_summary(frame->summary, report);
	add_cpus(frame->cpus, result);
	add_disks(frame->disks, result);
	for (size_t i = 0; i < result->tasks.count; i++)
		g_ptr_array_add(frame->tasks, new_task(report, result->tasks.items[i]));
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
	fprintf(out, "%s\n", frame->task_heading);
	for (size_t i = 0; i < frame->tasks->len && i < rows; i++)
		fprintf(out, "%s\n", ((const struct top_task *)frame->tasks->pdata[i])->line->text);
	fputc('\n', out);
}
