// SPDX-License-Identifier: GPL-2.0-or-later
#include "render/trace/page.h"

/* Text shows so many of a stack's innermost frames in the kernel, and outside it. */
#define KERNEL_FRAMES_SHOWN 6
#define USER_FRAMES_SHOWN 8
#define ARGUMENTS_WIDTH 90

int page_render(FILE *out, const struct trace_view *view, const struct trace_report *report,
		row_fill *fill, const void *item, struct err *err)
{
	struct table_options options = view->table;
	struct trace_page page = {
		.view = view,
		.report = report,
		.result = report->result,
		.brief = !view->sections && options.format == TABLE_TEXT,
	};

	options.context = &page;
	return table_render(out, &options, fill, item, err);
}

static void fill_trace(struct row *row, const void *item)
{
	const struct trace_report *report = item;
	const struct trace_result *result = report->result;

	cell_text(row, "host", "host", *report->host ? report->host : NULL);
	cell_ns(row, "span_ns", "length", trace_span(result));
	cell_rare_ns(row, "from_ns", "from", result->window_ns);
	cell_ns(row, "start_ns", NULL, result->start);
	cell_ns(row, "end_ns", NULL, result->end);
	cell_count(row, "cpus", "CPUs", result->cpus.count);
	cell_count(row, "tasks", "tasks", result->tasks.count);
	cell_bool(row, "filtered", NULL, result->features & TRACE_TASK_FILTERS);
	cell_text(row, "sampled_event", NULL, report->sampled_event);
	cell_bool(row, "user_includes_faults", NULL, !result->tells_faults);
	cell_text(row, NULL, "",
		  result->features & TRACE_TASK_FILTERS ? "other tasks not traced" : NULL);
}

void page_open(struct row *row)
{
	row_trust(row, page_of(row)->report->trust, TRUST_RECORDS);
	row_object(row, "trace", "Trace", fill_trace, page_of(row)->report);
}

void page_list(struct row *row, const struct table *table, const void *items, size_t count)
{
	struct table shown = *table;

	if (page_of(row)->brief)
		shown.text_rows = OVERVIEW_ROWS;
	if (count || !page_of(row)->brief)
		row_list(row, &shown, items, count);
}

static bool is_wanted(struct row *row, const struct table *table)
{
	return row_wants(row, table->key) && (table->title || row_format(row) != TABLE_TEXT);
}

void page_tallies(struct row *row, const struct table *table, const struct trace_tally *list)
{
	ARRAY(const struct trace_tally *) tallies = { 0 };

	if (!is_wanted(row, table))
		return;
	tally_for_each(list, tally)
		*array_push(&tallies) = tally;
	page_list(row, table, tallies.items, tallies.count);
	array_free(&tallies);
}

void page_stacks(struct row *row, const struct table *table, const struct trace_tally *list,
		 size_t depth)
{
	tally_array merged = { 0 };

	if (!is_wanted(row, table))
		return;
	trace_tallies_by_name(&merged, page_of(row)->report->symbols, list, depth);
	page_list(row, table, merged.items, merged.count);
	array_free(&merged);
}

void cell_ns_if(struct row *row, const char *key, const char *title, bool known, u64 ns)
{
	if (known)
		cell_ns(row, key, title, ns);
	else
		cell_absent(row, key, title);
}

void cell_count_if(struct row *row, const char *key, const char *title, bool known, u64 count)
{
	if (known)
		cell_count(row, key, title, count);
	else
		cell_absent(row, key, title);
}

void cell_rare_ns(struct row *row, const char *key, const char *title, u64 ns)
{
	cell_ns_if(row, key, title, ns || row_format(row) != TABLE_TEXT, ns);
}

void cell_rare_count(struct row *row, const char *key, const char *title, u64 count)
{
	cell_count_if(row, key, title, count || row_format(row) != TABLE_TEXT, count);
}

void cell_mean(struct row *row, const char *key, const char *title, u64 total_ns, u64 count)
{
	cell_ns_if(row, key, title, count, count ? total_ns / count : 0);
}

/* No task is an interrupt, or something that the trace does not show. */
void cells_task(struct row *row, const struct trace_task *task)
{
	const char *name = "[interrupt]";

	if (task)
		name = task->followed || *task->comm ? task->comm : "[untraced]";
	cell_id(row, "tid", "TID", task ? task->tid : KI_INTERRUPT);
	cell_name(row, "comm", "NAME", name);
}

/* Of a long command line, text leaves out the options, so that the files can be seen. */
void cell_arguments(struct row *row, const struct trace_task *task)
{
	const struct rec_arguments *record =
		arguments_at(&page_of(row)->view->arguments, task->pid, task->end);
	bool shortens = row_format(row) == TABLE_TEXT && record && record->size > ARGUMENTS_WIDTH;
	ARRAY(const char *) words = { 0 };

	if (!row_wants(row, "arguments"))
		return;
	for (const char *word = NULL; record && (word = arguments_next(record, word));)
		if (!shortens || *word != '-')
			*array_push(&words) = word;
	cell_words(row, "arguments", " ", words.items, words.count);
	array_free(&words);
}

void cells_top_task(struct row *row, const struct trace_tally *tally)
{
	const struct trace_task *task = tally->top_task;

	if (task)
		cell_signed(row, "top_tid", NULL, task->tid);
	else
		cell_absent(row, "top_tid", NULL);
	cell_text(row, "top_comm", NULL, task ? task->comm : NULL);
	cell_text(row, NULL, "MOSTLY", task ? trace_task_label(task).text : NULL);
}

void cells_io(struct row *row, const struct trace_io_totals *io)
{
	cell_count(row, "reads", "READS", io->reads);
	cell_bytes(row, "read_bytes", "READ", io->read_bytes);
	cell_count(row, "writes", "WRITES", io->writes);
	cell_bytes(row, "write_bytes", "WRITTEN", io->write_bytes);
}

/* Appends the innermost frames of one part of a stack, less those that every stack has. */
static void keep_telling(struct trace_frames *kept, const char *const *names, size_t count,
			 size_t most)
{
	static const char *const routine[] = { "entry_SYSCALL", "do_syscall_",	"x64_sys_call",
					       "ret_from_fork", "__libc_start", NULL };
	size_t limit = kept->count + most;

	for (size_t i = 0; i < count && kept->count <= limit; i++) {
		if (i && starts_with_any(names[i], routine))
			continue;
		kept->names[kept->count] = kept->count < limit ? names[i] : "...";
		kept->count++;
	}
}

static void shorten(struct trace_frames *kept, const struct row *row,
		    const struct trace_stack *stack)
{
	struct trace_frames all;

	trace_frames_of(&all, page_of(row)->report->symbols, stack);
	kept->count = 0;
	keep_telling(kept, all.names, all.in_kernel, KERNEL_FRAMES_SHOWN);
	keep_telling(kept, all.names + all.in_kernel, all.count - all.in_kernel, USER_FRAMES_SHOWN);
}

void cell_stack_at(struct row *row, const struct trace_stack *stack, unsigned int indent)
{
	struct trace_frames frames;

	if (!row_wants(row, "stack"))
		return;
	if (row_format(row) == TABLE_TEXT)
		shorten(&frames, row, stack);
	else
		trace_frames_of(&frames, page_of(row)->report->symbols, stack);
	cell_words_at(row, "stack", " < ", frames.names, frames.count, indent);
}

void cell_stack(struct row *row, const struct trace_stack *stack)
{
	cell_stack_at(row, stack, 0);
}

/* For a sleep, the innermost function that says what it is for. */
void cell_function(struct row *row, const char *title, const struct trace_stack *stack, bool asleep)
{
	static const char *const plumbing[] = { "schedule",    "io_schedule", "__wait_for_common",
						"wait_for_co", "wait_woken",  NULL };
	const char *name = row_format(row) == TABLE_TEXT ? "(no stack)" : NULL;
	struct trace_frames frames;

	if (!row_wants(row, "function"))
		return;
	trace_frames_of(&frames, page_of(row)->report->symbols, stack);
	for (size_t i = 0; i < frames.count; i++) {
		name = frames.names[i];
		if (!asleep || !starts_with_any(name, plumbing))
			break;
	}
	cell_name(row, "function", title, name);
}

static void cells_bar(struct row *row, const struct histogram_bar *bar)
{
	cell_count(row, "count", "COUNT", bar->count);
	cell_bar(row, "", bar->of_tallest);
}

static void fill_time_bar(struct row *row, const void *item)
{
	const struct histogram_bar *bar = item;

	cell_ns(row, "low_ns", "FROM", bar->low);
	cell_ns(row, "high_ns", "BELOW", bar->high);
	cells_bar(row, bar);
}

static void fill_size_bar(struct row *row, const void *item)
{
	const struct histogram_bar *bar = item;

	cell_bytes(row, "low_bytes", "FROM", bar->low);
	cell_bytes(row, "high_bytes", "BELOW", bar->high);
	cells_bar(row, bar);
}

static void row_bars(struct row *row, const char *key, const char *title, row_fill *fill,
		     const struct histogram *histogram)
{
	struct histogram_bar bars[HISTOGRAM_OCTAVES];
	struct table table = {
		.key = key,
		.title = title,
		.fill = fill,
		.item_size = sizeof(*bars),
		.whole = true,
	};

	if (is_wanted(row, &table))
		row_list(row, &table, bars, histogram_bars(histogram, bars));
}

void row_latency(struct row *row, const char *key, const char *title,
		 const struct histogram *histogram)
{
	row_bars(row, key, title, fill_time_bar, histogram);
}

void row_sizes(struct row *row, const char *key, const char *title,
	       const struct histogram *histogram)
{
	row_bars(row, key, title, fill_size_bar, histogram);
}
