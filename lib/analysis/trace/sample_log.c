// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/trace/sample_log.h"

#include "analysis/trace/wait_stacks.h"
#include "base/must.h"

#define SWITCH_EVENT "context-switches"
/* The ids of the stacks that the trace itself has are lower. */
#define FIRST_STACK_ID (1U << 31)

/* By name, because a hybrid CPU has the event once for each kind of core. */
static bool is_clock(const struct sample_log *log, u32 event)
{
	return log->clock && !strcmp(log->profile->events.items[event].name, log->clock->name);
}

static int log_sample(void *context, const struct profile_sample *sample, struct err *err)
{
	struct sample_log *log = context;
	u32 event = sample->stack.event;

	for (const struct trace_observer *observer = log->observers; observer;
	     observer = observer->next)
		if (observer->scanned)
			observer->scanned(observer->context, sample);
	if (is_clock(log, event) || !strcmp(log->profile->events.items[event].name, SWITCH_EVENT))
		*array_push(&log->samples) = (struct logged_sample){
			.time = sample->time,
			.weight = sample->stack.weight,
			.stack = profile_add(log->profile, &sample->stack),
			.selected = sample->selected,
		};
	return 0;
}

static void log_other(void *context, const struct rec_header *record)
{
	struct sample_log *log = context;

	if (log->wait_stacks)
		wait_stacks_take(log->wait_stacks, record);
	if (log->probe_calls)
		probe_log_take(log->probe_calls, record);
}

static int by_time(const void *left, const void *right)
{
	const struct logged_sample *a = left, *b = right;

	return compare(a->time, b->time) ?: compare(a->stack, b->stack);
}

int sample_log_load(struct sample_log *log, struct input *input, struct err *err)
{
	int ret = profile_open(&log->profile, input, err);
	size_t count;

	if (ret || !input_is_ours(input))
		return ret;
	log->clock = profile_clock(log->profile);
	log->profile->visits_all = true;
	log->profile->other_records = log_other;
	log->profile->other_context = log;
	ret = profile_scan(log->profile, log_sample, log, err);
	if (log->wait_stacks)
		wait_stacks_sort(log->wait_stacks);
	if (log->probe_calls)
		probe_log_sort(log->probe_calls);
	array_sort(&log->samples, by_time);
	count = log->nr_stacks = log->profile->stacks.count;
	log->unpacked = g_new(struct profile_stack, count);
	log->stacks = g_new(struct trace_stack, count);
	log->tallies = g_new0(struct trace_tally, count);
	for (size_t i = 0; i < count; i++) {
		struct profile_stack *stack = &log->unpacked[i];

		*stack = profile_stack(log->profile, i);
		stack->calls.frames = g_memdup2(stack->calls.frames,
						stack->calls.depth * sizeof(*stack->calls.frames));
		log->stacks[i] = (struct trace_stack){ .id = FIRST_STACK_ID + i,
						       .pid = stack->task->pid,
						       .sample = stack };
	}
	stack_store_free(&log->profile->stacks);
	return ret;
}

void sample_log_free(struct sample_log *log)
{
	profile_free(log->profile);
	array_free(&log->samples);
	for (size_t i = 0; i < log->nr_stacks; i++)
		g_free((void *)log->unpacked[i].calls.frames);
	g_free(log->unpacked);
	g_free(log->stacks);
	g_free(log->tallies);
}

void sample_log_feed(struct sample_log *log, struct trace *trace)
{
	const struct logged_sample *sample = &log->samples.items[log->next++];
	const struct trace_stack *stack = &log->stacks[sample->stack];
	struct trace_tally *tally = &log->tallies[sample->stack];
	const struct trace_task *task = NULL;

	if (!is_clock(log, stack->sample->event)) {
		if (trace)
			trace_switch_sample(trace, sample->time, stack);
		return;
	}
	if (trace)
		task = trace_clock_sample(trace, sample->time, stack, sample->weight,
					  log->clock->is_time);
	if (!sample->selected)
		return;
	tally->count++;
	tally->profile.weight += sample->weight;
	tally->top_task = task ?: tally->top_task;
}

const struct trace_tally *sample_log_tallies(struct sample_log *log, bool only_selected_tasks)
{
	struct trace_tally *list = NULL;

	for (size_t i = log->nr_stacks; i--;) {
		struct trace_tally *tally = &log->tallies[i];

		if (!tally->count ||
		    (only_selected_tasks && !(tally->top_task && tally->top_task->selected)))
			continue;
		tally->of.stack = &log->stacks[i];
		tally->tasks = 1;
		tally->next = list;
		list = tally;
	}
	return list;
}
