// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/trace/critical_path.h"

#include "base/must.h"

/* Only a damaged trace has tasks that wake each other in a circle at one instant. */
#define MAX_IDLE_JUMPS 1024

/* When the task last ran, or 0. */
static u64 last_run(const struct trace_history *history, const struct trace_task *task)
{
	struct history_walk walk = { history, task, trace_history_cursor(history, task),
				     task->start, task->end };
	struct history_piece piece;

	while (history_next(&walk, &piece))
		if (piece.state == TRACE_RUN)
			return piece.end;
	return 0;
}

/* The recorded command if it has ended; else the task that lasts longest, and of those ran last. */
static const struct trace_task *last_task(const struct trace_history *history,
					  const struct trace_result *result)
{
	const struct trace_task *last = NULL;
	u64 ran = 0;

	for (size_t i = 0; i < result->tasks.count; i++) {
		const struct trace_task *task = result->tasks.items[i];
		u64 time = task->is_kernel_thread ? 0 : last_run(history, task);

		if (task->is_command && task->is_exiting)
			return task;
		if (!last || (compare(task->end, last->end) ?: compare(time, ran)) > 0) {
			last = task;
			ran = time;
		}
	}
	return last;
}

/* firsts gets, for each task id, the earliest time at which the path is in that task. */
static void walk_back(struct blame *blame, struct map *firsts, struct history_walk walk)
{
	struct history_piece piece;
	unsigned int idle_jumps = 0;

	while (history_next(&walk, &piece)) {
		const struct trace_task *waker = piece.waker;

		/* A kernel thread only passes events on, so its past is not the sleeper's. */
		if (waker && waker->followed && !waker->is_kernel_thread &&
		    idle_jumps++ < MAX_IDLE_JUMPS) {
			walk = (struct history_walk){ walk.history, waker, piece.cursor, walk.from,
						      piece.end };
			continue;
		}
		idle_jumps = 0;
		must(map_set(firsts, piece.task->id, piece.start));
		blame_add_piece(blame, walk.history, &piece, BLAME_WAKER, 1);
	}
}

static int longest_first(const void *left, const void *right)
{
	const struct path_step *a = left, *b = right;

	return compare(b->total_ns, a->total_ns) ?: compare(a->mostly.task->id, b->mostly.task->id);
}

/* The causes give each task's main activity. The times come from the parts, which are exact. */
static void make_steps(struct critical_path *path, const struct blame *blame,
		       const blamed_array *causes, const struct map *firsts)
{
	struct map places = { 0 };

	for (size_t i = 0; i < causes->count; i++) {
		const struct blamed *cause = &causes->items[i];

		if (map_get(&places, cause->task->id))
			continue;
		*array_push(&path->steps) =
			(struct path_step){ *cause, map_get(firsts, cause->task->id) };
		must(map_set(&places, cause->task->id, path->steps.count));
	}
	for (size_t i = 0; i < blame->parts.count; i++) {
		const struct blame_part *part = &blame->parts.items[i];
		size_t place = map_get(&places, part->task->id);

		if (part->is_sample || !place)
			continue;
		path->steps.items[place - 1].total_ns += (u64)part->amount;
		path->steps.items[place - 1].state_ns[part->state] += (u64)part->amount;
	}
	array_sort(&path->steps, longest_first);
	map_free(&places);
}

void critical_path_find(struct critical_path *path, const struct trace_history *history,
			const struct trace_report *report)
{
	const struct trace_task *last = last_task(history, report->result);
	struct blame blame = { 0 };
	struct map firsts = { 0 };
	blamed_array causes;

	*path = (struct critical_path){ last };
	if (!last)
		return;
	path->start = last->is_command ? last->start : report->result->start;
	path->end = last->end;
	walk_back(&blame, &firsts,
		  (struct history_walk){ history, last, trace_history_cursor(history, last),
					 path->start, path->end });
	causes = blame_rank(&blame, NULL, true, report);
	make_steps(path, &blame, &causes, &firsts);
	path->forgot = blame.forgot;
	array_free(&causes);
	map_free(&firsts);
	blame_free(&blame);
}
