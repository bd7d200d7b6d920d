// SPDX-License-Identifier: GPL-2.0-or-later
/* Where the analysis keeps things: pools of memory, distinct stacks and tallies. */
#include "analysis/trace/state.h"

#define POOL_BLOCK (256 << 10)
#define TALLIES_WALKED 6

void *pool_take(struct trace_pool *pool, size_t size)
{
	size = KI_ROUND(size);
	if (!pool->blocks.count || pool->used + size > POOL_BLOCK) {
		*array_push(&pool->blocks) = g_malloc0(max(size, (size_t)POOL_BLOCK));
		pool->used = 0;
	}
	pool->used += size;
	pool->total += size;
	return pool->blocks.items[pool->blocks.count - 1] + pool->used - size;
}

char *pool_text(struct trace *trace, const char *text, size_t length)
{
	return memcpy(pool_take(&trace->pool, length + 1), text, length);
}

void pool_free(struct trace_pool *pool)
{
	for (size_t i = 0; i < pool->blocks.count; i++)
		free(pool->blocks.items[i]);
	array_free(&pool->blocks);
	pool->total = 0;
}

u64 hash_bytes(u64 hash, const void *bytes, size_t size)
{
	const u8 *at = bytes;
	u64 word = 0;

	hash = hash_mix(hash, size);
	for (; size >= sizeof(word); size -= sizeof(word), at += sizeof(word)) {
		memcpy(&word, at, sizeof(word));
		hash = hash_mix(hash, word);
	}
	for (word = 0; size; size--)
		word = word << 8 | *at++;
	return hash_mix(hash, word);
}

/* Keeps a copy of a stack, with `size` bytes for its words after it. NULL past the limit. */
static struct trace_stack *stack_keep(struct trace *trace, u64 key, struct trace_stack like,
				      size_t size)
{
	struct trace_stack *stack;

	if (trace->stack_pool.total >= MAX_STACK_BYTES) {
		trace->result.overflowed = true;
		return NULL;
	}
	stack = pool_take(&trace->stack_pool, sizeof(*stack) + size);
	must(map_set_pointer(&trace->stacks, key, stack));
	*stack = like;
	stack->id = trace->stacks.count;
	return stack;
}

/* A number that changes whenever the process's addresses may have got other names. */
static u64 generation_of(struct trace *trace, struct tracked_process *process)
{
	if (!process)
		return 0;
	if (unlikely(trace->now >= process->next_change) && trace->config.symbols)
		process->next_change =
			symbols_next_change(trace->config.symbols, process->pid, trace->now);
	return hash_mix(process->image, process->next_change);
}

/* Stacks are told apart by a 64-bit hash alone: a false match takes billions of them. */
const struct trace_stack *stack_intern(struct trace *trace, const struct tracked_task *task,
				       const u64 *words, u64 depth)
{
	size_t size = depth * sizeof(*words);
	struct trace_stack *stack;
	u64 key;

	if (!depth || trace->config.states_only)
		return NULL;
	key = hash_bytes(hash_mix(1, generation_of(trace, task->process)), words, size);
	stack = map_get_pointer(&trace->stacks, key);
	if (stack)
		return stack;
	stack = stack_keep(trace, key,
			   (struct trace_stack){ .pid = task->pub.pid, .time = trace->now }, size);
	if (stack)
		stack->stored = (struct stack){ memcpy(stack + 1, words, size), depth };
	return stack;
}

const struct trace_stack *stack_with_user_frames(struct trace *trace,
						 const struct trace_stack *stack,
						 const struct trace_stack *sampled)
{
	u64 key = hash_mix(hash_mix(2, stack->id), sampled->id);
	struct trace_stack joined = *stack;

	joined.sample = sampled->sample;
	return map_get_pointer(&trace->stacks, key) ?: stack_keep(trace, key, joined, 0) ?: stack;
}

static struct trace_tally *push(struct trace *trace, struct trace_tally **list, u64 key)
{
	struct trace_tally *tally = pool_take(&trace->tally_pool, sizeof(*tally));

	tally->of.key = key;
	tally->next = *list;
	return *list = tally;
}

/* The key in trace->tallies. One task's never collide, and two tasks' almost never. */
static u64 slot_of(const struct tracked_task *task, u64 key)
{
	return key ^ task->pub.id * 0xd6e8feb86659fd93ULL;
}

/*
 * The first few tallies of a list are found by walking it, and only the rest are in the table. Most
 * lists are short, and with many tasks a walk misses the cache less than a large table would.
 */
struct trace_tally *tally_of_key(struct trace *trace, struct tracked_task *task,
				 enum trace_tally_kind kind, u64 key)
{
	struct trace_tally *tally = task->pub.tallies[kind], *last = NULL;

	if (trace->config.states_only)
		return &trace->unused_tally;
	for (int place = 1; tally && !last; place++, tally = tally->next) {
		if (tally->of.key == key)
			return tally;
		if (place == TALLIES_WALKED)
			last = tally;
	}
	if (last) {
		tally = map_get_pointer(&trace->tallies[kind], slot_of(task, key));
		if (tally)
			return tally;
		/* The new tally pushes this one out of the walk's reach. */
		must(map_set_pointer(&trace->tallies[kind], slot_of(task, last->of.key), last));
	}
	tally = push(trace, &task->pub.tallies[kind], key);
	tally->tasks = 1;
	tally->top_task = task == &trace->nobody ? NULL : &task->pub;
	return tally;
}

void tally_merge(struct trace_tally *sum, const struct trace_tally *part)
{
	u64 weight = part->top_weight ?: part->total_ns ?: part->count;

	if (!sum->tasks || weight > sum->top_weight) {
		sum->top_task = part->top_task;
		sum->top_weight = weight;
	}
	sum->tasks += part->tasks;
	sum->count += part->count;
	sum->total_ns += part->total_ns;
	sum->max_ns = max(sum->max_ns, part->max_ns);
	sum->errors += part->errors;
	sum->last_error = part->last_error ?: sum->last_error;
	for (size_t i = 0; i < ARRAY_SIZE(sum->sums); i++)
		sum->sums[i] += part->sums[i];
}

/* Adds a task's tallies to the totals, which use the slots of task id 0. No task has that id. */
void tally_sum(struct trace *trace, enum trace_tally_kind kind, const struct tracked_task *task)
{
	tally_for_each(task->pub.tallies[kind], part) {
		u64 key = part->of.key;
		struct trace_tally *sum = map_get_pointer(&trace->tallies[kind], key);

		if (!sum) {
			sum = push(trace, &trace->result.totals[kind], key);
			must(map_set_pointer(&trace->tallies[kind], key, sum));
		}
		tally_merge(sum, part);
	}
}

void tally_clear(struct trace *trace)
{
	for (int kind = 0; kind < TALLY_KINDS; kind++)
		map_free(&trace->tallies[kind]);
	pool_free(&trace->tally_pool);
}
