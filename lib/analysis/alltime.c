// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The trace knows exactly how long each thread ran, but not where; the samples know where, in
 * proportion. So a thread's run time is shared out among its samples, and its time off the CPU
 * goes to the stacks on which it left.
 */
#include "analysis/alltime.h"

#include "analysis/profile/scan.h"
#include "base/options.h"

#define UNCOUNTED (~0U)
/* The trace measures waits, but they jitter. They get the noise of samples of this period. */
#define WAIT_NOISE_NS (250 * NS_PER_US)
#define HARDCLOCK_NS (10 * NS_PER_MS)

/* All of one task's time in one state after leaving the CPU on one stack. */
struct wait {
	const struct trace_task *task;
	const struct trace_stack *stack;
	enum trace_state state;
	u64 first_seen;
	u64 ns;
};

struct join {
	struct profile *profile;
	u32 events[TRACE_STATES]; /* where each state's time goes, or UNCOUNTED */
	struct map ran_on_cpus; /* task id: nanoseconds on the selected CPUs, if some are */
	ARRAY(struct wait) waits;
	struct map wait_index;
};

int parse_time_kind(const char *text, enum time_kind *kind, struct err *err)
{
	static const char *const names[] = { "cpu", "off-cpu", "wall", NULL };
	int ret = parse_choice("--time", text, names, err);

	if (ret < 0)
		return ret;
	*kind = ret;
	return 0;
}

static struct wait *find_wait(struct join *join, const struct wait *like)
{
	u64 key = hash_mix(hash_mix((uintptr_t)like->task, like->state), (uintptr_t)like->stack);

	if (!map_get(&join->wait_index, key)) {
		*array_push(&join->waits) = *like;
		must(map_set(&join->wait_index, key, join->waits.count));
	}
	return &join->waits.items[map_get(&join->wait_index, key) - 1];
}

static void note_interval(void *context, const struct trace_interval *interval)
{
	const struct trace_task *task = interval->task;
	struct wait wait = { .task = task,
			     .state = interval->state,
			     .first_seen = interval->start };
	struct join *join = context;
	const struct filter *filter = &join->profile->input->filter;
	u64 ns = interval->end - interval->start;

	if (interval->state == TRACE_RUNQ || interval->state == TRACE_SLEEP)
		wait.stack = interval->stack;
	if (join->events[interval->state] == UNCOUNTED || !filter_cpu(filter, interval->cpu))
		return;
	if (interval->state == TRACE_RUN) {
		if (filter->cpus.count)
			must(map_add(&join->ran_on_cpus, task->id, ns));
		return;
	}
	find_wait(join, &wait)->ns += ns;
}

/* The trace's own books are of all the CPUs that a task used. */
static u64 run_time(const struct join *join, const struct trace_task *task)
{
	if (join->profile->input->filter.cpus.count)
		return map_get(&join->ran_on_cpus, task->id);
	return task->state_ns[TRACE_RUN];
}

static void add_time(struct join *join, enum trace_state state, struct profile_stack *stack, u64 ns)
{
	stack->event = join->events[state];
	stack->samples = 0;
	stack->weight = ns;
	if (ns)
		profile_add(join->profile, stack);
}

bool alltime_stack(struct profile *profile, const struct trace_task *task, enum trace_state state,
		   const struct trace_stack *traced, u64 time,
		   const struct location *room[ALLTIME_MAX_FRAMES], struct profile_stack *stack)
{
	static const char *const labels[TRACE_STATES] = {
		[TRACE_RUN] = "[not sampled]",
		[TRACE_RUNQ] = "[run queue]",
		[TRACE_UNKNOWN] = "[unknown time]",
	};
	struct input *input = profile->input;
	const struct selection *selection = input->selection;
	bool named = input_is_ours(input) && symbols_task_name(input->symbols, task->tid, time);
	struct call_stack found = trace_stack_resolve(input->symbols, traced, room + 1);
	u32 depth = 0;

	if (labels[state] && !(state == TRACE_RUN && traced))
		room[depth++] = symbols_pseudo(input->symbols, labels[state]);
	for (u32 i = 0; i < found.depth; i++) {
		/* How the kernel came to preempt a task says nothing of why it waited. */
		bool hidden = image_is_kernel(found.frames[i]->symbol->image) ?
				      selection->no_kernel || state == TRACE_RUNQ :
				      selection->no_user;

		if (!hidden)
			room[depth++] = found.frames[i];
	}
	if (!depth)
		room[depth++] = symbols_pseudo(input->symbols, "[no stack]");
	*stack = (struct profile_stack){
		.cpu = ID_ALL,
		.task = profile_task(profile, task->pid, task->tid, time,
				     named || !task->comm[0] ? NULL : task->comm),
		.calls = { room, depth, found.truncated && !selection->no_user },
	};
	return selection_has_image(selection, stack->task->program, room[0]->symbol->image);
}

static void add_traced(struct join *join, const struct wait *wait)
{
	bool by_ticks = wait->state == TRACE_RUN && wait->stack;
	const struct location *room[ALLTIME_MAX_FRAMES];
	struct profile_stack stack;

	if (!wait->task->selected || !alltime_stack(join->profile, wait->task, wait->state,
						    wait->stack, wait->first_seen, room, &stack))
		return;
	stack.variance = (double)wait->ns * (double)(by_ticks ? HARDCLOCK_NS : WAIT_NOISE_NS);
	add_time(join, wait->state, &stack, wait->ns);
}

bool alltime_shows_sample(const struct profile *profile, const struct profile_stack *sample)
{
	const struct image *program = sample->task->program;
	const struct image *image = sample->calls.frames[0]->symbol->image;

	return selection_has_image(profile->input->selection, program, image) &&
	       recorded_keeps(profile, program, image);
}

static void add_sampled(struct join *join, const struct trace_tally *samples, u64 ns)
{
	const struct profile_stack *sample = samples->of.stack->sample;
	struct profile_stack stack = *sample;

	if (!alltime_shows_sample(join->profile, sample))
		return;
	stack.task = profile_intern_task(join->profile, sample->task);
	stack.variance = (double)ns * (double)ns / (double)samples->count;
	add_time(join, TRACE_RUN, &stack, ns);
}

/* A task that has no samples may still have the trace's hardclock stacks. */
static void add_run_time(struct join *join, const struct trace_task *task)
{
	const struct trace_tally *list =
		task->tallies[TALLY_SAMPLE] ?: task->tallies[TALLY_PROFILE];
	u64 ns = run_time(join, task), whole = trace_tallies_weight(list), so_far = 0, shared = 0;
	struct wait run = { .task = task, .state = TRACE_RUN, .first_seen = task->end, .ns = ns };

	if (!whole)
		add_traced(join, &run);
	tally_for_each(whole ? list : NULL, tally) {
		so_far += tally->profile.weight;
		run.stack = tally->of.stack;
		run.ns = (u64)((double)ns * ((double)so_far / (double)whole)) - shared;
		shared += run.ns;
		if (trace_stack_is_sample(run.stack))
			add_sampled(join, tally, run.ns);
		else
			add_traced(join, &run);
	}
}

static void warn_of_one_mode(const struct profile *profile)
{
	const struct profile_event *clock = profile_clock(profile);
	const struct manifest *manifest = &profile->input->recording.manifest;
	size_t index = clock ? (size_t)(clock - profile->events.items) : manifest->events.count;
	const struct manifest_event *event;

	if (index >= manifest->events.count)
		return;
	event = &manifest->events.items[index];
	if (!event->kernel || !event->user)
		profile_warn(profile,
			     "only %s code was sampled, so it is charged with all time on the CPU",
			     event->user ? "user" : "kernel");
}

static void count_microseconds(struct profile *profile, size_t first_event)
{
	for (size_t i = 0; i < profile->stacks.count; i++) {
		struct stored_stack *stack = &profile->stacks.items[i];

		if (stack->event < first_event)
			continue;
		stack->samples = (stack->weight + NS_PER_US / 2) / NS_PER_US;
		profile->events.items[stack->event].samples += stack->samples;
	}
}

int alltime_trace(struct profile *profile, const struct trace_observer *observer, bool counts_run,
		  struct trace_report **report, struct err *err)
{
	struct input *input = profile->input;

	if (input->selection->last_address)
		return fail(err, -EINVAL,
			    "time off the CPU has no address; leave out --address-range");
	if (!input_has_trace(input))
		return fail(err, -ENOENT,
			    "%s has no trace to tell of time off the CPU; record with --trace",
			    input->path);
	if (counts_run) {
		/* Run time from before the oldest sample that was kept would go to the wrong code.
		 */
		input->filter.from = max(input->filter.from, input->kept_since);
		warn_of_one_mode(profile);
	}
	return trace_load(report, input, observer, 0, err);
}

static int join_trace(struct join *join, struct err *err)
{
	__cleanup(cleanup_trace_report) struct trace_report *report = NULL;
	struct trace_observer observer = { .interval = note_interval, .context = join };
	bool counts_run = join->events[TRACE_RUN] != UNCOUNTED;
	int ret = alltime_trace(join->profile, &observer, counts_run, &report, err);

	for (size_t i = 0; !ret && i < join->waits.count; i++)
		add_traced(join, &join->waits.items[i]);
	for (size_t i = 0; !ret && counts_run && i < report->result->tasks.count; i++)
		add_run_time(join, report->result->tasks.items[i]);
	array_free(&join->waits);
	map_free(&join->wait_index);
	map_free(&join->ran_on_cpus);
	return ret;
}

/* Without a trace, a timer's periods are the time. */
static int add_timer_sample(void *context, const struct profile_sample *sample, struct err *err)
{
	struct join *join = context;
	struct profile_stack stack = sample->stack;

	if (stack.task->tid &&
	    &join->profile->events.items[stack.event] == profile_clock(join->profile))
		add_time(join, TRACE_RUN, &stack, stack.weight);
	return 0;
}

int alltime_load(struct profile *profile, enum time_kind kind, struct err *err)
{
	static const char *const names[] = { "cpu-us", "off-cpu-us", "wall-us" };
	const struct profile_event *clock = profile_clock(profile);
	bool by_timer = kind == TIME_CPU && !input_has_trace(profile->input);
	struct join join = { profile };
	u32 event;
	int ret;

	if (by_timer && (!clock || !clock->is_time))
		return fail(
			err, -EINVAL,
			"the samples in %s are not in units of time; leave out --time, or record with --trace",
			profile->input->path);
	event = profile_add_event(profile, names[kind], true);
	join.events[TRACE_RUN] = kind == TIME_OFF_CPU ? UNCOUNTED : event;
	join.events[TRACE_RUNQ] = join.events[TRACE_SLEEP] = kind == TIME_CPU ? UNCOUNTED : event;
	join.events[TRACE_UNKNOWN] = kind == TIME_WALL ? event : UNCOUNTED;
	ret = by_timer ? profile_scan(profile, add_timer_sample, &join, err) :
			 join_trace(&join, err);
	count_microseconds(profile, event);
	for (u32 i = 0; i < event; i++)
		profile->events.items[i].selected = false;
	return ret;
}
