// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A trace of all tasks has every switch, from sched_switch or else from the switch records. An
 * event that follows chosen tasks sees sched_switch only when they leave, so it needs the switch
 * records for their return. Whatever ran in between is unknown, and has the id NOBODY.
 */
#include "import/perf/trace.h"

#include "import/perf/events.h"
#include "import/perf/tracepoints.h"
#include "recording/foreign.h"
#include "recording/ki/check.h"
#include "recording/ki/kernel.h"
#include "recording/ki/store.h"

#define NOBODY (-1)
#define STATE_SLEEPING 1
/* ki.bin tells a kernel thread by its lack of memory, and perf does not record the amount. */
#define SOME_MEMORY 1

struct traced_task {
	s32 pid;
	s32 cpu; /* where it last ran, or -1 */
	bool has_memory;
	bool has_exited;
	char comm[KI_COMM_LEN];
};

struct traced_cpu {
	s32 tid; /* of the task that is on it */
	u64 time; /* of its latest record; 0 if it has none */
	u64 lost; /* records, since then */
};

struct perf_trace {
	struct perf_file *file;
	struct perf_kernel *kernel;
	struct ki_store *store;
	u32 version; /* of the kernel */
	struct tracepoint *tracepoints; /* one for each event that the file had at the start */
	size_t nr_tracepoints;
	u64 types;
	bool sees_all_tasks, sees_all_cpus;
	bool has_switch_tracepoint;
	bool made_up_cpus, in_namespace;
	struct map tasks; /* by tid */
	u64 records, invalid;
	struct traced_cpu cpus[KI_MAX_CPUS];
};

static struct traced_task *task_of(struct perf_trace *trace, s32 tid)
{
	struct traced_task *task = map_get_pointer(&trace->tasks, (u32)tid);

	if (!task) {
		task = g_new0(struct traced_task, 1);
		task->cpu = -1;
		must(map_set_pointer(&trace->tasks, (u32)tid, task));
	}
	return task;
}

/* 0 if it is not known. */
static s32 pid_of(struct perf_trace *trace, s32 tid)
{
	return tid <= 0 ? tid : task_of(trace, tid)->pid;
}

static void note_process(struct perf_trace *trace, s32 pid, s32 tid)
{
	if (pid > 0 && tid > 0)
		task_of(trace, tid)->pid = pid;
}

static void store(struct perf_trace *trace, struct ki_header *record)
{
	struct traced_cpu *cpu = &trace->cpus[record->cpu];

	record->time = cpu->time = max(record->time ?: 1, cpu->time);
	ki_store_add(trace->store, record, cpu->lost);
	cpu->lost = 0;
	trace->records++;
}

static void emit(struct perf_trace *trace, struct ki_header *record, u64 time, s32 cpu)
{
	record->time = time;
	record->cpu = cpu;
	record->pid = pid_of(trace, record->tid);
	if (ki_record_fault(record)) {
		trace->invalid++;
		return;
	}
	if (!trace->records && !trace->sees_all_cpus) {
		struct ki_startup startup = { { time, KI_STARTUP, sizeof(startup), .cpu = cpu },
					      .types = trace->types,
					      .features = KI_FILTER_CPU };

		store(trace, &startup.h);
	}
	store(trace, record);
}

static void emit_switch(struct perf_trace *trace, struct ki_switch *record, u64 time, s32 cpu)
{
	const struct traced_task *prev = record->h.tid > 0 ? task_of(trace, record->h.tid) : NULL;

	record->h.type = KI_SCHED_SWITCH;
	record->h.length = sizeof(*record) + record->depth * sizeof(u64);
	record->syscall = -1;
	record->next_pid = pid_of(trace, record->next_tid);
	record->next_policy = -1;
	if (prev && (!trace->sees_all_tasks || task_of(trace, prev->pid)->has_memory))
		record->total_vm = SOME_MEMORY;
	if (prev && !*record->prev_comm)
		memcpy(record->prev_comm, prev->comm, KI_COMM_LEN);
	trace->cpus[cpu].tid = trace->sees_all_tasks ? record->next_tid : NOBODY;
	emit(trace, &record->h, time, cpu);
}

static void emit_bare_switch(struct perf_trace *trace, u64 time, s32 cpu, s32 prev, s64 state,
			     s32 next)
{
	struct ki_switch record = { .h.tid = prev,
				    .prev_state = state,
				    .prev_prio = -1,
				    .next_tid = next,
				    .next_prio = -1 };

	emit_switch(trace, &record, time, cpu);
}

/* Without --sample-cpu, perf does not say. The task then gets a CPU that no other has. */
static s32 make_up_cpu(struct perf_trace *trace, const struct traced_task *task)
{
	s32 cpu = 0;

	trace->made_up_cpus = true;
	if (task->cpu >= 0 && trace->cpus[task->cpu].tid == NOBODY)
		return task->cpu;
	while (cpu < KI_MAX_CPUS - 1 && trace->cpus[cpu].tid != NOBODY)
		cpu++;
	return cpu;
}

static bool is_running(const struct perf_trace *trace, const struct traced_task *task, s32 tid)
{
	return task->cpu >= 0 && trace->cpus[task->cpu].tid == tid;
}

static void chosen_task_comes(struct perf_trace *trace, s32 tid, u64 time, s32 cpu)
{
	struct traced_task *task = task_of(trace, tid);

	if (is_running(trace, task, tid)) {
		if (cpu < 0)
			cpu = task->cpu;
		trace->cpus[task->cpu].tid = NOBODY;
	}
	task->cpu = cpu >= 0 ? cpu : make_up_cpu(trace, task);
	emit_bare_switch(trace, time, task->cpu, NOBODY, 0, tid);
	trace->cpus[task->cpu].tid = tid;
}

static void chosen_task_leaves(struct perf_trace *trace, s32 tid, u64 time, s32 cpu, s64 state)
{
	struct traced_task *task = task_of(trace, tid);

	if (cpu < 0)
		cpu = is_running(trace, task, tid) ? task->cpu : make_up_cpu(trace, task);
	emit_bare_switch(trace, time, cpu, tid, state, NOBODY);
}

void perf_trace_task_event(struct perf_trace *trace, const struct rec_header *event, s32 cpu)
{
	const struct rec_fork *fork = (const void *)event;
	struct traced_task *task;
	bool follows_switches;

	if (!trace || event->tid <= 0)
		return;
	follows_switches = !trace->sees_all_tasks && trace->types & KI_BIT(KI_SCHED_SWITCH);
	task = task_of(trace, event->tid);
	task->pid = event->pid;
	if (event->type == REC_MMAP) {
		task_of(trace, event->pid)->has_memory = true;
	} else if (event->type == REC_FORK) {
		task->has_exited = false;
		task->has_memory = task_of(trace, fork->parent_pid)->has_memory;
		memmove(task->comm, task_of(trace, fork->parent_tid)->comm, KI_COMM_LEN);
	} else if (event->type == REC_COMM) {
		memcpy(task->comm, ((const struct rec_comm *)event)->comm, KI_COMM_LEN);
		/* A command's events start in its exec. The switch must follow that event. */
		if (follows_switches && event->flags & REC_COMM_EXEC &&
		    !is_running(trace, task, event->tid))
			chosen_task_comes(trace, event->tid, event->time + 1, cpu);
	} else if (event->type == REC_EXIT) {
		task->has_exited = true;
		/* A task's own events end before its last switch. */
		if (follows_switches && is_running(trace, task, event->tid))
			chosen_task_leaves(trace, event->tid, event->time + 1, cpu,
					   task_state_dead(trace->version));
	}
}

/* A task that has exited has no ids in these records, but the previous switch gave them. */
static void take_cpu_switch(struct perf_trace *trace, const struct perf_record *record, s64 state)
{
	struct cursor body = record->body;
	s32 next_pid = cursor_u32(&body), next = cursor_u32(&body);
	s32 prev = record->tid != NOBODY ? record->tid : trace->cpus[record->cpu].tid;

	note_process(trace, next_pid, next);
	if (prev > 0 && (record->tid == NOBODY || (state && task_of(trace, prev)->has_exited)))
		state = task_state_dead(trace->version);
	emit_bare_switch(trace, record->time, record->cpu, prev, prev ? state : 0, next);
}

void perf_trace_switch(struct perf_trace *trace, const struct perf_record *record)
{
	bool leaves = record->header.misc & PERF_RECORD_MISC_SWITCH_OUT;
	s64 state = record->header.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? 0 : STATE_SLEEPING;

	if (!trace || !(trace->types & KI_BIT(KI_SCHED_SWITCH)))
		return;
	note_process(trace, record->pid, record->tid);
	if (trace->sees_all_tasks) {
		if (leaves && !trace->has_switch_tracepoint && record->cpu >= 0 &&
		    record->header.type == PERF_RECORD_SWITCH_CPU_WIDE)
			take_cpu_switch(trace, record, state);
	} else if (record->tid > 0 && !leaves) {
		chosen_task_comes(trace, record->tid, record->time, record->cpu);
	} else if (record->tid > 0 && !trace->has_switch_tracepoint) {
		chosen_task_leaves(trace, record->tid, record->time, record->cpu, state);
	}
}

/* In ki.bin, a switch's stack starts at the caller of schedule(). */
static void add_stack(struct perf_trace *trace, struct ki_switch *record, const struct stack *whole)
{
	struct stack stack = stack_limit(whole, KI_MAX_STACK - STACK_KINDS);

	for (struct stack_segment segment = { 0 }; stack_next(&stack, &segment);) {
		u32 first = 0;

		while (segment.kind == STACK_KERNEL && first + 1 < segment.count &&
		       perf_kernel_is_switching(trace->kernel, segment.frames[first]))
			first++;
		record->stack[record->depth++] = stack_marker(segment.kind);
		while (first < segment.count)
			record->stack[record->depth++] = segment.frames[first++];
	}
}

void perf_trace_sample(struct perf_trace *trace, const struct perf_record *record,
		       struct cursor raw, const struct stack *stack)
{
	const struct tracepoint *tracepoint =
		trace && record->event->number < trace->nr_tracepoints ?
			&trace->tracepoints[record->event->number] :
			NULL;
	union trace_record filled;

	if (!tracepoint || !tracepoint->kind)
		return;
	if (record->cpu < 0 || !tracepoint_fill(tracepoint, raw, trace->version, &filled)) {
		trace->invalid++;
		return;
	}
	if (filled.h.tid == record->tid)
		note_process(trace, record->pid, record->tid);
	else if (filled.h.tid > 0 && record->tid >= 0)
		trace->in_namespace = true;
	if (filled.h.type != KI_SCHED_SWITCH) {
		emit(trace, &filled.h, record->time, record->cpu);
		return;
	}
	if (filled.h.tid)
		add_stack(trace, &filled.sched_switch, stack);
	emit_switch(trace, &filled.sched_switch, record->time, record->cpu);
}

void perf_trace_lose(struct perf_trace *trace, s32 cpu, u64 count)
{
	if (!trace)
		return;
	cpu = max(cpu, 0);
	trace->cpus[cpu].lost += count;
	trace->file->manifest->lost_records += count;
}

/* The event that sets the scope of the trace: the best source of switches, or any tracepoint. */
static const struct perf_file_event *find_source(const struct perf_trace *trace)
{
	const struct perf_file_event *best = NULL;
	int best_rank = 0;

	for (size_t i = 0; i < trace->nr_tracepoints; i++) {
		const struct perf_file_event *event = trace->file->events.items[i];
		const struct tracepoint *tracepoint = &trace->tracepoints[i];
		bool is_wide = perf_event_sees_all_tasks(trace->file, event);
		int rank = !!tracepoint->kind;

		if (tracepoint->type == KI_SCHED_SWITCH && is_wide)
			rank = 3;
		else if (event->attr.context_switch && event->attr.sample_type & PERF_SAMPLE_TIME)
			rank = 2;
		if (rank > best_rank) {
			best = event;
			best_rank = rank;
		}
	}
	return best;
}

static bool has_tracepoint(const struct perf_trace *trace, size_t among, const char *name)
{
	for (size_t i = 0; i < among; i++)
		if (trace->tracepoints[i].kind && !strcmp(trace->tracepoints[i].name, name))
			return true;
	return false;
}

static bool is_usable(const struct perf_trace *trace, size_t index,
		      const struct perf_file_event *source)
{
	const struct tracepoint *tracepoint = &trace->tracepoints[index];
	enum ki_type type = tracepoint->type;

	if (has_tracepoint(trace, index, tracepoint->name) ||
	    perf_event_sees_all_tasks(trace->file, trace->file->events.items[index]) !=
		    trace->sees_all_tasks)
		return false;
	/* Of the other types, an event for chosen tasks sees only an arbitrary part. */
	if (!trace->sees_all_tasks)
		return type == KI_SYSCALL_ENTER || type == KI_SYSCALL_EXIT ||
		       (type == KI_SCHED_SWITCH && source->attr.context_switch);
	/* sched_waking runs in the waker, and sched_wakeup would repeat it. */
	if (has_tracepoint(trace, trace->nr_tracepoints, "sched:sched_waking"))
		return strcmp(tracepoint->name, "sched:sched_wakeup");
	return strcmp(tracepoint->name, "sched:sched_wakeup_new") ||
	       has_tracepoint(trace, trace->nr_tracepoints, "sched:sched_wakeup");
}

static void choose_types(struct perf_trace *trace)
{
	struct perf_file *file = trace->file;
	const struct perf_file_event *source = find_source(trace);

	if (!source)
		return;
	trace->sees_all_tasks = perf_event_sees_all_tasks(file, source);
	trace->sees_all_cpus = !source->is_cpu_wide || source->nr_instances >= file->nr_online_cpus;
	for (size_t i = 0; i < trace->nr_tracepoints; i++) {
		struct tracepoint *tracepoint = &trace->tracepoints[i];

		if (tracepoint->kind && is_usable(trace, i, source))
			trace->types |= KI_BIT(tracepoint->type);
		else
			tracepoint->kind = NULL;
	}
	trace->has_switch_tracepoint = trace->types & KI_BIT(KI_SCHED_SWITCH);
	if (source->attr.context_switch)
		trace->types |= KI_BIT(KI_SCHED_SWITCH);
}

int perf_trace_open(struct perf_trace **result, struct perf_file *file, struct perf_kernel *kernel,
		    const struct dir *output, struct err *err)
{
	struct perf_trace *trace = g_new0(struct perf_trace, 1);
	int ret;

	trace->file = file;
	trace->kernel = kernel;
	trace->version = ki_kernel_parse(file->manifest->kernel);
	trace->nr_tracepoints = file->events.count;
	trace->tracepoints = g_new(struct tracepoint, file->events.count);
	for (size_t i = 0; i < file->events.count; i++)
		tracepoint_bind(&trace->tracepoints[i], file, file->events.items[i]);
	for (size_t cpu = 0; cpu < KI_MAX_CPUS; cpu++)
		trace->cpus[cpu].tid = NOBODY;
	choose_types(trace);
	ret = trace->types ? ki_store_open(output, KI_FORMAT_PLAIN, &trace->store, err) : 0;
	if (!trace->store)
		perf_trace_close(take_ptr(trace));
	*result = trace;
	return ret;
}

static void describe(const struct perf_trace *trace)
{
	struct manifest *manifest = trace->file->manifest;

	manifest->trace_types = trace->types;
	manifest->system_wide = trace->sees_all_tasks;
	if (trace->made_up_cpus) {
		manifest_set_detail(manifest, DETAIL_NO_CPUS, json_true());
		manifest_warn(
			manifest,
			"perf did not record the CPUs, so the trace's CPU numbers and migrations mean nothing; add --sample-cpu to perf record");
	}
	if (trace->in_namespace)
		manifest_warn(
			manifest,
			"perf ran in a PID namespace, so its tracepoints and its samples give tasks different ids; record outside the container");
	if (trace->invalid)
		perf_file_damage(
			trace->file,
			"has %llu tracepoint or switch records with impossible fields; the trace lacks them",
			trace->invalid);
}

int perf_trace_finish(struct perf_trace *trace, u64 time, struct err *err)
{
	struct ki_store_status status;

	if (!trace || !trace->records)
		return 0;
	for (s32 cpu = 0; cpu < KI_MAX_CPUS; cpu++) {
		if (trace->cpus[cpu].lost)
			store(trace, &(struct ki_header){ time, KI_GAP_END, .cpu = cpu });
		if (trace->cpus[cpu].time)
			ki_store_sync(trace->store, cpu, max(time, trace->cpus[cpu].time) + 1);
	}
	describe(trace);
	status = ki_store_status(trace->store);
	return status.failure ? fail(err, status.failure, "%s", status.why) : 0;
}

void perf_trace_close(struct perf_trace *trace)
{
	if (!trace)
		return;
	ki_store_close(trace->store);
	map_for_each(&trace->tasks, slot)
		g_free(slot->pointer);
	map_free(&trace->tasks);
	g_free(trace->tracepoints);
	g_free(trace);
}
