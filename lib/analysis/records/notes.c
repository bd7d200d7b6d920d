// SPDX-License-Identifier: GPL-2.0-or-later
/* Latencies come from the one analysis of a trace; this adds names, and applies the filter. */
#include "analysis/records/notes.h"

#include "base/map.h"
#include "recording/ki/kernel.h"
#include "recording/ki/record.h"
#include "recording/ki/types.h"
#include "base/must.h"
#include "symbols/symbols.h"

/* Without a filter on names, the first lines should not wait for a pass over the whole trace. */
#define QUICK_LOOK_BATCHES 64

/* What a thread id is called at this point of the trace. */
struct task {
	const char *comm;
	s32 pid;
};

struct note_taker {
	struct note_options options;
	struct input *input;
	const struct ki_names *names;
	struct symbols *symbols;
	struct trace *trace;
	u32 kernel;
	u64 startups;
	u64 from;
	u64 to;
	GStringChunk *comms;
	struct map tasks;
	struct cpu {
		s32 last_tid;
		struct task *last_task;
	} cpus[KI_MAX_CPUS];
};

struct note_taker *note_taker_new(struct input *input, const struct note_options *options)
{
	struct note_taker *taker = g_new0(struct note_taker, 1);

	taker->options = *options;
	taker->input = input;
	taker->names = input_names(input);
	taker->symbols = input->symbols;
	taker->trace =
		trace_new(&(struct trace_setup){ .names = taker->names, .states_only = true });
	taker->kernel = ki_names_kernel(taker->names);
	taker->from = input->filter.from;
	taker->to = input->filter.to ?: KI_FOREVER;
	taker->comms = g_string_chunk_new(4096);
	return taker;
}

void note_taker_free(struct note_taker *taker)
{
	if (!taker)
		return;
	map_for_each(&taker->tasks, slot)
		g_free(slot->pointer);
	map_free(&taker->tasks);
	trace_free(taker->trace);
	g_string_chunk_free(taker->comms);
	g_free(taker);
}

static struct task *task_of(struct note_taker *taker, s32 tid)
{
	struct task *task = map_get_pointer(&taker->tasks, tid);

	if (task)
		return task;
	task = g_new0(struct task, 1);
	must(map_set_pointer(&taker->tasks, tid, task));
	return task;
}

static void take_comm(struct note_taker *taker, struct task *task, const struct ki_switch *record)
{
	char comm[KI_COMM_LEN + 1] = "";

	if (task->comm && !strncmp(task->comm, record->prev_comm, KI_COMM_LEN))
		return;
	memcpy(comm, record->prev_comm, KI_COMM_LEN);
	task->comm = g_string_chunk_insert_const(taker->comms, comm);
}

void note_taker_learn_names(struct note_taker *taker)
{
	__cleanup(cleanup_ki_reader) struct ki_reader *reader = NULL;
	u64 batches = taker->input->filter.comms.count ? KI_FOREVER : QUICK_LOOK_BATCHES;
	const struct ki_batch *batch;
	struct err ignored;

	if (ki_reader_open(&reader, &taker->input->recording, &ignored))
		return;
	while (batches-- && (batch = ki_reader_next(reader))) {
		for (size_t i = 0; i < batch->count; i++) {
			const struct ki_switch *record = (const void *)batch->records[i];
			struct task *task = record->h.type == KI_SCHED_SWITCH ?
						    task_of(taker, record->h.tid) :
						    NULL;

			if (task && !task->comm) {
				take_comm(taker, task, record);
				task->pid = record->h.pid;
			}
		}
	}
}

static const char *comm_of(struct note_taker *taker, const struct task *task, s32 tid, u64 time)
{
	if (tid <= 0)
		return tid ? "interrupt" : "idle";

	const char *comm =
		input_is_ours(taker->input) ? symbols_task_name(taker->symbols, tid, time) : NULL;

	if (comm || task->comm)
		return comm ?: task->comm;

	const struct ki_task_name *listed = ki_names_task(taker->names, tid);

	return listed ? listed->name : NULL;
}

/* Names the other task of a record, and says whether the filter wants it. */
static bool meet(struct note_taker *taker, struct note *note, const struct task *task, s32 tid)
{
	note->subject = comm_of(taker, task, tid, note->record->time);
	return filter_task(&taker->input->filter, task->pid ?: tid, tid, note->subject);
}

static bool note_switch(struct note_taker *taker, struct note *note, struct task *task)
{
	const struct ki_switch *record = (const void *)note->record;
	struct task *next = task_of(taker, record->next_tid);

	if (ki_task_state(taker->kernel, record->prev_state) == KI_TASK_DEAD)
		*task = (struct task){ 0 };
	next->pid = record->next_pid;
	return meet(taker, note, next, record->next_tid);
}

static void note_exit(struct note_taker *taker, struct note *note, const struct trace_step *step)
{
	const struct ki_syscall_exit *record = (const void *)note->record;
	struct ki_endpoint endpoint;

	note->nr = step->latency == NO_LATENCY ? record->nr : step->nr;
	note->nfds = step->first_argument;
	if (ki_exit_endpoint(record, &endpoint) && endpoint.kind == KI_ENDPOINT_FILE)
		note->subject =
			ki_names_inode(taker->names, endpoint.dev, endpoint.inode, record->h.time);
}

/* A request is shown to its end if the task that began it is. */
static bool note_block(struct note_taker *taker, struct note *note, const struct trace_task *owner)
{
	note->subject = ki_names_disk(taker->names, ((const struct ki_block *)note->record)->dev);
	return owner && filter_task(&taker->input->filter, owner->pid, owner->tid,
				    comm_of(taker, task_of(taker, owner->tid), owner->tid,
					    note->record->time));
}

static const char *label(struct note_taker *taker, const struct ki_header *record, u64 address,
			 bool kernel, bool is_return)
{
	return symbols_label(taker->symbols,
			     symbols_locate(taker->symbols, record->pid, record->time, address,
					    kernel, is_return));
}

/* Names what the record is about. Returns whether that is another task that the filter wants. */
static bool note_subject(struct note_taker *taker, struct note *note, struct task *task,
			 const struct trace_step *step)
{
	const struct ki_header *record = note->record;
	const struct ki_wakeup *wakeup = (const void *)record;
	const struct ki_migrate *migrate = (const void *)record;
	const struct ki_cache_insert *page = (const void *)record;

	switch (record->type) {
	case KI_SYSCALL_EXIT:
		note_exit(taker, note, step);
		break;
	case KI_SCHED_SWITCH:
		return note_switch(taker, note, task);
	case KI_SCHED_WAKEUP:
		return meet(taker, note, task_of(taker, wakeup->target_tid), wakeup->target_tid);
	case KI_SCHED_MIGRATE_TASK:
		return meet(taker, note, task_of(taker, migrate->target_tid), migrate->target_tid);
	case KI_BLOCK_RQ_INSERT ... KI_BLOCK_RQ_REQUEUE:
		return note_block(taker, note, step->owner);
	case KI_WORKQUEUE_ENQUEUE:
	case KI_WORKQUEUE_EXECUTE:
		note->subject =
			label(taker, record, ((const struct ki_workqueue_execute *)record)->func,
			      true, false);
		break;
	case KI_TASKLET_ENQUEUE:
		note->subject =
			label(taker, record, ((const struct ki_tasklet_enqueue *)record)->func,
			      true, false);
		break;
	case KI_CACHE_INSERT:
	case KI_CACHE_EVICT:
		note->subject = ki_names_inode(taker->names, page->dev, page->inode, record->time);
		break;
	}
	return false;
}

static bool note_gap(struct note_taker *taker, const struct ki_gap *gap)
{
	return gap->until >= taker->from && gap->h.time <= taker->to &&
	       filter_cpu(&taker->input->filter, gap->h.cpu);
}

static bool on_wanted_disk(const struct filter *filter, const struct ki_header *record)
{
	if (record->type >= KI_BLOCK_RQ_INSERT && record->type <= KI_BLOCK_RQ_REQUEUE)
		return filter_dev(filter, ((const struct ki_block *)record)->dev);
	if (record->type == KI_CACHE_INSERT || record->type == KI_CACHE_EVICT)
		return filter_dev(filter, ((const struct ki_cache_insert *)record)->dev);
	return !filter->devs.count;
}

static bool note_record(struct note_taker *taker, struct note *note, const struct trace_step *step)
{
	const struct filter *filter = &taker->input->filter;
	const struct ki_header *record = note->record;
	struct cpu *cpu = &taker->cpus[record->cpu];
	u64 types = taker->options.types;

	if (!cpu->last_task || cpu->last_tid != record->tid) {
		cpu->last_tid = record->tid;
		cpu->last_task = task_of(taker, record->tid);
	}

	struct task *task = cpu->last_task;

	if (record->type == KI_SCHED_SWITCH)
		take_comm(taker, task, (const void *)record);
	task->pid = record->pid;
	note->comm = comm_of(taker, task, record->tid, record->time);
	if (!note_subject(taker, note, task, step) &&
	    !filter_task(filter, record->pid, record->tid, note->comm))
		return false;
	return record->time >= taker->from && record->time <= taker->to &&
	       filter_cpu(filter, record->cpu) &&
	       (!types || types & KI_BIT(ki_type_info(record->type)->type)) &&
	       on_wanted_disk(filter, record);
}

static void note_stack(struct note_taker *taker, struct note *note, struct notes *notes)
{
	const struct ki_header *record = note->record;
	struct ki_stack stack = ki_record_stack(record);
	/* Only in a sample is the first kernel frame not a return address. */
	bool sampled = record->type == KI_HARDCLOCK;

	must(!array_reserve(&notes->frames, notes->frames.count + stack.nr_kernel + stack.nr_user));
	note->first_frame = notes->frames.count;
	note->kernel_frames = stack.nr_kernel;
	note->user_frames = stack.nr_user;
	for (u32 i = 0; i < stack.nr_kernel; i++)
		notes->frames.items[notes->frames.count++] =
			label(taker, record, stack.kernel[i], true, i || !sampled);
	for (u32 i = 0; i < stack.nr_user; i++)
		notes->frames.items[notes->frames.count++] =
			label(taker, record, stack.user[i], false, i);
}

void notes_take(struct note_taker *taker, const struct ki_batch *batch, struct notes *notes)
{
	notes->list.count = notes->frames.count = 0;
	must(!array_reserve(&notes->list, batch->count));
	for (size_t i = 0; i < batch->count; i++) {
		const struct ki_header *record = batch->records[i];
		struct note *note = &notes->list.items[notes->list.count];
		const struct trace_step *step;

		/* Nothing was recorded between one collection and the next. */
		if (record->type == KI_STARTUP && taker->startups++)
			trace_pause(taker->trace, record->time);
		step = trace_step(taker->trace, record);
		*note = (struct note){
			.record = record,
			.latency = step->latency,
			.runq = step->runq,
		};
		if (record->type == KI_GAP ? !note_gap(taker, (const void *)record) :
					     !note_record(taker, note, step))
			continue;
		if (!taker->options.no_stacks)
			note_stack(taker, note, notes);
		notes->list.count++;
	}
}
