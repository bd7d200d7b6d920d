// SPDX-License-Identifier: GPL-2.0-or-later
/* The tasks and the code that set the wall time. */
#include "analysis/trace/critical_path.h"
#include "render/trace/page.h"

struct state {
	const struct trace_history *history;
	struct critical_path path;
};

static void fill_step(struct row *row, const void *item)
{
	const struct critical_path *path = &((const struct state *)page_of(row)->analysis)->path;
	const struct path_step *step = item;
	const struct trace_task *task = step->mostly.task;

	cell_id(row, "tid", NULL, task->tid);
	cell_id(row, "pid", NULL, task->pid);
	cell_name(row, "comm", NULL, task->comm);
	cell_ns(row, "total_ns", "TIME", step->total_ns);
	cell_percent(row, "percent", "SHARE", step->total_ns, path->end - path->start);
	cell_ns(row, "run_ns", "RUN", step->state_ns[TRACE_RUN]);
	cell_ns(row, "runq_ns", "QUEUE", step->state_ns[TRACE_RUNQ]);
	cell_ns(row, "sleep_ns", "SLEEP", step->state_ns[TRACE_SLEEP]);
	cell_rare_ns(row, "unknown_ns", "UNKNOWN", step->state_ns[TRACE_UNKNOWN]);
	cell_ns_if(row, "start_ns", NULL, step->first, step->first);
	cell_arguments(row, task);
	cells_blamed(row, &step->mostly);
}

static void fill_critical_path(struct row *row)
{
	static const struct table table = {
		.key = "critical_path",
		.title = "",
		.fill = fill_step,
		.item_size = sizeof(struct path_step),
		.sort = "total_ns",
		.text_rows = STACK_ROWS,
	};
	const struct critical_path *path = &((const struct state *)page_of(row)->analysis)->path;

	cell_ns(row, "wall_ns", NULL, path->end - path->start);
	if (path->last)
		row_heading(
			row,
			"Critical path: what %s waited for in its %s, and what each task mostly did",
			trace_task_label(path->last).text, format_ns(path->end - path->start).text);
	else
		row_heading(row, "Critical path: none, as the trace has no task");
	row_list(row, &table, path->steps.items, path->steps.count);
}

static void *start(const struct trace_history *history, struct trace_observer *observer)
{
	struct state *state = g_new0(struct state, 1);

	state->history = history;
	return state;
}

static void finish(void *context, struct input *input, struct trace_report *report, bool is_shown)
{
	struct state *state = context;

	critical_path_find(&state->path, state->history, report);
	if (state->path.forgot)
		warn_of_short_history(report);
}

static void release(void *context)
{
	struct state *state = context;

	array_free(&state->path.steps);
	g_free(state);
}

static const struct section_analysis analysis = { CRITICAL_PATH_HISTORY_SIZE, start, finish,
						  release };

const struct trace_section critical_path_section = { "critical-path", fill_critical_path,
						     .analysis = &analysis };
