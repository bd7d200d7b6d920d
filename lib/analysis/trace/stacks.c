// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/trace/stacks.h"

#include "analysis/trace/load.h"
#include "analysis/trace/state.h"
#include "base/must.h"

#define FRAMES_NAMED 3
/* Callers are left out of a longer phrase. */
#define CODE_WIDTH 80

struct call_stack trace_stack_resolve(struct symbols *symbols, const struct trace_stack *stack,
				      const struct location *room[TRACE_MOST_FRAMES])
{
	const struct call_stack *sampled;
	struct call_stack calls;
	struct stack stored;
	u32 first, count;

	if (!symbols || !stack)
		return (struct call_stack){ room };
	if (!stack->stored.count)
		return stack->sample->calls;
	stored = stack_limit(&stack->stored, REC_MAX_DEPTH);
	calls = call_stack_resolve(symbols, stack->pid, stack->time, &stored, stack->unwound, room);
	if (!stack->sample)
		return calls;
	sampled = &stack->sample->calls;
	first = call_stack_kernel_depth(sampled);
	calls.depth = call_stack_kernel_depth(&calls);
	count = min(sampled->depth - first, TRACE_MOST_FRAMES - calls.depth);
	memcpy(room + calls.depth, sampled->frames + first, count * sizeof(*room));
	calls.depth += count;
	calls.truncated = sampled->truncated || count < sampled->depth - first;
	return calls;
}

void trace_frames_of(struct trace_frames *frames, struct symbols *symbols,
		     const struct trace_stack *stack)
{
	const struct location *room[TRACE_MOST_FRAMES];
	struct call_stack calls = trace_stack_resolve(symbols, stack, room);

	frames->count = min(calls.depth, (u32)TRACE_MOST_FRAMES);
	frames->in_kernel = min((size_t)call_stack_kernel_depth(&calls), frames->count);
	for (size_t i = 0; i < frames->count; i++)
		frames->names[i] = symbols_label(symbols, calls.frames[i]);
	if (calls.truncated || frames->count < calls.depth)
		frames->names[frames->count++] = CALL_STACK_TRUNCATED;
}

bool starts_with_any(const char *name, const char *const *prefixes)
{
	for (; *prefixes; prefixes++)
		if (g_str_has_prefix(name, *prefixes))
			return true;
	return false;
}

bool trace_stack_has(struct symbols *symbols, const struct trace_stack *stack,
		     const char *const *prefixes)
{
	struct trace_frames frames;

	trace_frames_of(&frames, symbols, stack);
	for (size_t i = 0; i < frames.count; i++)
		if (starts_with_any(frames.names[i], prefixes))
			return true;
	return false;
}

/* How much a frame tells the reader about the program's own code. */
enum frame_worth {
	WORTH_SYSTEM,
	WORTH_LITTLE, /* it has no name, or it is how a runtime calls a function */
	WORTH_NAMING,
};

static enum frame_worth worth_of(const struct symbol *symbol)
{
	static const char *const system_libraries[] = { "libc.",      "libc-",	   "libm.",
							"libpthread", "libstdc++", "libgcc",
							"ld-",	      "[vdso",	   NULL };
	/* Those of CPython, V8, Go and Rust. */
	static const char *const plumbing[] = { "_Py",
						"Py_",
						"PyObject_",
						"PyEval_",
						"PyIter_",
						"PyVectorcall_",
						"PyThread_",
						"Builtins_",
						"internal/",
						"syscall.",
						"runtime.goexit",
						"std::sys::",
						"<std::sys::",
						NULL };

	if (starts_with_any(symbol->image->name, system_libraries))
		return WORTH_SYSTEM;
	if (symbol->reason || symbol->is_outermost || starts_with_any(symbol->name, plumbing))
		return WORTH_LITTLE;
	return WORTH_NAMING;
}

char *trace_stack_code(struct symbols *symbols, const struct trace_stack *stack, bool only_own)
{
	const struct location *room[TRACE_MOST_FRAMES];
	struct call_stack calls = trace_stack_resolve(symbols, stack, room);
	u32 user = call_stack_kernel_depth(&calls), first = user < calls.depth ? user : 0;
	enum frame_worth best = WORTH_SYSTEM;
	GString *text;

	for (u32 i = user; i < calls.depth && best != WORTH_NAMING; i++) {
		if (worth_of(calls.frames[i]->symbol) > best) {
			best = worth_of(calls.frames[i]->symbol);
			first = i;
		}
	}
	if (!calls.depth || (best == WORTH_SYSTEM && only_own))
		return NULL;
	text = g_string_new(symbols_label(symbols, calls.frames[first]));
	for (u32 i = first + 1, named = 1; i < calls.depth && named < FRAMES_NAMED; i++) {
		const struct symbol *symbol = calls.frames[i]->symbol;
		const char *name = symbols_label(symbols, calls.frames[i]);

		if (best == WORTH_NAMING && !symbol->is_outermost &&
		    worth_of(symbol) == WORTH_LITTLE)
			continue;
		if (text->len + strlen(name) > CODE_WIDTH ||
		    (symbol->is_outermost && strcmp(name, "main")))
			break;
		g_string_append_printf(text, " < %s", name);
		named++;
	}
	return g_string_free(text, false);
}

static const struct trace_stack *stack_of(const struct trace_tally *tally, int kind)
{
	if (kind != TALLY_FUTEX)
		return tally->of.stack;
	return tally->of.futex ? tally->of.futex->stack : NULL;
}

void trace_check_tally_stacks(struct trace_report *report, u32 kinds)
{
	const struct location *room[TRACE_MOST_FRAMES];

	if (report->sampled_event)
		kinds &= ~(1U << TALLY_PROFILE);
	for (int kind = 0; kind < TALLY_KINDS; kind++) {
		if (!(kinds >> kind & 1))
			continue;
		tally_for_each(report->result->totals[kind], tally)
			trace_stack_resolve(report->symbols, stack_of(tally, kind), room);
	}
	trust_merge(report->trust, symbols_trust(report->symbols));
}

static u64 hash_names(struct symbols *symbols, const struct trace_stack *stack, size_t depth)
{
	struct trace_frames frames;
	u64 hash = 0;

	if (depth == 1 && trace_stack_is_sample(stack))
		return hash_mix(1, stack->sample->calls.frames[0]->symbol->id);
	trace_frames_of(&frames, symbols, stack);
	for (size_t i = 0; i < min(frames.count, depth); i++)
		hash = hash_bytes(hash, frames.names[i], strlen(frames.names[i]));
	return hash;
}

void trace_tallies_by_name(tally_array *merged, struct symbols *symbols,
			   const struct trace_tally *list, size_t depth)
{
	struct map places = { 0 };

	tally_for_each(list, tally) {
		u64 key = hash_names(symbols, tally->of.stack, depth);
		size_t place = map_get(&places, key);

		if (place) {
			tally_merge(&merged->items[place - 1], tally);
			continue;
		}
		*array_push(merged) = *tally;
		must(map_set(&places, key, merged->count));
	}
	map_free(&places);
}

void stack_weights_add(struct stack_weights *weights, const struct trace_stack *stack, u64 weight)
{
	if (stack && weight)
		must(map_add(&weights->by_stack, (uintptr_t)stack, weight));
}

void stack_weights_add_tallies(struct stack_weights *weights, const struct trace_tally *list)
{
	tally_for_each(list, tally)
		stack_weights_add(weights, tally->of.stack, tally->profile.weight);
}

struct candidate {
	const struct trace_stack *stack;
	u64 weight;
	u32 depth;
	u32 *functions; /* symbol ids, outermost first */
};

typedef ARRAY(struct candidate) candidate_array;

static void add_candidate(candidate_array *candidates, struct symbols *symbols,
			  const struct trace_stack *stack, u64 weight)
{
	const struct location *room[TRACE_MOST_FRAMES];
	struct call_stack calls = trace_stack_resolve(symbols, stack, room);
	u32 *functions = g_new(u32, calls.depth);

	for (u32 i = 0; i < calls.depth; i++)
		functions[i] = calls.frames[calls.depth - 1 - i]->symbol->id;
	*array_push(candidates) = (struct candidate){ stack, weight, calls.depth, functions };
}

/* The order of a map depends on addresses, and a report must not. */
static int heaviest_first(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;

	return compare(b->weight, a->weight) ?: compare(a->stack->id, b->stack->id);
}

/* 0 if the stack ends before that level. */
static u64 function_at(const struct candidate *candidate, u32 level)
{
	return level < candidate->depth ? candidate->functions[level] + 1ULL : 0;
}

/* Keeps the candidates that have the heaviest function at this level, and returns that. */
static u64 keep_heaviest(candidate_array *candidates, u32 level)
{
	u64 best = function_at(candidates->items, level);
	struct map sums = { 0 };
	size_t kept = 0;

	for (size_t i = 0; i < candidates->count; i++) {
		u64 function = function_at(&candidates->items[i], level);

		must(map_add(&sums, function, candidates->items[i].weight));
		if (map_get(&sums, function) > map_get(&sums, best))
			best = function;
	}
	for (size_t i = 0; i < candidates->count; i++)
		if (function_at(&candidates->items[i], level) == best)
			candidates->items[kept++] = candidates->items[i];
		else
			g_free(candidates->items[i].functions);
	candidates->count = kept;
	map_free(&sums);
	return best;
}

const struct trace_stack *stack_weights_typical(const struct stack_weights *weights,
						struct symbols *symbols)
{
	candidate_array candidates = { 0 };
	const struct trace_stack *typical;

	map_for_each(&weights->by_stack, slot)
		add_candidate(&candidates, symbols, (const void *)(uintptr_t)slot->key,
			      slot->value);
	if (!candidates.count)
		return NULL;
	array_sort(&candidates, heaviest_first);
	for (u32 level = 0; candidates.count > 1 && keep_heaviest(&candidates, level); level++)
		continue;
	typical = candidates.items[0].stack;
	for (size_t i = 0; i < candidates.count; i++)
		g_free(candidates.items[i].functions);
	array_free(&candidates);
	return typical;
}

void stack_weights_free(struct stack_weights *weights)
{
	map_free(&weights->by_stack);
}
