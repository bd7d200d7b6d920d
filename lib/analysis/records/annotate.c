// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/records/annotate.h"

#include "base/map.h"
#include "recording/ki/kernel.h"
#include "recording/ki/record.h"
#include "base/must.h"
#include "symbols/symbols.h"

/* Without a filter on names, the first lines should not wait for a pass over the whole trace. */
#define QUICK_LOOK_BATCHES 64
/* Requests that are merged into others never complete. */
#define MOST_REQUESTS (1 << 20)

/* A time of 0 is one that is not known. */
struct task {
	const char *comm;
	s32 pid;
	s32 call_nr;
	s32 call_cpu;
	u32 call_nfds;
	bool left_cpu; /* since the call began */
	u64 call_since;
	u64 asleep_since;
	u64 queued_since;
};

enum span {
	SPAN_RUN,
	SPAN_IRQ,
	SPAN_SOFTIRQ,
	SPAN_CALL_FUNCTION,
	SPAN_IDLE,
	SPANS
};

struct cpu {
	u64 blind_until;
	u64 since[SPANS];
	s32 running;
	s32 last_tid;
	struct task *last_task;
};

struct annotator {
	struct annotate_options options;
	const struct ki_names *names;
	struct symbols *symbols;
	struct input *input;
	u32 kernel;
	u64 startups;
	u64 from;
	u64 to;
	u64 blind_until; /* the latest of any CPU's */
	GStringChunk *comms;
	struct map tasks;
	/* For each disk request: the time of its last step, doubled, plus 1 if it is shown. */
	struct map requests;
	struct cpu cpus[KI_MAX_CPUS];
};

struct annotator *annotator_new(struct input *input, const struct annotate_options *options)
{
	struct annotator *a = g_new0(struct annotator, 1);

	a->options = *options;
	a->input = input;
	a->names = input_names(input);
	a->symbols = input->symbols;
	a->kernel = ki_names_kernel(a->names);
	a->from = input->filter.from;
	a->to = input->filter.to ?: KI_FOREVER;
	a->comms = g_string_chunk_new(4096);
	return a;
}

void annotator_free(struct annotator *a)
{
	if (!a)
		return;
	map_for_each(&a->tasks, slot)
		g_free(slot->pointer);
	map_free(&a->tasks);
	map_free(&a->requests);
	g_string_chunk_free(a->comms);
	g_free(a);
}

static struct task *task_of(struct annotator *a, s32 tid)
{
	struct task *task = map_get_pointer(&a->tasks, tid);

	if (task)
		return task;
	task = g_new0(struct task, 1);
	must(map_set_pointer(&a->tasks, tid, task));
	return task;
}

static void take_comm(struct annotator *a, struct task *task, const struct ki_switch *record)
{
	char comm[KI_COMM_LEN + 1] = "";

	if (task->comm && !strncmp(task->comm, record->prev_comm, KI_COMM_LEN))
		return;
	memcpy(comm, record->prev_comm, KI_COMM_LEN);
	task->comm = g_string_chunk_insert_const(a->comms, comm);
}

void annotator_learn_names(struct annotator *a)
{
	__cleanup(cleanup_ki_reader) struct ki_reader *reader = NULL;
	u64 batches = a->input->filter.comms.count ? KI_FOREVER : QUICK_LOOK_BATCHES;
	const struct ki_batch *batch;
	struct err ignored;

	if (ki_reader_open(&reader, &a->input->recording, &ignored))
		return;
	while (batches-- && (batch = ki_reader_next(reader))) {
		for (size_t i = 0; i < batch->count; i++) {
			const struct ki_switch *record = (const void *)batch->records[i];
			struct task *task = record->h.type == KI_SCHED_SWITCH ?
						    task_of(a, record->h.tid) :
						    NULL;

			if (task && !task->comm) {
				take_comm(a, task, record);
				task->pid = record->h.pid;
			}
		}
	}
}

static const char *comm_of(struct annotator *a, const struct task *task, s32 tid, u64 time)
{
	if (tid <= 0)
		return tid ? "interrupt" : "idle";

	const char *comm =
		input_is_ours(a->input) ? symbols_task_name(a->symbols, tid, time) : NULL;

	if (comm || task->comm)
		return comm ?: task->comm;

	const struct ki_task_name *listed = ki_names_task(a->names, tid);

	return listed ? listed->name : NULL;
}

/* Names the other task of a record, and says whether the filter wants it. */
static bool meet(struct annotator *a, struct note *note, const struct task *task, s32 tid)
{
	note->subject = comm_of(a, task, tid, note->record->time);
	return filter_task(&a->input->filter, task->pid ?: tid, tid, note->subject);
}

/* Time across lost records is not known. */
static u64 elapsed(u64 since, u64 now, u64 blind_until)
{
	return since && blind_until <= since ? now - since : NO_LATENCY;
}

static u64 end_span(struct cpu *cpu, enum span span, u64 now)
{
	u64 since = cpu->since[span];

	cpu->since[span] = 0;
	return elapsed(since, now, cpu->blind_until);
}

static bool note_switch(struct annotator *a, struct note *note, struct task *task)
{
	const struct ki_switch *record = (const void *)note->record;
	enum ki_task_state state = ki_task_state(a->kernel, record->prev_state);
	struct task *next = task_of(a, record->next_tid);
	struct cpu *cpu = &a->cpus[record->h.cpu];
	u64 now = record->h.time;

	if (cpu->running == record->h.tid)
		note->latency = end_span(cpu, SPAN_RUN, now);
	if (record->next_tid)
		note->runq = elapsed(next->queued_since, now, a->blind_until);
	cpu->running = record->next_tid;
	cpu->since[SPAN_RUN] = now;
	task->left_cpu = true;
	task->queued_since = state == KI_TASK_RUNNABLE ? now : 0;
	task->asleep_since = state == KI_TASK_RUNNABLE ? 0 : now;
	if (state == KI_TASK_DEAD)
		*task = (struct task){ 0 };
	next->pid = record->next_pid;
	next->queued_since = next->asleep_since = 0;
	return meet(a, note, next, record->next_tid);
}

static bool note_wakeup(struct annotator *a, struct note *note)
{
	const struct ki_wakeup *record = (const void *)note->record;
	struct task *target = task_of(a, record->target_tid);

	note->latency = elapsed(target->asleep_since, record->h.time, a->blind_until);
	target->asleep_since = 0;
	target->queued_since = target->queued_since ?: record->h.time;
	return meet(a, note, target, record->target_tid);
}

static void note_enter(struct task *task, const struct ki_syscall_enter *record)
{
	task->call_nr = record->nr;
	task->call_cpu = record->h.cpu;
	task->call_nfds = record->args[0];
	task->call_since = record->h.time;
	task->left_cpu = false;
}

static void note_exit(struct annotator *a, struct note *note, struct task *task)
{
	const struct ki_syscall_exit *record = (const void *)note->record;
	/* A task that left its CPU may have run on any other meanwhile. */
	bool stayed = !task->left_cpu && task->call_cpu == record->h.cpu;
	struct ki_endpoint endpoint;

	/* Returning from a signal handler wipes the call's number. */
	note->nr = record->nr < 0 && task->call_since ? task->call_nr : record->nr;
	if (task->call_nr == note->nr)
		note->latency =
			elapsed(task->call_since, record->h.time,
				stayed ? a->cpus[record->h.cpu].blind_until : a->blind_until);
	if (note->latency != NO_LATENCY)
		note->nfds = task->call_nfds;
	task->call_since = 0;
	if (ki_exit_endpoint(record, &endpoint) && endpoint.kind == KI_ENDPOINT_FILE)
		note->subject =
			ki_names_inode(a->names, endpoint.dev, endpoint.inode, record->h.time);
}

/* A request is shown to its end if the task that began it is. */
static bool note_block(struct annotator *a, struct note *note, bool shown)
{
	const struct ki_block *record = (const void *)note->record;
	u64 key = hash_mix(hash_mix(record->dev, ki_block_op(a->kernel, record->cmd_flags)),
			   record->sector);
	u64 before = record->h.type == KI_BLOCK_RQ_INSERT ? 0 : map_get(&a->requests, key);

	note->subject = ki_names_disk(a->names, record->dev);
	note->latency = elapsed(before / 2, record->h.time, a->blind_until);
	shown |= before & 1;
	if (a->requests.count > MOST_REQUESTS)
		map_free(&a->requests);
	if (record->h.type == KI_BLOCK_RQ_COMPLETE || record->h.type == KI_BLOCK_RQ_ABORT)
		map_remove(&a->requests, key);
	else
		must(map_set(&a->requests, key, record->h.time * 2 + shown));
	return shown;
}

/* Nothing was recorded between one collection and the next. */
static void note_startup(struct annotator *a, u64 time)
{
	if (!a->startups++)
		return;
	a->blind_until = max(a->blind_until, time);
	for (size_t i = 0; i < ARRAY_SIZE(a->cpus); i++)
		a->cpus[i].blind_until = max(a->cpus[i].blind_until, time);
}

static const char *label(struct annotator *a, const struct ki_header *record, u64 address,
			 bool kernel, bool is_return)
{
	return symbols_label(a->symbols, symbols_locate(a->symbols, record->pid, record->time,
							address, kernel, is_return));
}

/* Follows the record's effect. Returns whether it concerns a task that the filter wants. */
static bool follow(struct annotator *a, struct note *note, struct task *task, bool shown)
{
	static const u8 spans[KI_NR_TYPES] = {
		[KI_IRQ_HANDLER_ENTRY... KI_IRQ_HANDLER_EXIT] = SPAN_IRQ,
		[KI_SOFTIRQ_ENTRY... KI_SOFTIRQ_EXIT] = SPAN_SOFTIRQ,
		[KI_CALL_FUNCTION_ENTRY... KI_CALL_FUNCTION_EXIT] = SPAN_CALL_FUNCTION,
		[KI_POWER_START... KI_POWER_END] = SPAN_IDLE,
	};
	const struct ki_header *record = note->record;
	const struct ki_migrate *migrate = (const void *)record;
	const struct ki_cache_insert *page = (const void *)record;
	struct cpu *cpu = &a->cpus[record->cpu];

	switch (record->type) {
	case KI_SYSCALL_ENTER:
		note_enter(task, (const void *)record);
		break;
	case KI_SYSCALL_EXIT:
		note_exit(a, note, task);
		break;
	case KI_SCHED_SWITCH:
		return note_switch(a, note, task) || shown;
	case KI_SCHED_WAKEUP:
		return note_wakeup(a, note) || shown;
	case KI_SCHED_MIGRATE_TASK:
		return meet(a, note, task_of(a, migrate->target_tid), migrate->target_tid) || shown;
	case KI_BLOCK_RQ_INSERT ... KI_BLOCK_RQ_REQUEUE:
		return note_block(a, note, shown);
	case KI_STARTUP:
		note_startup(a, record->time);
		break;
	case KI_IRQ_HANDLER_ENTRY:
	case KI_SOFTIRQ_ENTRY:
	case KI_CALL_FUNCTION_ENTRY:
	case KI_POWER_START:
		cpu->since[spans[record->type]] = record->time;
		break;
	case KI_IRQ_HANDLER_EXIT:
	case KI_SOFTIRQ_EXIT:
	case KI_CALL_FUNCTION_EXIT:
	case KI_POWER_END:
		note->latency = end_span(cpu, spans[record->type], record->time);
		break;
	case KI_WORKQUEUE_ENQUEUE:
	case KI_WORKQUEUE_EXECUTE:
		note->subject =
			label(a, record, ((const struct ki_workqueue_execute *)record)->func, true,
			      false);
		break;
	case KI_TASKLET_ENQUEUE:
		note->subject = label(a, record, ((const struct ki_tasklet_enqueue *)record)->func,
				      true, false);
		break;
	case KI_CACHE_INSERT:
	case KI_CACHE_EVICT:
		note->subject = ki_names_inode(a->names, page->dev, page->inode, record->time);
		break;
	}
	return shown;
}

static bool note_gap(struct annotator *a, const struct ki_gap *gap)
{
	if (gap->until > gap->h.time) {
		a->cpus[gap->h.cpu].blind_until = gap->until;
		a->blind_until = max(a->blind_until, gap->until);
	}
	return gap->until >= a->from && gap->h.time <= a->to &&
	       filter_cpu(&a->input->filter, gap->h.cpu);
}

static bool on_wanted_disk(const struct filter *filter, const struct ki_header *record)
{
	if (record->type >= KI_BLOCK_RQ_INSERT && record->type <= KI_BLOCK_RQ_REQUEUE)
		return filter_dev(filter, ((const struct ki_block *)record)->dev);
	if (record->type == KI_CACHE_INSERT || record->type == KI_CACHE_EVICT)
		return filter_dev(filter, ((const struct ki_cache_insert *)record)->dev);
	return !filter->devs.count;
}

static bool note_record(struct annotator *a, struct note *note)
{
	const struct filter *filter = &a->input->filter;
	const struct ki_header *record = note->record;
	struct cpu *cpu = &a->cpus[record->cpu];
	u64 types = a->options.types;

	if (!cpu->last_task || cpu->last_tid != record->tid) {
		cpu->last_tid = record->tid;
		cpu->last_task = task_of(a, record->tid);
	}

	struct task *task = cpu->last_task;

	if (record->type == KI_SCHED_SWITCH)
		take_comm(a, task, (const void *)record);
	task->pid = record->pid;
	note->comm = comm_of(a, task, record->tid, record->time);
	if (!follow(a, note, task, filter_task(filter, record->pid, record->tid, note->comm)))
		return false;
	return record->time >= a->from && record->time <= a->to &&
	       filter_cpu(filter, record->cpu) &&
	       (!types || (record->type < KI_NR_TYPES && types & KI_BIT(record->type))) &&
	       on_wanted_disk(filter, record);
}

static bool note_stack(struct annotator *a, struct note *note, struct notes *notes)
{
	const struct ki_header *record = note->record;
	struct ki_stack stack = ki_record_stack(record);
	/* Only in a sample is the first kernel frame not a return address. */
	bool sampled = record->type == KI_HARDCLOCK;

	if (!array_reserve(&notes->frames, notes->frames.count + stack.nr_kernel + stack.nr_user))
		return false;
	note->first_frame = notes->frames.count;
	note->kernel_frames = stack.nr_kernel;
	note->user_frames = stack.nr_user;
	for (u32 i = 0; i < stack.nr_kernel; i++)
		notes->frames.items[notes->frames.count++] =
			label(a, record, stack.kernel[i], true, i || !sampled);
	for (u32 i = 0; i < stack.nr_user; i++)
		notes->frames.items[notes->frames.count++] =
			label(a, record, stack.user[i], false, i);
	return true;
}

int annotate(struct annotator *a, const struct ki_batch *batch, struct notes *notes)
{
	notes->list.count = notes->frames.count = 0;
	if (!array_reserve(&notes->list, batch->count))
		return -ENOMEM;
	for (size_t i = 0; i < batch->count; i++) {
		const struct ki_header *record = batch->records[i];
		struct note *note = &notes->list.items[notes->list.count];

		*note = (struct note){
			.record = record,
			.latency = NO_LATENCY,
			.runq = NO_LATENCY,
		};
		if (record->type == KI_GAP ? !note_gap(a, (const void *)record) :
					     !note_record(a, note))
			continue;
		if (!a->options.no_stacks && !note_stack(a, note, notes))
			return -ENOMEM;
		notes->list.count++;
	}
	return 0;
}
