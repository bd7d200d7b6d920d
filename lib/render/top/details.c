// SPDX-License-Identifier: GPL-2.0-or-later
/* The drill-down into one task. */
#include "analysis/trace/stacks.h"
#include "recording/ki/syscalls.h"
#include "render/top/frame.h"
#include "base/must.h"

#define MOST_ROWS 6
#define FRAMES_SHOWN 5

struct section {
	enum trace_tally_kind kind;
	const char *heading;
	struct top_line *(*row)(const struct trace_report *report, const struct trace_tally *tally);
};

#define TIMES_HEADING "    COUNT      TOTAL    AVERAGE    LONGEST  "
#define IO_HEADING "    READS      BYTES     WRITES      BYTES  "

static struct top_line *timed_row(const struct trace_tally *tally, const char *what)
{
	return top_line_new(TOP_PLAIN, "%9llu %10s %10s %10s  %s", tally->count,
			    format_ns(tally->total_ns).text,
			    top_mean(tally->total_ns, tally->count).text,
			    top_time_if(tally->max_ns, tally->max_ns).text, what);
}

static struct top_line *io_row(const struct trace_tally *tally, const char *what)
{
	return top_line_new(TOP_PLAIN, "%9llu %10s %10llu %10s  %s", tally->io.reads,
			    format_bytes(tally->io.read_bytes).text, tally->io.writes,
			    format_bytes(tally->io.write_bytes).text, what);
}

static struct top_line *call_row(const struct trace_report *report, const struct trace_tally *tally)
{
	char number[24], what[96];
	const char *name = ki_syscall_name(number, tally->of.is32bit, tally->of.nr);

	snprintf(what, sizeof(what), "%s, %llu failed (%s)", name, tally->errors,
		 ki_errno_name(tally->last_error) ?: "?");
	return timed_row(tally, tally->errors ? what : name);
}

static char *stack_text(const struct trace_report *report, const struct trace_stack *stack)
{
	GString *text = g_string_new(NULL);
	struct trace_frames frames;

	trace_frames_of(&frames, report->symbols, stack);
	for (size_t i = 0; i < frames.count && i < FRAMES_SHOWN; i++)
		g_string_append_printf(text, "%s%s", i ? " < " : "", frames.names[i]);
	if (!frames.count)
		g_string_append(text, "(no stack)");
	return g_string_free(text, false);
}

static struct top_line *wait_row(const struct trace_report *report, const struct trace_tally *tally)
{
	g_autofree char *stack = stack_text(report, tally->of.stack);

	return timed_row(tally, stack);
}

static struct top_line *task_row(const struct trace_report *report, const struct trace_tally *tally)
{
	return timed_row(tally,
			 tally->of.task ? trace_task_label(tally->of.task).text : "an interrupt");
}

static struct top_line *file_row(const struct trace_report *report, const struct trace_tally *tally)
{
	const struct trace_file *file = tally->of.file;
	char what[300];

	if (!file || file->path)
		return io_row(tally, file ? file->path : "others");
	if (file->local)
		snprintf(what, sizeof(what), "%s -> %s", file->local, file->remote ?: "?");
	else
		snprintf(what, sizeof(what), "descriptor %d", file->fd);
	return io_row(tally, what);
}

static struct top_line *disk_row(const struct trace_report *report, const struct trace_tally *tally)
{
	const struct trace_disk *disk = tally->of.disk;

	return io_row(tally, !disk ? "others" : disk->name ?: trace_dev_text(disk->dev).text);
}

static const struct section sections[] = {
	{ TALLY_SYSCALL, TIMES_HEADING "SYSTEM CALL", call_row },
	{ TALLY_WAIT, TIMES_HEADING "SLEEPS IN", wait_row },
	{ TALLY_WAKER, TIMES_HEADING "WOKEN BY", task_row },
	{ TALLY_WAKEE, TIMES_HEADING "WAKES", task_row },
	{ TALLY_RIVAL, TIMES_HEADING "PREEMPTED BY", task_row },
	{ TALLY_FILE, IO_HEADING "FILE", file_row },
	{ TALLY_SOCKET, IO_HEADING "SOCKET", file_row },
	{ TALLY_DISK, IO_HEADING "DISK", disk_row },
};

static int tally_order(const void *left, const void *right)
{
	const struct trace_tally *a = left, *b = right;

	return compare(b->total_ns, a->total_ns) ?: compare(b->count, a->count);
}

static void add_section(GPtrArray *lines, const struct trace_report *report,
			const struct section *section, const struct trace_tally *list)
{
	tally_array tallies = { 0 };

	if (section->kind == TALLY_WAIT)
		trace_tallies_by_name(&tallies, report->symbols, list, FRAMES_SHOWN);
	else
		tally_for_each(list, tally)
			*array_push(&tallies) = *tally;
	array_sort(&tallies, tally_order);
	top_add(lines, TOP_HEADING, "%s", section->heading);
	for (size_t i = 0; i < tallies.count && i < MOST_ROWS; i++)
		g_ptr_array_add(lines, section->row(report, &tallies.items[i]));
	if (tallies.count > MOST_ROWS)
		top_add(lines, TOP_PLAIN, "%*sand %zu more", (int)strlen(IO_HEADING), "",
			tallies.count - MOST_ROWS);
	array_free(&tallies);
}

GPtrArray *top_task_details(const struct trace_report *report, const struct trace_task *task)
{
	GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
	const u64 *ns = task->state_ns;
	bool split = trace_tells_modes(report->result);

	top_add(lines, TOP_HEADING, "Task %d (%s) of process %d%s%s", task->tid, task->comm,
		task->pid, task->cgroup ? " in " : "", task->cgroup ?: "");
	top_add(lines, TOP_PLAIN, "ran %s (user %s, system %s), delayed %s, slept %s, unknown %s",
		format_ns(ns[TRACE_RUN]).text, top_time_if(split, task->mode_ns[TRACE_USER]).text,
		top_time_if(split, task->mode_ns[TRACE_SYSTEM]).text,
		format_ns(ns[TRACE_RUNQ]).text, format_ns(ns[TRACE_SLEEP]).text,
		format_ns(ns[TRACE_UNKNOWN]).text);
	top_add(lines, TOP_PLAIN, "%llu sleeps, %llu preemptions, %llu migrations", task->sleeps,
		task->preemptions, task->migrations);
	for (size_t i = 0; i < ARRAY_SIZE(sections); i++)
		if (task->tallies[sections[i].kind])
			add_section(lines, report, &sections[i], task->tallies[sections[i].kind]);
	return lines;
}
