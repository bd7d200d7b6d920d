// SPDX-License-Identifier: GPL-2.0-or-later
/* Hands each record to the part of the analysis that it concerns, within the time window. */
#include "analysis/trace/state.h"
#include "recording/ki/types.h"

#define MAX_PAGE_ORDER 20
#define MIN_TASKS_TO_PURGE 4096

struct trace *trace_new(const struct trace_setup *config)
{
	struct trace *trace = g_new0(struct trace, 1);

	trace->config = *config;
	trace->kernel = ki_names_kernel(config->names);
	trace->result.types = config->types ?: ~0ULL;
	trace->result.features = config->features;
	trace->nobody.pub.id = ~0U;
	trace->preempts_interrupts = strstr(ki_names_uname(config->names) ?: "", "PREEMPT_RT");
	return trace;
}

void trace_free(struct trace *trace)
{
	if (!trace)
		return;
	disks_free(trace);
	books_free_result(trace);
	for (size_t i = 0; i < trace->tasks.count; i++)
		task_free(trace, trace->tasks.items[i]);
	for (u32 i = 0; i < trace->cpu_limit; i++) {
		if (!trace->cpus[i])
			continue;
		array_free(&trace->cpus[i]->gaps);
		array_free(&trace->cpus[i]->slices);
		free(trace->cpus[i]);
	}
	tally_clear(trace);
	pool_free(&trace->pool);
	pool_free(&trace->stack_pool);
	map_free(&trace->tids);
	map_free(&trace->pids);
	map_free(&trace->stacks);
	map_free(&trace->files);
	map_free(&trace->futexes);
	map_free(&trace->irqs);
	map_free(&trace->disks);
	map_free(&trace->cgroups);
	array_free(&trace->tasks);
	array_free(&trace->maybe_runnable);
	serial_clear(&trace->serial);
	array_free(&trace->lossy_cpus);
	array_free(&trace->pauses);
	array_free(&trace->irq_list);
	array_free(&trace->disk_list);
	free(trace);
}

/* What comes before the window is analysed too, so that every state is known when it opens. */
static void pass_edge(struct trace *trace, u64 time)
{
	const struct filter *filter = &trace->config.filter;

	if (!trace->edge) {
		trace->origin = trace->now = trace->epoch = trace->result.start = time;
		trace->tracing_since = time;
		trace->edge = max(time, filter->from);
		for (size_t i = 0; i < trace->tasks.count; i++)
			task_begin_span(trace->tasks.items[i], time);
		return;
	}
	trace->now = max(trace->now, trace->edge);
	if (trace->in_window) {
		trace->past_window = true;
		return;
	}
	if (filter->from > trace->origin) {
		books_close(trace);
		trace_restart(trace);
	}
	trace->in_window = true;
	trace->observers = &trace->config.observer;
	for (const struct trace_observer *o = trace->observers; o; o = o->next) {
		trace->observes_calls |= !!o->call;
		trace->observes_intervals |= !!o->interval;
	}
	trace->edge = filter->to ?: KI_FOREVER;
}

void trace_advance(struct trace *trace, u64 time)
{
	while (time && time >= trace->edge && !trace->past_window)
		pass_edge(trace, time);
	if (!trace->past_window)
		trace->now = max(trace->now, time);
}

void trace_pause(struct trace *trace, u64 until)
{
	if (!trace->edge || until <= trace->now || trace->past_window)
		return;
	for (u32 i = 0; i < trace->cpu_limit; i++) {
		if (!trace->cpus[i])
			continue;
		cpu_close_power(trace, trace->cpus[i]);
		cpu_lose_track(trace, trace->cpus[i], trace->now);
		trace->cpus[i]->khz = 0;
	}
	disks_close(trace);
	disks_forget_requests(trace);
	*array_push(&trace->pauses) = (struct trace_period){ trace->now, until };
	trace->blind_until = max(trace->blind_until, until);
	trace_advance(trace, until);
	trace->epoch = trace->tracing_since = trace->now;
	for (u32 i = 0; i < trace->cpu_limit; i++) {
		if (!trace->cpus[i])
			continue;
		cpu_end_slice(trace, trace->cpus[i], trace->now, 0, true);
		trace->cpus[i]->fresh = true;
	}
}

static u64 pages_of(u32 order)
{
	return 1ULL << min(order, 0U + MAX_PAGE_ORDER);
}

static void take_memory(struct trace *trace, struct tracked_cpu *cpu,
			const struct ki_header *record)
{
	struct tracked_task *task = record->tid > 0 && cpu->task ? cpu->task : &trace->nobody;
	const struct ki_cache_insert *page = (const void *)record;
	const struct ki_page_alloc *alloc = (const void *)record;
	struct trace_tally *tally;

	if (record->type == KI_MM_PAGE_FREE) {
		task->pub.pages_freed += pages_of(((const struct ki_page_free *)record)->order);
	} else if (record->type == KI_MM_PAGE_ALLOC) {
		tally = tally_of(trace, task, TALLY_ALLOCATION,
				 stack_intern(trace, task, alloc->stack, alloc->depth));
		tally->count += pages_of(alloc->order);
	} else {
		tally = tally_of(trace, task, TALLY_CACHE,
				 file_of_inode(trace, page->dev, page->inode));
		tally->count++;
		tally->cache.inserts += record->type == KI_CACHE_INSERT;
		tally->cache.evictions += record->type == KI_CACHE_EVICT;
	}
}

static void take_startup(struct trace *trace, const struct ki_startup *record)
{
	trace->result.types = trace->config.types ?: record->types ?: ~0ULL;
	trace->result.features = trace->config.features | record->features;
}

static void take_other(struct trace *trace, struct tracked_cpu *cpu, const struct ki_header *record)
{
	switch (record->type) {
	case KI_SCHED_SWITCH:
		sched_switch(trace, cpu, (const void *)record);
		break;
	case KI_SCHED_WAKEUP:
		sched_wakeup(trace, cpu, (const void *)record);
		break;
	case KI_BLOCK_RQ_INSERT ... KI_BLOCK_RQ_REQUEUE:
		disk_record(trace, cpu, (const void *)record);
		break;
	case KI_HARDCLOCK:
		samples_take_hardclock(trace, cpu, (const void *)record);
		break;
	case KI_POWER_START ... KI_POWER_FREQ:
		cpu_power(trace, cpu, record);
		break;
	case KI_IRQ_HANDLER_ENTRY:
	case KI_SOFTIRQ_ENTRY:
	case KI_CALL_FUNCTION_ENTRY:
		cpu_irq_entry(trace, cpu, record);
		break;
	case KI_IRQ_HANDLER_EXIT:
	case KI_SOFTIRQ_EXIT:
	case KI_CALL_FUNCTION_EXIT:
		cpu_irq_exit(trace, cpu, record);
		break;
	case KI_CACHE_INSERT ... KI_MM_PAGE_FREE:
		if (!trace->config.states_only)
			take_memory(trace, cpu, record);
		break;
	case KI_SOCKET_TRANSFER:
		if (record->tid > 0 && cpu->task)
			transfer_record(trace, cpu, (const void *)record);
		break;
	case KI_URING_IO:
	case KI_MAPPED_IO:
		if (record->tid > 0 && cpu->task && !trace->config.states_only)
			files_take_io(trace, cpu->task, (const void *)record);
		break;
	case KI_SLEEP_CALL:
		if (record->tid > 0 && cpu->task && !cpu->task->call.active)
			call_describe(cpu->task, (const void *)record);
		break;
	case KI_STARTUP:
		take_startup(trace, (const void *)record);
		break;
	default:
		break;
	}
	trace->seen_types |= record->type < KI_NR_TYPES ? KI_BIT(record->type) : 0;
}

static inline void take_record(struct trace *trace, struct tracked_cpu *cpu,
			       const struct ki_header *record)
{
	u32 type = record->type;

	/* A collector may write the startup record, or types unknown to us, on any CPU's behalf. */
	if (likely(record->tid >= 0 && type != KI_STARTUP &&
		   (type < KI_NR_TYPES || ki_type_is_own(type)))) {
		if (unlikely(record->tid != cpu->tid))
			sched_found_running(trace, cpu, record);
		cpu->confirmed = trace->now;
	}
	if (is_call_record(record) && calls_feed(trace, &record, 1))
		return;
	take_other(trace, cpu, record);
	trace->result.type_counts[ki_type_info(type) - ki_types]++;
	cpu->pub.records++;
}

static inline bool take(struct trace *trace, const struct ki_header *record)
{
	struct tracked_cpu *cpu;

	if (unlikely(record->time >= trace->edge)) {
		trace_advance(trace, record->time);
		if (trace->past_window)
			return false;
	}
	trace->now = max(trace->now, record->time);
	cpu = cpu_get(trace, record->cpu);
	if (likely(cpu && record->type != KI_GAP))
		take_record(trace, cpu, record);
	else if (cpu)
		cpu_gap(trace, cpu, (const void *)record);
	return true;
}

bool trace_feed(struct trace *trace, const struct ki_header *const *records, size_t count)
{
	for (size_t done = 0; done < count; done++) {
		if (is_call_record(records[done]))
			done += calls_feed(trace, records + done, count - done);
		if (done < count && !take(trace, records[done]))
			break;
	}
	return !trace->past_window;
}

const struct trace_step *trace_step(struct trace *trace, const struct ki_header *record)
{
	if (unlikely(trace->tasks.count > trace->tasks_before_purge) && trace->config.states_only) {
		books_forget_dead_tasks(trace);
		trace->tasks_before_purge = 2 * trace->tasks.count + MIN_TASKS_TO_PURGE;
	}
	trace->step = (struct trace_step){ TRACE_NO_LATENCY, TRACE_NO_LATENCY };
	take(trace, record);
	return &trace->step;
}
