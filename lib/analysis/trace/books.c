// SPDX-License-Identifier: GPL-2.0-or-later
/* Closes the books, gathers what the filter selects into the result, and opens new ones. */
#include "analysis/trace/state.h"
#include "analysis/trace/wait_stacks.h"

/* A sleeper that was woken during a gap would have run again within this time. */
#define WOKEN_SHOWS_NS NS_PER_S

/* A followed task with no record has either slept or run all along, and a running one is sampled.
 */
static bool never_woke(const struct trace *trace, const struct tracked_task *task)
{
	const struct trace_setup *config = &trace->config;

	if (task->seen)
		return false;
	return trace_has(trace, KI_HARDCLOCK) ||
	       (config->has_samples && !config->filter.cpus.count &&
		!task->pub.tallies[TALLY_SAMPLE]) ||
	       wait_stacks_found_asleep(config->wait_stacks, task->pub.tid);
}

static void close_task(struct trace *trace, struct tracked_task *task)
{
	u64 blind_until = account_blind_until(trace, task);
	bool blinded = blind_until;
	enum trace_state state = task->state;
	struct trace_interval last;

	if (never_woke(trace, task))
		state = TRACE_SLEEP;
	else if (blinded && (state != TRACE_SLEEP ||
			     blind_until > trace->now - min(trace->now, WOKEN_SHOWS_NS)))
		state = TRACE_UNKNOWN;
	if (task->exited && (blinded || task->state == TRACE_UNKNOWN)) {
		account_end_life(trace, task);
		return;
	}
	last = account_start(task, state, trace->now);
	last.open_ended = true;
	task->pub.open_end = account_close(trace, task, &last) && state == TRACE_SLEEP;
	if (blinded && state == TRACE_UNKNOWN)
		task->state = state;
}

void books_close(struct trace *trace)
{
	for (u32 i = 0; i < trace->cpu_limit; i++)
		if (trace->cpus[i])
			cpu_close(trace, trace->cpus[i]);
	for (size_t i = 0; i < trace->tasks.count; i++) {
		struct tracked_task *task = trace->tasks.items[i];

		/* In a trace of the whole machine, one that left no record is not reported. */
		if (!task->pub.dead && task->state != TRACE_RUN &&
		    (task->seen || trace_is_filtered(trace)))
			close_task(trace, task);
	}
	disks_close(trace);
	serial_close(trace);
	trace->result.end = trace->now;
}

static void sum_tallies(struct trace *trace, const struct tracked_task *task)
{
	for (int kind = 0; kind < TALLY_KINDS; kind++)
		if (kind != TALLY_WAKER && kind != TALLY_WAKEE && kind != TALLY_RIVAL &&
		    kind != TALLY_SAMPLE)
			tally_sum(trace, kind, task);
}

static void list_as_disk_user(const struct tracked_task *task)
{
	tally_for_each(task->pub.tallies[TALLY_DISK], requests)
		*array_push(&((struct trace_disk *)requests->of.disk)->users) = requests;
}

static void gather_tasks(struct trace *trace)
{
	const struct filter *filter = &trace->config.filter;
	struct map named = { 0 };

	for (size_t i = 0; i < trace->tasks.count; i++) {
		struct tracked_task *task = trace->tasks.items[i];
		const struct ki_task_name *name = ki_names_task(trace->config.names, task->pub.tid);

		if (!task->pub.pid && name)
			task->pub.pid = name->pid;
		task_select(trace, task);
		task->pub.selected &= (task->seen || trace_task_span(&task->pub)) &&
				      (task->visited_cpu || !filter->cpus.count) &&
				      (task->used_disk || !filter->devs.count);
		/* A disk's requests add up, though a worker that is not followed issued some. */
		if (task->pub.selected || !filter_names_tasks(filter))
			list_as_disk_user(task);
		if (!task->pub.selected)
			continue;
		*array_push(&trace->result.tasks) = &task->pub;
		sum_tallies(trace, task);
		if (task->process && !task->pub.dead && !map_get(&named, task->process->image)) {
			descriptors_name(trace, task->process);
			must(map_set_pointer(&named, task->process->image, task));
		}
	}
	if (!filter_names_tasks(filter)) {
		sum_tallies(trace, &trace->nobody);
		list_as_disk_user(&trace->nobody);
	}
	map_free(&named);
}

static void add_to_container(struct trace_container *container, const struct trace_task *task)
{
	container->tasks++;
	container->held_ns += task->held_ns;
	for (int state = 0; state < TRACE_STATES; state++)
		container->state_ns[state] += task->state_ns[state];
	container->syscalls += trace_tallies_count(task->tallies[TALLY_SYSCALL]);
	tally_for_each(task->tallies[TALLY_DISK], disk) {
		container->disk.reads += disk->io.reads;
		container->disk.writes += disk->io.writes;
		container->disk.read_bytes += disk->io.read_bytes;
		container->disk.write_bytes += disk->io.write_bytes;
	}
}

static void gather_containers(struct trace *trace)
{
	struct trace_result *result = &trace->result;
	struct map places = { 0 };

	for (size_t i = 0; i < result->tasks.count; i++) {
		const char *cgroup = result->tasks.items[i]->cgroup;
		u64 key = cgroup ? hash_bytes(0, cgroup, strlen(cgroup)) : 0;

		if (!map_get(&places, key)) {
			struct trace_container container = {
				.cgroup = cgroup,
				.name = cgroup ? ki_names_container(trace->config.names, cgroup) :
						 NULL,
			};

			*array_push(&result->containers) = container;
			must(map_set(&places, key, result->containers.count));
		}
		add_to_container(&result->containers.items[map_get(&places, key) - 1],
				 result->tasks.items[i]);
	}
	map_free(&places);
}

static bool disk_is_used(const struct trace_disk *disk)
{
	for (int op = 0; op < TRACE_OPS; op++)
		if (disk->ops[op].count)
			return true;
	return disk->unknown_requests;
}

static void gather_devices(struct trace *trace)
{
	const struct filter *filter = &trace->config.filter;
	struct trace_result *result = &trace->result;

	for (u32 i = 0; i < trace->cpu_limit; i++)
		if (trace->cpus[i] && filter_cpu(filter, i))
			*array_push(&result->cpus) = &trace->cpus[i]->pub;
	for (size_t i = 0; i < trace->irq_list.count; i++) {
		struct trace_irq *irq = trace->irq_list.items[i];

		if (irq->count && filter_cpu(filter, irq->cpu))
			*array_push(&result->irqs) = irq;
	}
	for (size_t i = 0; i < trace->disk_list.count; i++)
		if (disk_is_used(&trace->disk_list.items[i]->pub) &&
		    filter_dev(filter, trace->disk_list.items[i]->pub.dev))
			*array_push(&result->disks) = &trace->disk_list.items[i]->pub;
}

int trace_finish(struct trace *trace, const struct trace_result **result, struct err *err)
{
	if (trace->edge && !trace->in_window)
		return fail(err, -ERANGE, "the trace lasts only %s; give an earlier --from",
			    format_ns(trace->now - trace->origin).text);
	books_close(trace);
	samples_split_modes(trace);
	for (size_t i = 0; i < ARRAY_SIZE(trace->result.type_counts); i++)
		trace->result.records += trace->result.type_counts[i];
	gather_tasks(trace);
	gather_containers(trace);
	gather_devices(trace);
	findings_make(trace);
	*result = &trace->result;
	return 0;
}

void books_free_result(struct trace *trace)
{
	struct trace_result *result = &trace->result;

	for (size_t i = 0; i < trace->disk_list.count; i++)
		array_free(&trace->disk_list.items[i]->pub.users);
	findings_clear(result);
	serial_clear(&result->serial);
	array_free(&result->tasks);
	array_free(&result->cpus);
	array_free(&result->disks);
	array_free(&result->irqs);
	array_free(&result->containers);
}

static void restart_task(struct trace *trace, struct tracked_task *task)
{
	zero_from(&task->pub, start);
	task_begin_span(task, trace->now);
	task->pub.open_start = task->pub.open_end = false;
	memset(task->recent_calls, 0, sizeof(task->recent_calls));
	memset(task->recent_files, 0, sizeof(task->recent_files));
	task->faulted_file = NULL;
	task->retried_futex = 0;
	task->used_disk = false;
	task->visited_cpu =
		task->state == TRACE_RUN && filter_cpu(&trace->config.filter, task->pub.cpu);
	task->mode_run_ns = 0;
	task->any_idle_ns = cpus_any_idle_ns(trace);
	/* A wakeup during the call must still be later than the call's new start. */
	task->woken_running = task->woken_running > task->call.start ? trace->now + 1 : 0;
	task->call.start = trace->now;
	zero_from(&task->call, waited_ns);
	task_select(trace, task);
}

static void restart_devices(struct trace *trace)
{
	for (u32 i = 0; i < trace->cpu_limit; i++)
		if (trace->cpus[i])
			zero_from(&trace->cpus[i]->pub, records);
	for (size_t i = 0; i < trace->irq_list.count; i++)
		zero_from(trace->irq_list.items[i], count);
}

/* No tally may point at them. */
void books_forget_dead_tasks(struct trace *trace)
{
	size_t kept = 0;

	disks_forget_dead_tasks(trace);
	serial_prune(trace);
	for (u32 i = 0; i < trace->cpu_limit; i++) {
		if (!trace->cpus[i])
			continue;
		trace->cpus[i]->slices.count = 0;
		trace->cpus[i]->flush.issuer = NULL;
	}
	for (size_t i = 0; i < trace->tasks.count; i++) {
		struct trace_task *task = &trace->tasks.items[i]->pub;

		if (task->parent && task->parent->dead)
			task->parent = NULL;
	}
	for (size_t i = 0; i < trace->tasks.count; i++) {
		struct tracked_task *task = trace->tasks.items[i];

		if (task->pub.dead)
			task_free(trace, task);
		else
			trace->tasks.items[kept++] = task;
	}
	trace->tasks.count = kept;
}

void trace_restart(struct trace *trace)
{
	struct trace_result *result = &trace->result;

	books_free_result(trace);
	*result = (struct trace_result){
		.start = trace->now,
		.end = trace->now,
		.window_ns = trace->now - trace->origin,
		.types = result->types,
		.features = result->features,
		.matched_task = result->matched_task,
	};
	trace->epoch = trace->now;
	tally_clear(trace);
	disks_restart(trace);
	books_forget_dead_tasks(trace);
	for (size_t i = 0; i < trace->tasks.count; i++)
		restart_task(trace, trace->tasks.items[i]);
	zero_from(&trace->nobody.pub, start);
	restart_devices(trace);
}
