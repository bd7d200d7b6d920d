// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/trace/history.h"

#include <stdint.h>

#include "base/must.h"
#include "recording/ki/syscalls.h"

/* A condition variable sleeps on either of two words, which lie within this many bytes. */
#define FUTEX_SPREAD 16
/* A task that runs for longer between two waits has done more than try again. */
#define MAX_RETRY_NS (200 * NS_PER_US)

/* Entries are numbered from 1, and a cursor is such a number. Links count back from their entry. */
struct entry {
	/* A sample is at `end`, and its `start` is where the task's previous interval ended. */
	u64 start, end;
	const struct trace_stack *stack, *waker_stack;
	const struct trace_task *other; /* the waker or the rival */
	u32 previous; /* the same task's entry; 0 if there is none */
	union {
		u32 wakers_latest;
		u32 dev;
	};
	u8 state, cause, role;
	bool held, is_sample;
	bool is_retry; /* of the task's previous sleep, which timed out */
};

struct task_past {
	u64 latest;
	u64 posted_until;
	u64 timed_out_on; /* the futex of its latest sleep, while it may yet try that again; or 0 */
	u64 parents_latest; /* when this task got its first entry */
};

struct trace_history {
	ARRAY(struct entry) ring; /* its count is not used */
	size_t size;
	u64 entries;
	ARRAY(struct task_past) tasks; /* by id */
};

struct trace_history *trace_history_new(size_t size)
{
	struct trace_history *history = g_new0(struct trace_history, 1);

	history->size = size;
	return history;
}

void trace_history_free(struct trace_history *history)
{
	if (!history)
		return;
	array_free(&history->ring);
	array_free(&history->tasks);
	g_free(history);
}

u64 trace_history_cursor(const struct trace_history *history, const struct trace_task *task)
{
	return task->id < history->tasks.count ? history->tasks.items[task->id].latest : 0;
}

u64 trace_history_age(const struct trace_history *history)
{
	return history->entries;
}

static const struct entry *entry_at(const struct trace_history *history, u64 number)
{
	if (!number || number + history->size <= history->entries)
		return NULL;
	return &history->ring.items[(number - 1) & (history->size - 1)];
}

static u32 link_to(const struct trace_history *history, u64 number)
{
	return number ? min(history->entries - number, (u64)UINT32_MAX) : 0;
}

static u64 follow(u64 number, u32 link)
{
	return link ? number - link : 0;
}

/* The caller sets every field but `previous`. */
static struct entry *add_entry(struct trace_history *history, const struct trace_task *task)
{
	size_t place = history->entries++ & (history->size - 1);
	struct task_past *past;

	must(!array_reserve(&history->ring, place + 1));
	while (history->tasks.count <= task->id)
		array_push(&history->tasks);
	past = &history->tasks.items[task->id];
	if (!past->latest) {
		past->posted_until = task->start;
		past->parents_latest =
			task->parent ? trace_history_cursor(history, task->parent) : 0;
	}
	history->ring.items[place].previous = link_to(history, past->latest);
	past->latest = history->entries;
	return &history->ring.items[place];
}

static bool is_retry(struct task_past *past, const struct trace_interval *interval)
{
	u64 before = past->timed_out_on, futex;

	if (interval->state != TRACE_SLEEP) {
		if (interval->state != TRACE_RUNQ && interval->end - interval->start > MAX_RETRY_NS)
			past->timed_out_on = 0;
		return false;
	}
	futex = ki_role_is_futex(interval->role) ? interval->args[0] : 0;
	past->timed_out_on = interval->cause == CAUSE_TIMER ? futex : 0;
	return before && futex - before + FUTEX_SPREAD < 2 * (u64)FUTEX_SPREAD;
}

static void take_interval(void *context, const struct trace_interval *interval)
{
	struct trace_history *history = context;
	struct entry *entry = add_entry(history, interval->task);

	entry->start = interval->start;
	entry->end = history->tasks.items[interval->task->id].posted_until = interval->end;
	entry->stack = interval->state == TRACE_SLEEP ? interval->stack : NULL;
	entry->waker_stack = interval->waker_stack;
	entry->other = interval->waker ?: interval->rival;
	entry->state = interval->state;
	entry->cause = interval->cause;
	entry->role = interval->role;
	entry->held = interval->held;
	entry->is_sample = false;
	entry->is_retry = is_retry(&history->tasks.items[interval->task->id], interval);
	if (interval->waker)
		entry->wakers_latest =
			link_to(history, trace_history_cursor(history, interval->waker));
	else
		entry->dev = interval->dev;
}

static void take_sample(void *context, const struct trace_sample *sample)
{
	struct trace_history *history = context;
	struct entry *entry = add_entry(history, sample->task);

	*entry = (struct entry){
		.start = history->tasks.items[sample->task->id].posted_until,
		.end = sample->time,
		.stack = sample->stack,
		.previous = entry->previous,
		.is_sample = true,
	};
}

struct trace_observer trace_history_observer(struct trace_history *history)
{
	return (struct trace_observer){
		.interval = take_interval,
		.sample = take_sample,
		.context = history,
	};
}

static void describe(struct history_piece *piece, const struct entry *entry, u64 number)
{
	piece->state = entry->state;
	piece->cause = entry->cause;
	piece->role = entry->role;
	piece->held = entry->held;
	piece->stack = entry->stack;
	piece->waker_stack = entry->waker_stack;
	if (entry->cause == CAUSE_TASK) {
		piece->waker = entry->other;
		piece->cursor = follow(number, entry->wakers_latest);
	} else {
		piece->rival = entry->other;
		piece->dev = entry->cause == CAUSE_DISK ? entry->dev : 0;
		piece->cursor = follow(number, entry->previous);
	}
}

/* The time before a task's first entry. Returns when the piece starts. */
static u64 describe_beginning(struct history_piece *piece, const struct history_walk *walk)
{
	const struct trace_history *history = walk->history;
	const struct trace_task *task = walk->task;

	piece->forgotten = walk->cursor;
	if (piece->forgotten || !task->followed)
		return 0;
	if (walk->to > task->start) {
		piece->state = TRACE_RUN;
		return task->start;
	}
	if (task->parent && task->parent->start < task->start) {
		piece->unborn = true;
		piece->waker = task->parent;
		piece->cursor = trace_history_cursor(history, task) ?
					history->tasks.items[task->id].parents_latest :
					trace_history_cursor(history, task->parent);
	}
	return 0;
}

/* Moves the walk on from an entry that it has finished with. */
static void pass(struct history_walk *walk, const struct entry *entry)
{
	if (entry->state == TRACE_SLEEP && !entry->is_retry) {
		walk->retry_waker = NULL;
	} else if (entry->cause == CAUSE_TASK) {
		walk->retry_waker = entry->other;
		walk->retry_cursor = follow(walk->cursor, entry->wakers_latest);
	}
	walk->cursor = follow(walk->cursor, entry->previous);
}

bool history_next(struct history_walk *walk, struct history_piece *piece)
{
	const struct entry *entry;
	u64 start;

	if (walk->to <= walk->from)
		return false;
	while ((entry = entry_at(walk->history, walk->cursor)) &&
	       (entry->start >= walk->to || (entry->is_sample && entry->end >= walk->to)))
		pass(walk, entry);
	memset(piece, 0, offsetof(struct history_piece, stack));
	piece->stack = piece->waker_stack = NULL;
	piece->waker = piece->rival = NULL;
	piece->task = walk->task;
	piece->state = TRACE_UNKNOWN;
	piece->cursor = walk->cursor;
	if (!entry) {
		start = describe_beginning(piece, walk);
	} else if (entry->is_sample || entry->end < walk->to) {
		/* The task's stay on the CPU was not over, so it had no entry yet. */
		piece->state = TRACE_RUN;
		start = entry->is_sample ? entry->start : entry->end;
	} else {
		describe(piece, entry, walk->cursor);
		start = entry->start;
	}
	if (piece->cause == CAUSE_TIMER && walk->retry_waker) {
		piece->cause = CAUSE_TASK;
		piece->waker = walk->retry_waker;
		piece->cursor = walk->retry_cursor;
	}
	piece->end = walk->to;
	piece->start = walk->to = max(start, walk->from);
	return true;
}

bool history_next_sample(const struct trace_history *history, struct history_piece *run,
			 const struct trace_stack **stack)
{
	const struct entry *entry;

	while ((entry = entry_at(history, run->cursor)) && entry->is_sample &&
	       entry->end >= run->start) {
		run->cursor = follow(run->cursor, entry->previous);
		*stack = entry->stack;
		if (entry->end < run->end)
			return true;
	}
	return false;
}
