// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/trace/why.h"

#include <stdint.h>

#include "base/map.h"
#include "analysis/trace/history.h"
#include "base/must.h"

#define MAX_NODES 200000

struct explainer {
	struct why why;
	struct trace_history *history;
	struct trace_observer observer;
	struct map nodes;
	const struct trace_task *last_waker; /* of the task that is explained */
	u64 last_woken;
};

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

static void add_samples(const struct explainer *explainer, struct why_node *node,
			struct history_piece run)
{
	const struct trace_stack *stack;

	while (run.state == TRACE_RUN && history_next_sample(explainer->history, &run, &stack)) {
		stack_weights_add(&node->stacks, stack, 1);
		node->samples++;
	}
}

static void explain(struct explainer *explainer, struct why_node *parent,
		    const struct history_piece *piece, unsigned int hops)
{
	struct why_node like = {
		.task = piece->task,
		.state = piece->state,
		.held = piece->held,
		.stack = piece->stack,
		.cause = piece->cause,
		.waker = piece->unborn ? NULL : piece->waker,
		.dev = piece->dev,
	};
	bool has_room = explainer->nodes.count < MAX_NODES;
	u64 ns = piece->end - piece->start;
	struct why_node *node = add_node(explainer, parent, &like, ns);
	struct history_piece next;
	struct history_walk walk;

	explainer->why.forgot |= !has_room || piece->forgotten;
	stack_weights_add(&node->waker_stacks, piece->waker_stack, ns);
	if (like.waker && hops < WHY_MAX_HOPS && has_room) {
		walk = history_of_waker(explainer->history, piece);
		while (history_next(&walk, &next))
			explain(explainer, node, &next, hops + 1);
		return;
	}
	add_samples(explainer, node, *piece);
	like.stack = NULL;
	node = add_node(explainer, NULL, &like, ns);
	add_samples(explainer, node, *piece);
	stack_weights_add(&node->stacks, piece->stack, ns);
}

/* A child that ends a sleep was already at work while other children ended earlier ones. */
static void note_overlap(struct explainer *explainer, const struct trace_interval *sleep)
{
	const struct trace_task *waker = sleep->waker;

	if (!waker->parent || waker->parent->pid != sleep->task->pid || !waker->is_exiting)
		return;
	if (explainer->last_waker != waker && explainer->last_woken > waker->start)
		explainer->why.overlap_ns =
			max(explainer->why.overlap_ns, explainer->last_woken - waker->start);
	explainer->last_waker = waker;
	explainer->last_woken = sleep->end;
}

static void take_interval(void *context, const struct trace_interval *interval)
{
	struct explainer *explainer = context;
	struct history_piece piece;
	struct history_walk walk;

	if (interval->task->tid != explainer->why.tid)
		return;
	walk = (struct history_walk){ explainer->history, interval->task,
				      trace_history_cursor(explainer->history, interval->task),
				      interval->start, interval->end };
	explainer->why.root.total_ns += interval->end - interval->start;
	while (history_next(&walk, &piece))
		explain(explainer, &explainer->why.root, &piece, 0);
	if (interval->waker)
		note_overlap(explainer, interval);
}

struct why *why_new(s32 tid)
{
	struct explainer *explainer = g_new0(struct explainer, 1);

	explainer->why.tid = tid;
	explainer->history = trace_history_new(HISTORY_SIZE);
	explainer->observer =
		(struct trace_observer){ .interval = take_interval, .context = explainer };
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
		stack_weights_free(&((struct why_node *)slot->pointer)->waker_stacks);
		free(slot->pointer);
	}
	array_free(&why->root.children);
	array_free(&why->ends);
	map_free(&explainer->nodes);
	trace_history_free(explainer->history);
	free(explainer);
}

struct trace_observer why_observer(struct why *why)
{
	struct explainer *explainer = container_of(why, struct explainer, why);
	struct trace_observer first = trace_history_observer(explainer->history);

	first.next = &explainer->observer;
	return first;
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
		node->waker_stack = stack_weights_typical(&node->waker_stacks, report->symbols);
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
