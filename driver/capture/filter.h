/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_CAPTURE_FILTER_H
#define OPKI_CAPTURE_FILTER_H

/* Who a task is, in the collector's PID namespace, and whether the trace follows it. */
#include "record.h"

#define CAPTURE_NAMESPACE_DEPTH 8
#define CAPTURE_CGROUP_DEPTH 16

#define TASK_FILTERS (TRACE_BY_TASK | TRACE_BY_CGROUP)

/* 0 if the namespace cannot see the task. */
capture_outline s32 id_in_namespace(struct pid *pid, u32 namespace)
{
	u32 deepest = pid ? peek(pid->level) : 0;
	u32 level;

	for (level = 1; level <= CAPTURE_NAMESPACE_DEPTH && level <= deepest; level++) {
		struct upid upid;

		capture_read(&upid, sizeof(upid), (struct upid *)pid->numbers + level);
		if (peek(upid.ns->ns.inum) == namespace)
			return upid.nr;
	}
	return 0;
}

capture_outline void translate_ids(const struct capture *c, struct task_struct *task,
				   struct task_ids *ids)
{
	struct capture_state *state = capture_state(c);
	u32 namespace = capture_pid_namespace(c);
	u32 slot = (u32)ids->tid % CAPTURE_EXITING_TASKS;
	struct pid *pid = task->thread_pid;
	s32 tid = id_in_namespace(pid, namespace);

	if (tid && ids->tid == ids->pid)
		*ids = (struct task_ids){ tid, tid };
	else if (tid)
		*ids = (struct task_ids){ tid, id_in_namespace(task->group_leader->thread_pid,
							       namespace) };
	else if (!pid && state->exiting[slot].global_tid == ids->tid)
		*ids = state->exiting[slot].ids;
	else
		*ids = (struct task_ids){ ids->tid + TRACE_ID_LIMIT, ids->pid + TRACE_ID_LIMIT };
}

capture_inline struct task_ids task_ids(const struct capture *c, struct task_struct *task)
{
	struct task_ids ids = { task->pid, task->tgid };

	if (capture_pid_namespace(c) && ids.tid) {
		struct task_ids translated = ids;

		translate_ids(c, task, &translated);
		return translated;
	}
	return ids;
}

/* The task that is running, unless this is an interrupt. */
capture_inline struct task_ids actor_ids(const struct capture *c)
{
	if (capture_in_interrupt())
		return (struct task_ids){ KI_INTERRUPT, KI_INTERRUPT };
	return task_ids(c, capture_current());
}

capture_inline u8 marks_of(const struct capture *c, s32 id)
{
	unsigned long index = at_most((u32)id, TRACE_ID_LIMIT);

	return index < TRACE_ID_LIMIT ? capture_marks(c)[index] : 0;
}

capture_inline void set_marks(const struct capture *c, s32 id, u8 marks)
{
	unsigned long index = at_most((u32)id, TRACE_ID_LIMIT);

	if (index < TRACE_ID_LIMIT)
		capture_marks(c)[index] = marks;
}

capture_outline bool in_cgroup(struct task_struct *task, u64 id)
{
	struct cgroup *cgroup = ((__force struct css_set *)task->cgroups)->dfl_cgrp;
	int depth;

	for (depth = 0; depth < CAPTURE_CGROUP_DEPTH && cgroup; depth++) {
		if (peek(peek(cgroup->kn)->id) == id)
			return true;
		/* A cgroup starts with its own state. */
		cgroup = (struct cgroup *)peek(cgroup->self.parent);
	}
	return false;
}

capture_inline bool has_bit(const u8 *bits, u32 bit)
{
	return bits[bit / 8] >> bit % 8 & 1;
}

/* Those of TASK_FILTERS that the task passes. */
capture_inline u32 task_matches(const struct capture *c, struct task_struct *task,
				struct task_ids ids)
{
	u64 cgroup = capture_cgroup(c);
	u32 matches = 0;

	if ((marks_of(c, ids.pid) & (TRACE_MARK_PROCESS | TRACE_MARK_FAMILY)) |
	    (marks_of(c, ids.tid) & TRACE_MARK_THREAD))
		matches = TRACE_BY_TASK;
	if (cgroup && ids.tid && in_cgroup(task, cgroup))
		matches |= TRACE_BY_CGROUP;
	return matches;
}

/* Whether the running task passes the filters by task and by cgroup, whatever its CPU. */
capture_inline bool current_is_chosen(const struct capture *c)
{
	u32 filters = ring_once(capture_state(c)->config.flags) & TASK_FILTERS;
	struct task_struct *task = capture_current();

	return !filters || !(filters & ~task_matches(c, task, task_ids(c, task)));
}

/* Judges a record on this CPU. Of the filters that apply to it, it matches those in matches. */
capture_inline bool filters_pass(const struct capture *c, u32 apply, u32 matches)
{
	const struct trace_config *config = &capture_state(c)->config;
	u32 flags = config->flags;

	if ((flags & TRACE_BY_CPU) && has_bit(config->cpus, capture_cpu() % KI_MAX_CPUS))
		matches |= TRACE_BY_CPU;
	if (flags & TRACE_MATCH_ANY)
		return flags & matches;
	return !(flags & apply & ~matches);
}

capture_inline bool follows(const struct capture *c, struct task_struct *task, struct task_ids ids)
{
	return !(capture_state(c)->config.flags & TRACE_FILTERS) ||
	       filters_pass(c, TASK_FILTERS | TRACE_BY_CPU, task_matches(c, task, ids));
}

/* Begins a record of the running task, if that type and that task are wanted. */
capture_inline void *record_begin_current(const struct capture *c, struct ring_slot *slot, u32 type,
					  u32 span)
{
	struct task_struct *task = capture_current();
	struct task_ids ids;

	if (!capture_enabled(c, type))
		return NULL;
	ids = task_ids(c, task);
	if (!follows(c, task, ids))
		return NULL;
	if (type == KI_CALL_FUNCTION_SINGLE_ENTRY)
		type = KI_CALL_FUNCTION_ENTRY;
	else if (type == KI_CALL_FUNCTION_SINGLE_EXIT)
		type = KI_CALL_FUNCTION_EXIT;
	return record_begin(c, slot, type, ids, span);
}

/* Marking every new task is also what clears the marks of an id that is used again. */
capture_inline void capture_fork(const struct capture *c, struct task_struct *parent,
				 struct task_struct *child)
{
	struct task_ids ids = task_ids(c, child);
	u8 inherited = marks_of(c, task_ids(c, parent).pid) & TRACE_MARK_FAMILY;

	set_marks(c, ids.tid, ids.tid == ids.pid ? inherited : 0);
}

/* old_tid is global. If the thread had an id of its own in a PID namespace, that is gone by now. */
capture_inline void capture_exec(const struct capture *c, struct task_struct *task, s32 old_tid)
{
	s32 pid = task_ids(c, task).pid;
	u8 marks = marks_of(c, pid);
	struct ki_task_exec *r;
	struct ring_slot slot;

	if (old_tid == task->pid)
		old_tid = pid;
	else if (capture_pid_namespace(c))
		old_tid = 0;
	if (marks & TRACE_MARK_ON_EXEC)
		marks = (marks & ~TRACE_MARK_ON_EXEC) | TRACE_MARK_FAMILY;
	marks |= marks_of(c, old_tid) & TRACE_MARK_THREAD;
	if (marks != marks_of(c, pid))
		set_marks(c, pid, marks);

	r = record_begin_current(c, &slot, KI_TASK_EXEC, sizeof(*r));
	if (!r)
		return;
	r->old_tid = old_tid;
	r->pad = 0;
	record_end(c, &slot, sizeof(*r));
}

capture_inline void capture_exit(const struct capture *c, struct task_struct *task)
{
	struct capture_state *state = capture_state(c);
	struct task_ids ids = task_ids(c, task);
	u32 slot = (u32)task->pid % CAPTURE_EXITING_TASKS;

	state->exiting[slot].ids = ids;
	state->exiting[slot].global_tid = task->pid;
}

#endif
