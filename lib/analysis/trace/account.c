// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The books of each task. All of its time passes through post(), from `since` onwards, so they
 * balance whatever the records say. An interval gets a state only if the events at both its ends
 * agree on it and no gap can hide another event in between.
 */
#include "analysis/trace/state.h"
#include "analysis/trace/wait_stacks.h"

static void post_sleep(struct trace *trace, struct tracked_task *task, struct trace_interval *sleep)
{
	struct trace_tally *tally = tally_of(trace, task, TALLY_WAIT, sleep->stack);
	u64 ns = sleep->end - sleep->start;

	tally_time(tally, ns);
	tally->wait.open_ended += sleep->open_ended;
	tally->wait.open_ended_ns += sleep->open_ended ? ns : 0;
	tally->wait.uninterruptible_ns += task->blocked ? ns : 0;
	sleep->blocked = task->blocked;
	sleep->role = task->call.role;
	sleep->nr = task->call.nr;
	sleep->args = task->call.args;
	if (unlikely(task->is_vm_thread))
		jvm_note_sleep(task, sleep);
	task->pub.open_start |= task->open && sleep->start == task->pub.start;
}

/* Posts the time from task->since to the interval's end, and fills in the rest of the interval. */
static inline u64 post(struct trace *trace, struct tracked_task *task,
		       struct trace_interval *interval)
{
	u64 ns = interval->end - task->since;

	if (interval->end <= task->since)
		return 0;
	interval->start = task->since;
	interval->open_ended |= task->open;
	if (unlikely(trace->config.wait_stacks))
		wait_stacks_apply(trace, task, interval);
	interval->stack = interval->state == TRACE_RUN ? NULL : task->stack;
	task->since = task->pub.end = interval->end;
	task->pub.state_ns[interval->state] += ns;
	task->call.waited_ns[interval->state] += ns;
	if (interval->state == TRACE_SLEEP)
		post_sleep(trace, task, interval);
	if (trace->observes_intervals && task->pub.followed)
		trace_notify(trace, interval, interval);
	return ns;
}

/* Posts an interval that no event of the task's ended. */
static void post_cut(struct trace *trace, struct tracked_task *task, enum trace_state state,
		     u64 end)
{
	struct trace_interval interval = account_start(task, state, end);

	interval.open_ended = state != TRACE_UNKNOWN;
	post(trace, task, &interval);
}

/* Widens hull to take in the gaps, which are in order, that end after `since`. */
static void widen(struct trace_period *hull, const struct trace_period *gaps, size_t count,
		  u64 since)
{
	size_t low = 0, high = count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (gaps[middle].until > since)
			high = middle;
		else
			low = middle + 1;
	}
	if (low == count)
		return;
	hull->from = min(hull->from, gaps[low].from);
	hull->until = max(hull->until, gaps[count - 1].until);
}

/* From the first to the last gap in the present interval, on the CPUs that the task has used. */
static struct trace_period find_gaps(const struct trace *trace, const struct tracked_task *task)
{
	struct trace_period hull = { KI_FOREVER, 0 };

	widen(&hull, trace->pauses.items, trace->pauses.count, task->since);
	for (size_t i = 0; i < trace->lossy_cpus.count; i++) {
		const struct tracked_cpu *cpu = trace->lossy_cpus.items[i];

		if (!task->cpu_bits || task->cpu_bits >> cpu->pub.cpu % 64 & 1)
			widen(&hull, cpu->gaps.items, cpu->gaps.count, task->since);
	}
	return hull;
}

static inline struct trace_period blind_time(const struct trace *trace,
					     const struct tracked_task *task)
{
	if (likely(trace->blind_until <= task->since) || task->state == TRACE_RUN)
		return (struct trace_period){ KI_FOREVER, 0 };
	return find_gaps(trace, task);
}

/* The end of the last gap that may hide something of the present interval, or 0. */
u64 account_blind_until(const struct trace *trace, const struct tracked_task *task)
{
	return blind_time(trace, task).until;
}

static void cross_gap(struct trace *trace, struct tracked_task *task, struct trace_period hull,
		      u64 end)
{
	post_cut(trace, task, task->state, min(hull.from, end));
	task->open = true;
	task->blocked = false;
	task->stack = NULL;
	post_cut(trace, task, TRACE_UNKNOWN, min(hull.until, end));
	/* It may have left its call, and closed or opened anything. */
	task->call.active = false;
	task->mode = MODE_UNSURE;
	if (task->process)
		descriptors_forget(task->process, 0, ~0U);
}

/* Posts everything up to the end of `ending`. Returns how much of it was in the implied state. */
u64 account_close(struct trace *trace, struct tracked_task *task, struct trace_interval *ending)
{
	struct trace_period hull = blind_time(trace, task);
	bool agreed = task->state == ending->state || (!task->seen && ending->state == TRACE_SLEEP);

	if (unlikely(hull.until)) {
		cross_gap(trace, task, hull, ending->end);
		/* A wait for the CPU would have begun at a wakeup, which any CPU may have lost. */
		agreed = ending->state == TRACE_SLEEP ||
			 (task->seen && trace->blind_until <= task->since);
	}
	if (likely(agreed && trace_has(trace, KI_SCHED_SWITCH)))
		return post(trace, task, ending);
	post_cut(trace, task, TRACE_UNKNOWN, ending->end);
	return 0;
}

void account_enter(struct trace *trace, struct tracked_task *task, enum trace_state state)
{
	task->state = state;
	task->seen = true;
	task->open = false;
	task->left_idle = task->preempted = false;
	if (state == TRACE_RUNQ)
		task->any_idle_ns = cpus_any_idle_ns(trace);
	if (unlikely(!task->is_listed) && state <= TRACE_RUNQ) {
		task->is_listed = true;
		*array_push(&trace->maybe_runnable) = task;
	}
}

/* For a task whose death was not recorded. Its span ends where it was last known to exist. */
void account_end_life(struct trace *trace, struct tracked_task *task)
{
	if (task->state == TRACE_RUN) {
		struct tracked_cpu *cpu = trace->cpus[task->pub.cpu];

		cpu_lose_track(trace, cpu, cpu->confirmed);
	}
	post_cut(trace, task, TRACE_UNKNOWN, task->exited);
	task->pub.dead = true;
}
