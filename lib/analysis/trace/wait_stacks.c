// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/trace/wait_stacks.h"

#include "analysis/trace/state.h"
#include "base/must.h"
#include "recording/sample.h"

/* Waits below this have a stack only by chance, so one of another length may stand in. */
#define SHORT_WAIT_NS NS_PER_MS
#define ANY_LENGTH 0

enum example_kind {
	KIND_SLEEP = 1,
	KIND_WAKER,
	KIND_RUNQ
};

/* One of the distinct user stacks. */
struct user_stack {
	struct stack stack;
	bool unwound;
	u64 words[];
};

struct copy {
	u64 from, until;
	s32 owner; /* the thread whose stack it is */
	const struct user_stack *user;
};

typedef ARRAY(struct copy) copy_list;

struct wait_stacks {
	struct map users; /* by a hash of their words */
	struct map
		copies; /* a copy_list for each waiting thread and role, in the order of `until` */
	struct map examples; /* the latest whole trace_stack of each kind of wait */
};

static u64 kind_key(enum example_kind kind, const struct trace_stack *stack)
{
	return hash_mix(kind, stack ? stack->id : 0);
}

static u64 list_key(s32 tid, enum wait_role role)
{
	return (u64)(u32)tid << 32 | role;
}

static const struct user_stack *intern_user(struct wait_stacks *stacks,
					    const struct rec_sample *sample)
{
	size_t size = sample->depth * sizeof(u64);
	u64 key = hash_bytes(hash_mix(1, sample->h.flags), sample->words, size);
	struct user_stack *user = map_get_pointer(&stacks->users, key);

	if (user)
		return user;
	user = g_malloc(sizeof(*user) + size);
	user->stack = rec_sample_stack(sample);
	user->stack.words = memcpy(user->words, sample->words, size);
	user->unwound = sample->h.flags & REC_SAMPLE_UNWOUND;
	must(map_set_pointer(&stacks->users, key, user));
	return user;
}

void wait_stacks_take(struct wait_stacks *stacks, const struct rec_header *record)
{
	const struct rec_sample *sample = (const void *)record;
	const struct rec_wait *wait = record->type == REC_WAIT_STACK ? sample_wait(sample) : NULL;
	copy_list *list;

	if (!wait || !sample->depth)
		return;
	list = map_get_pointer(&stacks->copies, list_key(wait->tid, wait->role));
	if (!list) {
		list = g_new0(copy_list, 1);
		must(map_set_pointer(&stacks->copies, list_key(wait->tid, wait->role), list));
	}
	*array_push(list) =
		(struct copy){ wait->from, wait->until, record->tid, intern_user(stacks, sample) };
}

static int by_end(const void *left, const void *right)
{
	const struct copy *a = left, *b = right;

	return compare(a->until, b->until) ?: compare(a->from, b->from);
}

struct wait_stacks *wait_stacks_new(const struct recording *recording)
{
	return manifest_detail(&recording->manifest, "wait_stacks") ?
		       g_new0(struct wait_stacks, 1) :
		       NULL;
}

void wait_stacks_sort(struct wait_stacks *stacks)
{
	map_for_each(&stacks->copies, slot)
		array_sort((copy_list *)slot->pointer, by_end);
}

void wait_stacks_free(struct wait_stacks *stacks)
{
	if (!stacks)
		return;
	map_for_each(&stacks->users, slot)
		g_free(slot->pointer);
	map_for_each(&stacks->copies, slot) {
		array_free((copy_list *)slot->pointer);
		g_free(slot->pointer);
	}
	map_free(&stacks->users);
	map_free(&stacks->copies);
	map_free(&stacks->examples);
	g_free(stacks);
}

bool wait_stacks_found_asleep(const struct wait_stacks *stacks, s32 tid)
{
	const copy_list *list =
		stacks ? map_get_pointer(&stacks->copies, list_key(tid, WAIT_ROLE_WAITER)) : NULL;

	return list && !list->items->from;
}

/* A copy's times come from other probes than the trace's, so it is matched by the wait's middle. */
static const struct copy *find_copy(const struct wait_stacks *stacks, s32 tid, enum wait_role role,
				    const struct trace_interval *wait)
{
	const copy_list *list = map_get_pointer(&stacks->copies, list_key(tid, role));
	u64 middle = wait->start + (wait->end - wait->start) / 2;
	size_t low = 0, high = list ? list->count : 0;

	while (low < high) {
		size_t probe = low + (high - low) / 2;

		if (list->items[probe].until < middle)
			low = probe + 1;
		else
			high = probe;
	}
	return list && low < list->count && list->items[low].from <= middle ? &list->items[low] :
									      NULL;
}

/* The kernel's frames of `traced`, which may be NULL, and then the copy's. */
static const struct trace_stack *join(struct trace *trace, const struct tracked_task *task,
				      const struct trace_stack *traced,
				      const struct user_stack *user)
{
	const struct stack *stored = traced ? &traced->stored : &(struct stack){ 0 };
	struct stack_segment kernel = stack_find(stored, STACK_KERNEL);
	u64 words[2 * REC_MAX_DEPTH + 1];
	struct trace_stack *joined;
	u32 count = 0;

	/* Frame pointers may have got further than a copy that was cut. */
	if (user->stack.truncated &&
	    stack_frame_count(&user->stack) < stack_frame_count(stored) - kernel.count)
		return traced;
	if (kernel.count) {
		count = 1 + min(kernel.count, (u32)REC_MAX_DEPTH);
		words[0] = stack_marker(STACK_KERNEL);
		memcpy(words + 1, kernel.frames, (count - 1) * sizeof(u64));
	}
	memcpy(words + count, user->words, user->stack.count * sizeof(u64));
	joined = (struct trace_stack *)stack_intern(trace, task, words, count + user->stack.count);
	if (!joined)
		return traced;
	joined->stored.truncated = user->stack.truncated;
	joined->unwound = user->unwound;
	return joined;
}

/*
 * Waits are alike if they are of one kind and their lengths are within a factor of two, and best if
 * they are the same task's. Keeping lengths apart keeps frequent short waits from taking the stack
 * of a rare long one at the same call. With `own`, it becomes the example; else one is looked up.
 */
static const struct trace_stack *by_example(struct wait_stacks *stacks, u64 kind,
					    const struct tracked_task *task, u64 ns,
					    const struct trace_stack *own)
{
	u64 of_length = hash_mix(kind, 64 - __builtin_clzll(ns));
	const u64 keys[] = { hash_mix(of_length, task->pub.id + 1), of_length,
			     hash_mix(kind, ANY_LENGTH) };
	size_t count = ARRAY_SIZE(keys) - (ns >= SHORT_WAIT_NS);
	const struct trace_stack *example = NULL;

	for (size_t i = 0; i < count && !example; i++)
		if (own)
			must(map_set_pointer(&stacks->examples, keys[i], (void *)own));
		else
			example = map_get_pointer(&stacks->examples, keys[i]);
	return own ?: example;
}

static const struct trace_stack *stack_of_waiter(struct trace *trace, struct tracked_task *task,
						 const struct trace_interval *wait)
{
	struct wait_stacks *stacks = trace->config.wait_stacks;
	const struct copy *copy = find_copy(stacks, task->pub.tid, WAIT_ROLE_WAITER, wait);
	const struct trace_stack *traced = task->stack, *own = NULL;
	u64 kind;

	/* A copy without a start is of a wait whose start the trace has not seen either. */
	if (copy && (copy->from || !traced))
		own = join(trace, task, traced, copy->user);
	if (!traced)
		return own;
	/* Only some reports look at waits for a CPU, so those must not be examples for sleeps. */
	kind = kind_key(wait->state == TRACE_SLEEP ? KIND_SLEEP : KIND_RUNQ, traced);
	return by_example(stacks, kind, task, wait->end - wait->start, own) ?: traced;
}

static const struct trace_stack *stack_of_waker(struct trace *trace, struct tracked_task *task,
						const struct trace_interval *sleep)
{
	struct wait_stacks *stacks = trace->config.wait_stacks;
	const struct copy *copy = find_copy(stacks, task->pub.tid, WAIT_ROLE_WAKER, sleep);
	const struct tracked_task *waker = container_of(sleep->waker, struct tracked_task, pub);
	u64 kind = hash_mix(kind_key(KIND_WAKER, task->stack), waker->pub.id);

	return by_example(stacks, kind, task, sleep->end - sleep->start,
			  copy && copy->owner == waker->pub.tid ?
				  join(trace, waker, NULL, copy->user) :
				  NULL);
}

void wait_stacks_apply(struct trace *trace, struct tracked_task *task,
		       struct trace_interval *interval)
{
	bool is_observed = trace->observes_intervals;

	if (trace->config.states_only ||
	    !(interval->state == TRACE_SLEEP || (interval->state == TRACE_RUNQ && is_observed)))
		return;
	/* A stack that is unwound already is that of the sleep before this wait for a CPU. */
	if (!task->stack || !(task->stack->unwound || task->stack->sample))
		task->stack = stack_of_waiter(trace, task, interval);
	if (is_observed && interval->cause == CAUSE_TASK && interval->waker)
		interval->waker_stack = stack_of_waker(trace, task, interval);
}
