// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The trace knows exactly how long each thread ran, but not where; the samples know where, in
 * proportion. So a thread's run time is shared out among its samples, and its time off the CPU
 * goes to the stacks on which it left.
 */
#include "analysis/alltime.h"

#include <fnmatch.h>

#include "analysis/profile/scan.h"
#include "analysis/switch_stacks.h"
#include "base/options.h"
#include "recording/stream.h"
#include "base/must.h"

#define UNCOUNTED (~0U)
#define MOST_FRAMES (2 * REC_MAX_DEPTH)

/* All of one task's time in one state after leaving the CPU on one stack. */
struct wait {
	const struct trace_task *task;
	const struct trace_stack *stack;
	enum trace_state state;
	u64 first_seen;
	u64 ns;
	const struct user_stack *user; /* if not NULL, better than the user part of stack */
};

struct join {
	struct profile *profile;
	u32 events[TRACE_STATES]; /* where each state's time goes, or UNCOUNTED */
	const char *clock; /* the name of the event whose samples follow CPU time, or NULL */
	size_t nr_recorded_events;
	bool traced;
	struct map sampled; /* tid: the sum of its clock samples' periods */
	struct map ran; /* tid: nanoseconds */
	struct map ran_on_cpus; /* task id: nanoseconds on the selected CPUs, if some are */
	ARRAY(struct wait) waits;
	struct map wait_index;
	struct switch_stacks *switches; /* or NULL */
	struct map left_at; /* task id: when it last left a CPU */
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

static bool counts_cycles(const char *event)
{
	static const char *const patterns[] = { "cycles",
						"cpu-cycles",
						"ref-cycles",
						"*clk_unhalted*",
						"unhalted_*_cycles",
						"*not_halted*",
						"global_power_events*" };

	for (size_t i = 0; i < ARRAY_SIZE(patterns); i++)
		if (!fnmatch(patterns[i], event, FNM_CASEFOLD))
			return true;
	return false;
}

static const struct profile_event *find_clock(const struct profile *profile)
{
	const struct profile_event *cycles = NULL;

	for (size_t i = 0; input_is_ours(profile->input) && i < profile->events.count; i++) {
		const struct profile_event *event = &profile->events.items[i];

		if (event->selected && event->is_time)
			return event;
		if (event->selected && !cycles && counts_cycles(event->name))
			cycles = event;
	}
	return cycles;
}

/* By name, because a hybrid CPU has the event once for each kind of core. */
static bool is_clock(const struct join *join, u32 event)
{
	return join->clock && event < join->nr_recorded_events &&
	       !strcmp(join->profile->events.items[event].name, join->clock);
}

static struct wait *find_wait(struct join *join, const struct wait *like)
{
	u64 key = hash_mix(
		hash_mix(hash_mix((uintptr_t)like->task, like->state), (uintptr_t)like->stack),
		(uintptr_t)like->user);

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
	else if (join->switches)
		must(map_set(&join->left_at, task->id, interval->end));
	if (join->events[interval->state] == UNCOUNTED || !filter_cpu(filter, interval->cpu))
		return;
	if (interval->state == TRACE_RUN) {
		if (filter->cpus.count)
			must(map_add(&join->ran_on_cpus, task->id, ns));
		return;
	}
	if (wait.stack && join->switches)
		wait.user = switch_stacks_find(join->switches, task->tid,
					       map_get(&join->left_at, task->id) ?: interval->start,
					       interval->end);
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

static u32 locate_wait(struct symbols *symbols, const struct wait *wait,
		       const struct location *frames[MOST_FRAMES])
{
	const struct trace_stack *stack = wait->stack;
	u32 depth = 0;

	if (stack)
		depth = symbols_locate_stack(symbols, stack->pid, stack->time, stack->words,
					     min(stack->depth, (u32)REC_MAX_DEPTH), frames);
	if (!wait->user)
		return depth;
	while (depth && !image_is_kernel(frames[depth - 1]->symbol->image))
		depth--;
	memcpy(frames + depth, wait->user->frames, wait->user->depth * sizeof(*frames));
	return depth + wait->user->depth;
}

/* Adds time on a stack of the trace's, which may be NULL, and below it on a frame named label. */
static void add_traced(struct join *join, const struct wait *wait, const char *label)
{
	struct profile *profile = join->profile;
	const struct selection *selection = profile->input->selection;
	const struct trace_task *task = wait->task;
	const struct location *found[MOST_FRAMES], *frames[MOST_FRAMES + 1];
	struct profile_stack stack = { .cpu = ID_ALL, .frames = frames };
	bool named = input_is_ours(profile->input) &&
		     symbols_task_name(profile->input->symbols, task->tid, wait->first_seen);
	u32 depth;

	if (!task->selected)
		return;
	depth = locate_wait(profile->input->symbols, wait, found);
	stack.truncated = wait->user && wait->user->truncated;
	if (label)
		frames[stack.depth++] = symbols_pseudo(profile->input->symbols, label);
	for (u32 i = 0; i < depth; i++) {
		/* How the kernel came to preempt a task says nothing of why it waited. */
		bool hidden = image_is_kernel(found[i]->symbol->image) ?
				      selection->no_kernel || wait->state == TRACE_RUNQ :
				      selection->no_user;

		if (!hidden)
			frames[stack.depth++] = found[i];
	}
	if (!stack.depth)
		frames[stack.depth++] = symbols_pseudo(profile->input->symbols, "[no stack]");
	stack.task = profile_task(profile, task->pid, task->tid, wait->first_seen,
				  named || !task->comm[0] ? NULL : task->comm);
	if (selection_has_image(selection, stack.task->program, frames[0]->symbol->image))
		add_time(join, wait->state, &stack, wait->ns);
}

/* Without samples, a task's run time is shared among the trace's hardclock stacks. */
static void add_unsampled(struct join *join, const struct trace_task *task)
{
	u64 ns = run_time(join, task), ticks = trace_tallies_count(task->tallies[TALLY_PROFILE]);
	struct wait run = { .task = task, .state = TRACE_RUN, .first_seen = task->end, .ns = ns };

	if (!ticks) {
		add_traced(join, &run, "[not sampled]");
		return;
	}
	tally_for_each(task->tallies[TALLY_PROFILE], tally) {
		run.stack = tally->of.stack;
		run.ns = (u64)((double)ns * tally->count / ticks);
		add_traced(join, &run, NULL);
	}
}

static int sum_periods(const struct rec_header *record, void *context, struct err *err)
{
	const struct rec_sample *sample = (const void *)record;
	struct join *join = context;
	const struct filter *filter = &join->profile->input->filter;

	if (record->type == REC_SAMPLE && is_clock(join, sample->event) &&
	    filter_cpu(filter, sample->cpu) && filter_time(filter, record->time))
		must(map_add(&join->sampled, record->tid, sample->period));
	return 0;
}

static int add_sample(void *context, const struct profile_sample *sample, struct err *err)
{
	struct join *join = context;
	struct profile_stack stack = sample->stack;
	u32 tid = stack.task->tid;
	double ns = stack.weight;

	if (!tid || !is_clock(join, stack.event) || join->events[TRACE_RUN] == UNCOUNTED)
		return 0;
	if (join->traced)
		ns *= (double)map_get(&join->ran, tid) / max(map_get(&join->sampled, tid), 1ULL);
	add_time(join, TRACE_RUN, &stack, (u64)(ns + 0.5));
	return 0;
}

static int add_run_time(struct join *join, const struct trace_result *result, struct err *err)
{
	struct trust ignored = { 0 }; /* the scan of the same files will tell */
	int ret = 0;

	if (join->clock)
		ret = stream_read(&join->profile->input->recording.dir, STREAM_SAMPLES, sum_periods,
				  join, &ignored, err);
	trust_free(&ignored);
	for (size_t i = 0; !ret && i < result->tasks.count; i++) {
		const struct trace_task *task = result->tasks.items[i];

		if (!map_get(&join->sampled, task->tid))
			add_unsampled(join, task);
		else
			must(map_add(&join->ran, task->tid, run_time(join, task)));
	}
	return ret;
}

static int add_trace(struct join *join, struct trace_report **report, struct err *err)
{
	static const char *const labels[TRACE_STATES] = {
		[TRACE_RUNQ] = "[run queue]",
		[TRACE_UNKNOWN] = "[unknown time]",
	};
	struct trace_observer observer = { .interval = note_interval, .context = join };
	int ret = switch_stacks_load(&join->switches, join->profile, err) ?:
			  trace_load(report, join->profile->input, &observer, 0, err);

	for (size_t i = 0; !ret && i < join->waits.count; i++) {
		const struct wait *wait = &join->waits.items[i];

		add_traced(join, wait, labels[wait->state]);
	}
	if (ret || join->events[TRACE_RUN] == UNCOUNTED)
		return ret;
	return add_run_time(join, (*report)->result, err);
}

static void warn_of_one_mode(const struct join *join)
{
	for (u32 i = 0; i < join->nr_recorded_events; i++) {
		const struct manifest_event *event;

		if (!is_clock(join, i))
			continue;
		event = &join->profile->input->recording.manifest.events.items[i];
		if (!event->kernel || !event->user)
			profile_warn(
				join->profile,
				"only %s code was sampled, so it is charged with all time on the CPU",
				event->user ? "user" : "kernel");
	}
}

static void count_microseconds(struct profile *profile, size_t first_event)
{
	for (size_t i = 0; i < profile->stacks.count; i++) {
		struct profile_stack *stack = &profile->stacks.items[i];

		if (stack->event < first_event)
			continue;
		stack->samples = (stack->weight + NS_PER_US / 2) / NS_PER_US;
		profile->events.items[stack->event].samples += stack->samples;
	}
}

static struct join join_start(struct profile *profile)
{
	const struct profile_event *clock = find_clock(profile);

	return (struct join){ .profile = profile,
			      .clock = clock ? clock->name : NULL,
			      .nr_recorded_events = profile->events.count,
			      .traced = true };
}

static int join_load(struct join *join, struct trace_report **report, struct err *err)
{
	int ret = 0;

	if (join->profile->input->selection->last_address)
		return fail(err, -EINVAL,
			    "time off the CPU has no address; leave out --address-range");
	if (join->traced)
		ret = add_trace(join, report, err);
	ret = ret ?: profile_scan(join->profile, add_sample, join, err);
	if (join->traced && join->events[TRACE_RUN] != UNCOUNTED)
		warn_of_one_mode(join);
	count_microseconds(join->profile, join->nr_recorded_events);
	array_free(&join->waits);
	map_free(&join->wait_index);
	switch_stacks_free(join->switches);
	map_free(&join->left_at);
	map_free(&join->sampled);
	map_free(&join->ran);
	map_free(&join->ran_on_cpus);
	return ret;
}

int alltime_load(struct profile *profile, enum time_kind kind, struct err *err)
{
	static const char *const names[] = { "cpu-us", "off-cpu-us", "wall-us" };
	const struct profile_event *clock = find_clock(profile);
	struct join join = join_start(profile);
	struct trace_report *report = NULL;
	u32 event;
	int ret;

	/* A timer's periods are time already. */
	if (kind == TIME_CPU && !input_has_trace(profile->input)) {
		if (!clock || !clock->is_time)
			return fail(
				err, -EINVAL,
				"the samples in %s are not in units of time; leave out --time, or record with --trace",
				profile->input->path);
		join.traced = false;
	}
	event = profile_add_event(profile, names[kind], true);
	join.events[TRACE_RUN] = kind == TIME_OFF_CPU ? UNCOUNTED : event;
	join.events[TRACE_RUNQ] = join.events[TRACE_SLEEP] = kind == TIME_CPU ? UNCOUNTED : event;
	join.events[TRACE_UNKNOWN] = kind == TIME_WALL ? event : UNCOUNTED;
	ret = join_load(&join, &report, err);
	for (u32 i = 0; i < event; i++)
		profile->events.items[i].selected = false;
	trace_report_free(report);
	return ret;
}

int alltime_load_states(struct profile *profile, u32 *first_event, struct trace_report **report,
			struct err *err)
{
	struct join join = join_start(profile);

	for (int state = 0; state < TRACE_STATES; state++)
		join.events[state] = profile_add_event(profile, trace_state_names[state], true);
	*first_event = join.events[0];
	return join_load(&join, report, err);
}
