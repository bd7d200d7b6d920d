// SPDX-License-Identifier: GPL-2.0-or-later
/* Task events have rings of their own, so that a flood of samples cannot cost us a mapping. */
#include <signal.h>

#include "collect/perf/access.h"
#include "collect/perf/set.h"
#include "collect/perf/sources.h"
#include "collect/procfs.h"
#include "collect/snapshot.h"

/* Beside the default sample ring, this fits what any user may lock. */
#define RING_SIZE (128 << 10)
#define PRIVILEGED_RING_SIZE (512 << 10)

enum presence {
	PRESENT = 1,
	MISSED_ONCE
};

struct perf_mmap2 {
	struct perf_event_header header;
	s32 pid, tid;
	u64 start, length, offset;
	union {
		struct {
			u32 major, minor;
			u64 inode, generation;
		};
		struct {
			u8 build_id_size, reserved[3];
			u8 build_id[20];
		};
	};
	u32 prot, flags;
	char path[];
};

struct perf_comm {
	struct perf_event_header header;
	s32 pid, tid;
	char comm[];
};

struct perf_fork {
	struct perf_event_header header;
	s32 pid, parent_pid, tid, parent_tid;
};

/* A process that has called exec, and has yet to map its program. */
struct pending_exec {
	char comm[KI_COMM_LEN];
	u32 pid;
	u64 detached_at; /* when the kernel took its events away, or 0 */
};

struct task_source {
	struct source source;
	const struct collect_filter *filter;
	id_list roots; /* a thread's mappings may be made by any other of its process */
	struct map processes; /* of enum presence; unused when every task is followed */
	ARRAY(struct pending_exec) execs;
	id_list reattached;
	bool filters_itself; /* the events watch whole CPUs, though only some tasks are chosen */
	bool has_proc;
	bool snapshot_due;
	struct perf_set set;
};

static struct task_source *task_source(const struct source *source)
{
	return container_of(source, struct task_source, source);
}

static struct pending_exec *find_exec(const struct task_source *tasks, u32 pid)
{
	for (size_t i = 0; i < tasks->execs.count; i++)
		if (tasks->execs.items[i].pid == pid && !tasks->execs.items[i].detached_at)
			return &tasks->execs.items[i];
	return NULL;
}

static void forget_exec(struct task_source *tasks, struct pending_exec *exec)
{
	if (exec)
		*exec = tasks->execs.items[--tasks->execs.count];
}

static int note_exec(struct task_source *tasks, const struct rec_comm *comm)
{
	struct pending_exec *exec = find_exec(tasks, comm->h.pid) ?: array_add(&tasks->execs);

	if (!exec)
		return -ENOMEM;
	exec->pid = comm->h.pid;
	memcpy(exec->comm, comm->comm, sizeof(exec->comm));
	return 0;
}

static int take_mmap(struct sink *sink, const struct perf_mmap2 *in, u64 time, struct err *err)
{
	union mmap_buffer buffer = { .room = { 0 } };
	struct rec_mmap *mmap = &buffer.mmap;

	mmap->h = (struct rec_header){ .time = time, .pid = in->pid, .tid = in->tid };
	mmap->start = in->start;
	mmap->length = in->length;
	mmap->offset = in->offset;
	if (in->header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		mmap->build_id_size = min((size_t)in->build_id_size, sizeof(mmap->build_id));
		memcpy(mmap->build_id, in->build_id, mmap->build_id_size);
	} else {
		mmap->dev = KI_DEV(in->major, in->minor);
		mmap->inode = in->inode;
	}
	mmap_set_path(&buffer, in->path);
	return sink->record(sink, &mmap->h, err);
}

static int take_comm(struct task_source *tasks, const struct perf_comm *in, u64 time,
		     struct err *err)
{
	struct rec_comm comm = { { REC_COMM, 0, sizeof(comm), time, in->pid, in->tid } };
	struct sink *sink = tasks->set.sink;
	int ret;

	if (in->header.misc & PERF_RECORD_MISC_COMM_EXEC)
		comm.h.flags = REC_COMM_EXEC;
	memcpy(comm.comm, in->comm, strnlen(in->comm, sizeof(comm.comm) - 1));
	if (comm.h.flags && note_exec(tasks, &comm))
		return fail_memory(err);
	ret = sink->record(sink, &comm.h, err);
	/* Launchers move a process to its cgroup between fork and exec. */
	if (!ret && comm.h.flags && tasks->has_proc)
		ret = snapshot_cgroup(sink, in->pid, time, err);
	return ret;
}

static int take_fork(struct task_source *tasks, const struct perf_fork *in, u64 time,
		     struct err *err)
{
	bool born = in->header.type == PERF_RECORD_FORK;
	struct rec_fork fork = {
		{ born ? REC_FORK : REC_EXIT, 0, sizeof(fork), time, in->pid, in->tid },
		in->parent_pid,
		in->parent_tid,
	};
	struct pending_exec *exec = born || in->pid != in->tid ? NULL : find_exec(tasks, in->pid);

	/*
	 * When an exec changes a task's privileges, as with a set-user-ID program, the kernel takes
	 * its events away and reports that as an exit, before the program is mapped.
	 */
	if (exec) {
		exec->detached_at = time;
		return 0;
	}
	if (born && tasks->roots.count && map_set(&tasks->processes, in->pid, PRESENT))
		return fail_memory(err);
	return tasks->set.sink->record(tasks->set.sink, &fork.h, err);
}

static bool is_followed(const struct task_source *tasks, u32 pid)
{
	return map_get(&tasks->processes, pid) || id_list_has(&tasks->roots, pid);
}

static bool concerns_us(struct task_source *tasks, const struct perf_event_header *record)
{
	const struct perf_fork *fork = (const void *)record;

	if (record->type != PERF_RECORD_FORK)
		return is_followed(tasks, ((const struct perf_comm *)record)->pid);
	if (is_followed(tasks, fork->parent_pid))
		return true;
	/* A stranger may have been given the id of a process that we followed. */
	map_remove(&tasks->processes, fork->pid);
	return false;
}

static int take(struct perf_set *set, struct perf_cpu *cpu, const struct perf_event_header *record,
		struct err *err)
{
	struct task_source *tasks = container_of(set, struct task_source, set);
	const struct perf_comm *about = (const void *)record;
	u64 time = perf_record_end(record)->time;

	/* Tasks outside our PID namespace all have the id 0. */
	if (about->pid <= 0 || (tasks->filters_itself && !concerns_us(tasks, record)))
		return 0;
	switch (record->type) {
	case PERF_RECORD_MMAP2:
		forget_exec(tasks, find_exec(tasks, about->pid));
		return take_mmap(set->sink, (const void *)record, time, err);
	case PERF_RECORD_COMM:
		return take_comm(tasks, about, time, err);
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		return take_fork(tasks, (const void *)record, time, err);
	default:
		return 0;
	}
}

/* Task events on a CPU that we were not watching are as good as lost. */
static int report(struct perf_set *set, const struct rec_header *record, struct err *err)
{
	struct task_source *tasks = container_of(set, struct task_source, set);
	struct rec_lost lost;

	tasks->snapshot_due = true;
	/* With its mappings missing, an ordinary exit would pass for the loss of its events. */
	for (size_t i = tasks->execs.count; i--;)
		if (!tasks->execs.items[i].detached_at)
			forget_exec(tasks, &tasks->execs.items[i]);
	if (record->type != REC_LOST)
		return 0;
	lost = *(const struct rec_lost *)record;
	lost.h.flags = LOST_TASK_EVENTS;
	return set->sink->record(set->sink, &lost.h, err);
}

static int list_followed(struct task_source *tasks, id_list *pids)
{
	int ret;

	if (!tasks->roots.count)
		return proc_processes(pids);
	ret = proc_family(&tasks->roots, pids);
	for (size_t i = 0; !ret && i < pids->count; i++)
		ret = map_set(&tasks->processes, pids->items[i], PRESENT);
	map_for_each(&tasks->processes, slot)
		ret = ret ?: id_list_add(pids, slot->key);
	return ret;
}

int perf_tasks_snapshot(struct source *source, u64 time, struct err *err)
{
	struct task_source *tasks = task_source(source);
	__auto_ids id_list pids = { 0 };
	int ret = tasks->has_proc && list_followed(tasks, &pids) ? fail_memory(err) : 0;

	for (size_t i = 0; !ret && i < pids.count; i++)
		ret = snapshot_process(tasks->set.sink, pids.items[i], time ?: now_ns(), err);
	return ret;
}

const id_list *perf_tasks_reattached(const struct source *source)
{
	return &task_source(source)->reattached;
}

bool perf_tasks_follow(const struct source *source, u32 pid)
{
	return map_get(&task_source(source)->processes, pid);
}

u64 perf_tasks_watched_ns(const struct source *source)
{
	const struct task_source *tasks = task_source(source);

	/* The events of a chosen thread follow its whole process. */
	return tasks->filter->tids.count ? 0 : perf_set_watched_ns(&tasks->set);
}

static bool processes_have_ended(const struct task_source *tasks)
{
	map_for_each(&tasks->processes, slot) {
		u32 pid = slot->key;

		if (!proc_tasks_ended(&(id_list){ &pid, 1 }, &(id_list){ 0 }))
			return false;
	}
	return true;
}

bool perf_tasks_ended(const struct source *source)
{
	const struct task_source *tasks = task_source(source);
	const id_list *tids = &tasks->filter->tids;

	if ((tasks->filters_itself || perf_set_tasks_ended(&tasks->set)) &&
	    processes_have_ended(tasks))
		return true;
	for (size_t i = 0; i < tids->count; i++)
		if (!kill(tids->items[i], 0) || errno != ESRCH)
			return false;
	return tids->count && !tasks->filter->pids.count;
}

static int start(struct source *source, struct err *err)
{
	struct task_source *tasks = task_source(source);
	u64 before = now_ns();
	int ret = perf_set_start(&tasks->set, err);

	return ret || tasks->filter->on_exec ? ret : perf_tasks_snapshot(source, before, err);
}

static void stop(struct source *source)
{
	perf_set_stop(&task_source(source)->set);
}

/* What the process mapped before it had events again is in the snapshot. */
static int reattach(struct task_source *tasks, const struct pending_exec *exec, struct err *err)
{
	struct sink *sink = tasks->set.sink;
	__auto_ids id_list family = { 0 };
	u32 pid = exec->pid;
	struct err why;
	int ret = perf_set_attach(&tasks->set, pid, true, &why);

	if (ret == -EACCES || ret == -EPERM || (!ret && perf_check_right(PERF_ALL_TASKS, &why))) {
		sink_warn(
			sink,
			"%s is set-user-ID or otherwise privileged, so it and its children are not sampled; run as root",
			exec->comm);
		return 0;
	}
	if (ret) {
		sink_warn(sink, "%s and its children are not sampled: %s", exec->comm, why.message);
		return 0;
	}
	if (id_list_add(&tasks->reattached, pid) ||
	    (tasks->has_proc && proc_family(&(id_list){ &pid, 1 }, &family)))
		return fail_memory(err);
	for (size_t i = 0; !ret && i < family.count; i++)
		ret = map_set(&tasks->processes, family.items[i], PRESENT) ?
			      fail_memory(err) :
			      snapshot_process(sink, family.items[i], exec->detached_at, err);
	return ret;
}

static int drain(struct source *source, u64 until, struct err *err)
{
	struct task_source *tasks = task_source(source);
	int ret = perf_set_drain(&tasks->set, until, err);

	tasks->reattached.count = 0;
	for (size_t i = tasks->execs.count; !ret && i--;) {
		struct pending_exec *exec = &tasks->execs.items[i];

		if (!exec->detached_at)
			continue;
		/* The events of whole CPUs are not taken away. */
		if (perf_set_has_tasks(&tasks->set))
			ret = reattach(tasks, exec, err);
		forget_exec(tasks, exec);
	}
	return ret;
}

static int flush(struct source *source, struct err *err)
{
	struct task_source *tasks = task_source(source);
	int ret = perf_set_settle(&tasks->set, err);

	if (ret || !tasks->snapshot_due)
		return ret;
	tasks->snapshot_due = false;
	return perf_tasks_snapshot(source, 0, err);
}

/* A process is forgotten at the second look, when its last samples have been drained. */
static void tick(struct source *source)
{
	struct task_source *tasks = task_source(source);
	__auto_ids id_list gone = { 0 };

	perf_set_follow_cpus(&tasks->set);
	map_for_each(&tasks->processes, slot) {
		u32 *pid;

		if (!kill(slot->key, 0) || errno != ESRCH)
			continue;
		pid = slot->value == MISSED_ONCE ? array_add(&gone) : NULL;
		if (pid)
			*pid = slot->key;
		slot->value = MISSED_ONCE;
	}
	for (size_t i = 0; i < gone.count; i++)
		map_remove(&tasks->processes, gone.items[i]);
}

static void totals(struct source *source, struct source_totals *sum)
{
	sum->lost_task_events += task_source(source)->set.lost;
}

static void close_tasks(struct source *source)
{
	struct task_source *tasks = task_source(source);

	perf_set_close(&tasks->set);
	map_free(&tasks->processes);
	array_free(&tasks->roots);
	array_free(&tasks->execs);
	array_free(&tasks->reattached);
	free(tasks);
}

static const struct source_ops task_ops = {
	.start = start,
	.stop = stop,
	.drain = drain,
	.flush = flush,
	.tick = tick,
	.finish = flush,
	.totals = totals,
	.close = close_tasks,
};

static int choose_roots(struct task_source *tasks)
{
	const struct collect_filter *filter = tasks->filter;
	int ret = 0;

	for (size_t i = 0; !ret && i < filter->pids.count; i++)
		ret = id_list_add(&tasks->roots, filter->pids.items[i]) ?:
			      map_set(&tasks->processes, filter->pids.items[i], PRESENT);
	for (size_t i = 0; !ret && i < filter->tids.count; i++)
		ret = id_list_add(&tasks->roots, proc_process_of(filter->tids.items[i]));
	return ret;
}

static int add_dummy(struct perf_set *set)
{
	struct perf_group *group = array_add(&set->groups);
	struct perf_event_attr attr = perf_dummy();

	if (!group)
		return -ENOMEM;
	attr.inherit = attr.task = 1;
	attr.comm = attr.comm_exec = 1;
	attr.mmap = attr.mmap2 = attr.build_id = 1;
	attr.build_id = perf_accepts(&attr);
	*group = (struct perf_group){ "task events", { attr }, 1 };
	return 0;
}

int perf_tasks_open(const struct source_setup *setup, struct source **source, struct err *err)
{
	static const id_list none;
	const struct collect_config *config = setup->config;
	struct task_source *tasks = calloc(1, sizeof(*tasks));
	struct perf_set *set;
	int ret;

	if (!tasks)
		return fail_memory(err);
	tasks->filter = &config->filter;
	tasks->has_proc = proc_is_ours();
	set = &tasks->set;
	set->sink = setup->sink;
	tasks->filters_itself = setup->whole_cpus;
	set->pids = setup->whole_cpus ? &none : &tasks->roots;
	/* A process may map its files before it comes to the chosen CPUs or cgroup. */
	set->tids = set->only_cpus = &none;
	set->cgroup_fd = set->epoll_fd = -1;
	set->on_exec = config->filter.on_exec;
	set->ring_size = geteuid() ? RING_SIZE : PRIVILEGED_RING_SIZE;
	set->ring_size = min(set->ring_size, config->buffer_size ?: set->ring_size);
	set->largest_record = sizeof(struct perf_mmap2) + PATH_MAX + sizeof(struct perf_record_end);
	set->wake_at_once = true; /* to find a file before its process has gone */
	set->in_order = true;
	set->take = take;
	set->report = report;
	ret = choose_roots(tasks) || add_dummy(set) ? fail_memory(err) : perf_set_open(set, err);
	if (ret) {
		close_tasks(&tasks->source);
		return ret;
	}
	tasks->source = (struct source){ &task_ops, set->epoll_fd };
	*source = &tasks->source;
	return 0;
}
