// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * An exec by a thread other than its process's first. The kernel ends the first thread and gives
 * its id to the caller. Here the caller's task ends, and the first thread's task goes on.
 */
#include "analysis/trace/state.h"

static bool is_leaving(const struct tracked_task *task)
{
	return task->pub.dead || task->pub.is_exiting;
}

static bool may_be_in_exec(const struct trace *trace, const struct tracked_task *task)
{
	if (!task || task->pub.tid == task->pub.pid || task->state != TRACE_RUN || is_leaving(task))
		return false;
	return !task->call.active || call_role(task) == KI_ROLE_EXEC;
}

/* The old first thread may yet pass through the scheduler, under the id that the caller gave up. */
static void leave_remnant(struct trace *trace, const struct tracked_task *caller)
{
	struct tracked_task *remnant = task_find(trace, caller->pub.tid, caller->pub.pid);

	remnant->is_remnant = true;
	remnant->pub.followed = remnant->pub.selected = false;
}

static void take_over(struct trace *trace, struct tracked_task *caller, struct tracked_task *first)
{
	struct tracked_cpu *cpu = trace->cpus[caller->pub.cpu];
	struct trace_interval ending;

	/* An exec that has come this far cannot return an error. */
	if (caller->call.active)
		call_end(trace, caller, 0);
	cpu_lose_track(trace, cpu, trace->now);
	caller->pub.dead = true;
	leave_remnant(trace, caller);

	if (first->state == TRACE_RUN)
		cpu_lose_track(trace, trace->cpus[first->pub.cpu], trace->now);
	ending = account_start(first, first->state, trace->now);
	account_close(trace, first, &ending);
	first->pub.dead = first->pub.is_exiting = first->call.active = false;
	first->exited = 0;
	first->mode = TRACE_SYSTEM;
	task_exec(trace, first);
	sched_start_running(trace, cpu, first);
}

void exec_note_event(struct trace *trace, s32 pid)
{
	struct tracked_task *first = map_get_pointer(&trace->tids, pid);

	for (u32 i = 0; first && is_leaving(first) && i < trace->cpu_limit; i++) {
		struct tracked_task *task = trace->cpus[i] ? trace->cpus[i]->task : NULL;

		if (may_be_in_exec(trace, task) && task->pub.pid == pid)
			take_over(trace, task, first);
	}
}

void exec_note_record(struct trace *trace, struct tracked_cpu *cpu, const struct ki_header *record)
{
	struct tracked_task *caller = cpu->task, *first;

	if (!caller || record->pid != caller->pub.pid)
		return;
	/* Either thread may be the first to leave a record under the other's id. */
	if (record->tid != record->pid && caller->pub.tid == record->pid)
		caller = map_get_pointer(&trace->tids, record->tid);
	else if (record->tid != record->pid)
		return;
	first = map_get_pointer(&trace->tids, record->pid);
	if (first && may_be_in_exec(trace, caller) && (first->pub.dead || caller->call.active))
		take_over(trace, caller, first);
}
