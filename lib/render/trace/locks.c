// SPDX-License-Identifier: GPL-2.0-or-later
/* The locks that tasks waited for, by name, with what their holders did meanwhile. */
#include "analysis/trace/locks.h"
#include "analysis/trace/requests.h"
#include "render/trace/page.h"

#define LOCKS_DETAILED 4

struct state {
	struct holders *holders;
	lock_array locks;
};

static void fill_lock(struct row *row, const void *item)
{
	const struct lock *lock = item;
	const struct trace_task *holder = lock->holder;

	cell_text(row, "kind", NULL, lock->kind);
	cell_count(row, "waits", "WAITS", lock->waits.count);
	cell_ns(row, "total_ns", "TOTAL", lock->waits.total_ns);
	cell_mean(row, "mean_ns", "AVERAGE", lock->waits.total_ns, lock->waits.count);
	cell_ns(row, "max_ns", "LONGEST", lock->waits.max_ns);
	cell_count_if(row, "holder_tid", NULL, holder, holder ? holder->tid : 0);
	cell_text(row, "holder_comm", NULL, holder ? holder->comm : NULL);
	cell_text(row, NULL, "HOLDER", holder ? trace_task_label(holder).text : NULL);
	cell_name(row, "name", "LOCK", lock->name);
	cell_text(row, "symbol", NULL, lock->symbol);
	cell_stack(row, lock->futex->stack);
	row_heading(row, "While tasks waited for %s", lock->name);
	row_causes(row, &lock->causes, false);
}

static void fill_locks(struct row *row)
{
	const struct state *state = page_of(row)->analysis;
	struct table table = {
		.key = "locks",
		.title = "Locks",
		.fill = fill_lock,
		.item_size = sizeof(struct lock),
		.sort = "total_ns",
		.text_rows = STACK_ROWS,
		.text_details = page_of(row)->view->table.top ?: LOCKS_DETAILED,
	};

	row_list(row, &table, state->locks.items, state->locks.count);
}

static void *start(const struct trace_history *history, struct trace_observer *observer)
{
	struct state *state = g_new0(struct state, 1);

	state->holders = holders_new(history);
	*observer = holders_observer(state->holders);
	return state;
}

static void finish(void *context, struct input *input, struct trace_report *report, bool is_shown)
{
	struct state *state = context;

	state->locks = locks_gather(report, state->holders);
	locks_make_findings(&state->locks, report);
}

static void release(void *context)
{
	struct state *state = context;

	locks_free(&state->locks);
	holders_free(state->holders);
	g_free(state);
}

/* For the findings it runs only where the requests have the history kept anyway. */
static const struct section_analysis analysis = { HISTORY_SIZE, start, finish, release,
						  input_has_requests };

const struct trace_section locks_section = { "locks", fill_locks, .analysis = &analysis };
