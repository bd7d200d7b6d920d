// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/trace/why.h"

#include <stdint.h>

#include "base/map.h"
#include "base/must.h"
#include "base/must.h"

/* The latest intervals of all tasks are kept, in a ring; a longer sleep is explained in part. */
#define HISTORY_SIZE (1U << 20)
#define MAX_NODES 200000

/* Entries are numbered from 1, and 0 is none. */
struct entry {
	u64 start, end;
	u64 previous; /* the same task's */
	u64 wakers_latest; /* the waker's last closed interval when it woke this task */
	const struct trace_stack *stack;
	union {
		const struct trace_task *waker;
		u32 dev;
	};
	u8 state, cause;
	bool held;
};

struct past_sample {
	u64 time;
	const struct trace_stack *stack;
};

typedef ARRAY(struct past_sample) past_samples;

struct explainer {
	struct why why;
	ARRAY(struct entry) history; /* count is not used */
	u64 entries;
	struct map latest; /* by task id */
	struct map nodes;
	struct map samples; /* by task id: past_samples, in time order */
};

static const struct entry *entry_at(const struct explainer *explainer, u64 number)
{
	if (!number || number + HISTORY_SIZE <= explainer->entries)
		return NULL;
	return &explainer->history.items[number % HISTORY_SIZE];
}

static u64 key_of(const struct why_node *parent, const struct why_node *node)
{
	u64 key = hash_mix(hash_mix(1, (uintptr_t)parent), node->task->id);

	key = hash_mix(key,
		       (u64)node->dev << 32 | node->state << 16 | node->cause << 8 | node->held);
	return hash_mix(hash_mix(key, (uintptr_t)node->stack), (uintptr_t)node->waker);
}

/* Adds `like` to the child of parent that is like it, or to the ends if there is no parent. */
static struct why_node *add_node(struct explainer *explainer, struct why_node *parent,
				 const struct why_node *like, u64 ns)
{
	why_nodes *list = parent ? &parent->children : &explainer->why.ends;
	u64 key = key_of(parent, like);
	struct why_node *node = map_get_pointer(&explainer->nodes, key);

	if (!node) {
		node = g_new(struct why_node, 1);
		must(map_set_pointer(&explainer->nodes, key, node));
		*node = *like;
		node->id = explainer->nodes.count;
		*array_push(list) = node;
	}
	node->count++;
	node->total_ns += ns;
	return node;
}

static void take_sample(void *context, const struct trace_sample *sample)
{
	struct explainer *explainer = context;
	past_samples *samples = map_get_pointer(&explainer->samples, sample->task->id);

	if (!samples) {
		samples = g_new0(past_samples, 1);
		must(map_set_pointer(&explainer->samples, sample->task->id, samples));
	}
	*array_push(samples) = (struct past_sample){ sample->time, sample->stack };
}

/* Adds to a node the samples that its task had between two times. */
static void add_samples(const struct explainer *explainer, struct why_node *node, u64 from, u64 to)
{
	const past_samples *samples = map_get_pointer(&explainer->samples, node->task->id);
	size_t low = 0, high = samples ? samples->count : 0;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (samples->items[middle].time < from)
			low = middle + 1;
		else
			high = middle;
	}
	for (; samples && low < samples->count && samples->items[low].time < to; low++) {
		stack_weights_add(&node->stacks, samples->items[low].stack, 1);
		node->samples++;
	}
}

static void explain_sleep(struct explainer *explainer, struct why_node *node,
			  const struct entry *sleep, u64 from, unsigned int hops);

/* Accounts for the entry's time from `from` onwards. */
static void explain(struct explainer *explainer, struct why_node *parent,
		    const struct trace_task *task, const struct entry *entry, u64 from,
		    unsigned int hops)
{
	struct why_node like = {
		.task = task,
		.state = entry->state,
		.held = entry->held,
		.stack = entry->stack,
		.cause = entry->cause,
	};
	bool has_room = explainer->nodes.count < MAX_NODES;
	struct why_node *node;

	from = max(from, entry->start);
	if (from >= entry->end)
		return;
	if (entry->cause == CAUSE_TASK)
		like.waker = entry->waker;
	else if (entry->cause == CAUSE_DISK)
		like.dev = entry->dev;
	explainer->why.forgot |= !has_room;
	node = add_node(explainer, parent, &like, entry->end - from);
	if (like.waker && hops < WHY_MOST_HOPS && has_room) {
		explain_sleep(explainer, node, entry, from, hops + 1);
		return;
	}
	if (node && entry->state == TRACE_RUN)
		add_samples(explainer, node, from, entry->end);
	like.stack = NULL;
	node = add_node(explainer, NULL, &like, entry->end - from);
	if (node && entry->state == TRACE_RUN)
		add_samples(explainer, node, from, entry->end);
	else if (node)
		stack_weights_add(&node->stacks, entry->stack, entry->end - from);
}

static void explain_sleep(struct explainer *explainer, struct why_node *node,
			  const struct entry *sleep, u64 from, unsigned int hops)
{
	const struct entry *entry = entry_at(explainer, sleep->wakers_latest);
	u64 number = sleep->wakers_latest;
	/* The waker's stay on the CPU was not over, so it had no entry yet. */
	struct entry rest = {
		.start = entry ? entry->end : sleep->end,
		.end = sleep->end,
		.state = TRACE_RUN,
	};

	if (!number && sleep->waker->followed)
		rest.start = min(sleep->waker->start, sleep->end);
	explain(explainer, node, sleep->waker, &rest, from, hops);
	for (; entry && rest.start > from; entry = entry_at(explainer, number)) {
		explain(explainer, node, sleep->waker, entry, from, hops);
		rest.start = entry->start;
		number = entry->previous;
	}
	explainer->why.forgot |= number && rest.start > from;
	rest = (struct entry){
		.start = from,
		.end = rest.start,
		.state = TRACE_UNKNOWN,
	};
	explain(explainer, node, sleep->waker, &rest, from, hops);
}

static void take_interval(void *context, const struct trace_interval *interval)
{
	struct explainer *explainer = context;
	size_t place = (explainer->entries + 1) % HISTORY_SIZE;
	struct entry *entry;

	must(!array_reserve(&explainer->history, place + 1));
	explainer->entries++;
	entry = &explainer->history.items[place];
	*entry = (struct entry){
		.start = interval->start,
		.end = interval->end,
		.previous = map_get(&explainer->latest, interval->task->id),
		.stack = interval->state == TRACE_SLEEP ? interval->stack : NULL,
		.state = interval->state,
		.cause = interval->cause,
		.held = interval->held && interval->state == TRACE_RUNQ,
	};
	if (interval->cause == CAUSE_TASK) {
		entry->waker = interval->waker;
		entry->wakers_latest = map_get(&explainer->latest, interval->waker->id);
	} else {
		entry->dev = interval->dev;
	}
	must(map_set(&explainer->latest, interval->task->id, explainer->entries));
	if (interval->task->tid != explainer->why.tid)
		return;
	explainer->why.root.total_ns += entry->end - entry->start;
	explain(explainer, &explainer->why.root, interval->task, entry, entry->start, 0);
}

struct why *why_new(s32 tid)
{
	struct explainer *explainer = g_new0(struct explainer, 1);

	explainer->why.tid = tid;
	return &explainer->why;
}

void why_free(struct why *why)
{
	struct explainer *explainer;

	if (!why)
		return;
	explainer = container_of(why, struct explainer, why);
	map_for_each(&explainer->nodes, slot) {
		array_free(&((struct why_node *)slot->pointer)->children);
		stack_weights_free(&((struct why_node *)slot->pointer)->stacks);
		free(slot->pointer);
	}
	map_for_each(&explainer->samples, slot) {
		array_free((past_samples *)slot->pointer);
		g_free(slot->pointer);
	}
	map_free(&explainer->samples);
	array_free(&why->root.children);
	array_free(&why->ends);
	map_free(&explainer->nodes);
	map_free(&explainer->latest);
	array_free(&explainer->history);
	free(explainer);
}

struct trace_observer why_observer(struct why *why)
{
	return (struct trace_observer){ .interval = take_interval,
					.sample = take_sample,
					.context = container_of(why, struct explainer, why) };
}

int why_finish(const struct why *why, struct err *err)
{
	if (!why->root.children.count)
		return fail(err, -ESRCH,
			    "task %d is not in the trace; 'likireport tasks' lists those that are",
			    why->tid);
	return 0;
}

static const struct trace_stack *usual_stack(const struct trace_report *report,
					     const struct trace_task *task, struct map *known)
{
	const struct trace_stack *stack = map_get_pointer(known, task->id);
	struct stack_weights weights = { 0 };

	if (stack)
		return stack;
	stack_weights_add_tallies(&weights, trace_task_profile(report, task));
	stack = stack_weights_typical(&weights, report->symbols);
	stack_weights_free(&weights);
	if (stack)
		must(map_set_pointer(known, task->id, (void *)stack));
	return stack;
}

static void name_code(const why_nodes *nodes, const struct trace_report *report, struct map *usual)
{
	for (size_t i = 0; i < nodes->count; i++) {
		struct why_node *node = nodes->items[i];
		const struct location *room[TRACE_MOST_FRAMES];

		node->stack = node->stack ?: stack_weights_typical(&node->stacks, report->symbols);
		if (node->state == TRACE_RUN && !node->samples)
			node->stack = usual_stack(report, node->task, usual);
		trace_stack_resolve(report->symbols, node->stack, room);
		name_code(&node->children, report, usual);
	}
}

void why_name_code(struct why *why, const struct trace_report *report)
{
	struct map usual = { 0 };

	if (!report->symbols)
		return;
	name_code(&why->root.children, report, &usual);
	name_code(&why->ends, report, &usual);
	trust_merge(report->trust, symbols_trust(report->symbols));
	map_free(&usual);
}
