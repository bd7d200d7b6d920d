// SPDX-License-Identifier: GPL-2.0-or-later
/* Tasks and processes: their lifetimes, names and cgroups, and which of them are reported. */
#include "analysis/trace/state.h"

static void process_put(struct trace *trace, struct tracked_process *process)
{
	if (!process || --process->references)
		return;
	if (map_get_pointer(&trace->pids, process->pid) == process)
		map_remove(&trace->pids, process->pid);
	map_free(&process->descriptors);
	free(process);
}

static void join_process(struct trace *trace, struct tracked_task *task, s32 pid)
{
	struct tracked_process *process = map_get_pointer(&trace->pids, pid);

	if (!process) {
		process = g_new0(struct tracked_process, 1);
		must(map_set_pointer(&trace->pids, pid, process));
		process->pid = pid;
		process->image = ++trace->last_image;
	}
	process->references++;
	task->process = process;
	task->pub.pid = pid;
	if (!task->pub.cgroup)
		task->pub.cgroup = ki_names_cgroup(trace->config.names, pid);
	task_select(trace, task);
}

void task_select(struct trace *trace, struct tracked_task *task)
{
	const struct filter *filter = &trace->config.filter;
	struct trace_task *pub = &task->pub;

	pub->selected = pub->followed && filter_task(filter, pub->pid, pub->tid, pub->comm);
	trace->result.matched_task |= pub->selected;
}

void task_follow(struct trace *trace, struct tracked_task *task)
{
	task->pub.followed = !task->is_remnant;
	task_select(trace, task);
}

void task_rename(struct trace *trace, struct tracked_task *task, const char *comm)
{
	if (!*comm || !strncmp(task->pub.comm, comm, KI_COMM_LEN))
		return;
	snprintf(task->pub.comm, sizeof(task->pub.comm), "%.*s", KI_COMM_LEN, comm);
	task->is_vm_thread = !strcmp(task->pub.comm, "VM Thread");
	task_select(trace, task);
}

void task_begin_span(struct tracked_task *task, u64 time)
{
	task->pub.start = task->pub.end = task->since = time;
	task->open = true;
}

/* For a task that has not been seen yet: it did not exist before then. */
void task_born(struct tracked_task *task, u64 time)
{
	task_begin_span(task, time);
	task->open = false;
}

static struct tracked_task *task_create(struct trace *trace, s32 tid)
{
	const struct ki_task_name *name = ki_names_task(trace->config.names, tid);
	struct tracked_task *task = g_new0(struct tracked_task, 1);

	*array_push(&trace->tasks) = task;
	task->pub.tid = tid;
	task->pub.id = ++trace->last_task_id;
	task->pub.cpu = task->pub.prio = task->pub.policy = task->queue_cpu = task->call.nr = -1;
	task->pub.followed = !trace_is_filtered(trace);
	task_begin_span(task, trace->epoch);
	task->state = TRACE_UNKNOWN;
	task->mode = MODE_UNSURE;
	if (name && name->name)
		task_rename(trace, task, name->name);
	task_select(trace, task);
	must(map_set_pointer(&trace->tids, tid, task));
	return task;
}

/* The thread id now belongs to a new task, whether or not the old one was seen to die. */
static struct tracked_task *task_replace(struct trace *trace, struct tracked_task *old, s32 tid)
{
	struct tracked_task *task;

	if (old && !old->pub.dead)
		account_end_life(trace, old);
	if (old && old->pub.pid == tid)
		map_remove(&trace->pids, tid);
	task = task_create(trace, tid);
	task_born(task, trace->now);
	return task;
}

struct tracked_task *task_find(struct trace *trace, s32 tid, s32 pid)
{
	struct tracked_task *task = map_get_pointer(&trace->tids, tid);

	if (!task)
		task = task_create(trace, tid);
	else if (task->pub.dead || (pid > 0 && task->pub.pid && task->pub.pid != pid))
		task = task_replace(trace, task, tid);
	if (!task->process && pid > 0)
		join_process(trace, task, pid);
	return task;
}

void task_exec(struct trace *trace, struct tracked_task *task)
{
	if (!task->process)
		return;
	task->process->image = ++trace->last_image;
	task->process->next_change = 0;
	/* Which of the others had close-on-exec set is not known. */
	descriptors_forget(task->process, STDERR_FILENO + 1, ~0U);
}

void task_free(struct trace *trace, struct tracked_task *task)
{
	if (map_get_pointer(&trace->tids, task->pub.tid) == task)
		map_remove(&trace->tids, task->pub.tid);
	process_put(trace, task->process);
	free(task->entered);
	free(task);
}

static void take_fork(struct trace *trace, const struct rec_fork *event)
{
	struct tracked_task *parent = map_get_pointer(&trace->tids, event->parent_tid);
	struct tracked_task *old = map_get_pointer(&trace->tids, event->h.tid);
	struct tracked_task *task = task_replace(trace, old, event->h.tid);

	/* A flight recorder keeps forks from before its first record. */
	if (event->h.time < trace->epoch)
		task->open = true;
	if (!parent)
		return;
	task->pub.parent = &parent->pub;
	task->pub.cgroup = parent->pub.cgroup;
	task_rename(trace, task, parent->pub.comm);
}

static const char *intern_cgroup(struct trace *trace, const char *path)
{
	u64 key = hash_bytes(0, path, strlen(path));
	char *copy = map_get_pointer(&trace->cgroups, key);

	if (!copy) {
		copy = pool_text(trace, path, strlen(path));
		must(map_set_pointer(&trace->cgroups, key, copy));
	}
	return copy;
}

void trace_task_event(struct trace *trace, const struct rec_header *event)
{
	bool execs = event->type == REC_COMM && event->flags & REC_COMM_EXEC;
	struct tracked_task *task;

	/* Events from before the first record only say what was already there. */
	if (trace->edge)
		trace_advance(trace, event->time);
	if (event->tid <= 0 || trace->past_window)
		return;
	if (event->type == REC_EXIT) {
		task = map_get_pointer(&trace->tids, event->tid);
		if (task) {
			task->exited = trace->now;
			task->pub.is_exiting = true;
		}
		return;
	}
	if (event->type == REC_FORK)
		take_fork(trace, (const void *)event);
	if (execs)
		exec_note_event(trace, event->pid);
	task = task_find(trace, event->tid, event->pid);
	if (!trace->config.events_of_bystanders ||
	    id_list_has(&trace->config.traced_tids, event->tid))
		task_follow(trace, task);
	if (event->type == REC_COMM)
		task_rename(trace, task, ((const struct rec_comm *)event)->comm);
	if (execs) {
		task_exec(trace, task);
		task->pub.is_command |= !task->seen && task->open && trace_is_filtered(trace);
	}
	if (event->type == REC_CGROUP)
		task->pub.cgroup = intern_cgroup(trace, ((const struct rec_cgroup *)event)->path);
}
