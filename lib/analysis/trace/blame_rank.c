// SPDX-License-Identifier: GPL-2.0-or-later
/* Makes named, ranked causes of the sums in a struct blame. */
#include "analysis/trace/blame.h"

#include <math.h>

#include "analysis/trace/stacks.h"
#include "analysis/trace/state.h"

/* The threads in which a JVM collects garbage, or holds the others at a safepoint. */
static const char *const collector_threads[] = { "GC Thread", "G1 ",	    "VM Thread", "ZWorker",
						 "ZDriver",   "Shenandoah", NULL };
/* The collectors of Python, Go, V8, Ruby, PHP, Lua and Boehm's library. */
static const char *const collector_functions[] = {
	"gc_collect",	    "_PyGC_Collect",	      "runtime.gcBgMarkWorker",
	"runtime.gcAssist", "runtime.gcStart",	      "v8::internal::Heap::CollectGarbage",
	"garbage_collect",  "zend_gc_collect_cycles", "luaC_step",
	"luaC_fullgc",	    "GC_try_to_collect",      NULL,
};

static const struct trace_task untraced;

/* An amount for one task, or for one stack of names, within a row or a group. */
struct share {
	size_t row;
	const void *of;
	bool is_stack;
	double amount;
	const struct trace_task *rival; /* one of that task's */
};

struct row {
	struct blamed cause;
	double ns, gross_ns, episodes, samples;
	double best_task_ns;
	struct stack_weights stacks;
};

/* The runs of tasks that are alike. Their samples are pooled, as a short run seldom has one. */
struct pool {
	double ns, sampled, episodes;
};

struct ranking {
	const struct trace_report *report;
	bool by_task;
	ARRAY(struct row) rows;
	ARRAY(struct share) shares;
	struct map row_places, share_places;
};

static u64 kind_of(const struct ranking *ranking, const struct trace_task *task)
{
	size_t length = task ? strlen(task->comm) : 0;

	if (!task)
		return 0;
	if (!task->followed && !length)
		return 1;
	if (ranking->by_task || !length)
		return hash_mix(2, task->id);
	if (starts_with_any(task->comm, collector_threads))
		return hash_mix(3, task->pid);
	while (length > 1 && g_ascii_isdigit(task->comm[length - 1]))
		length--;
	return hash_bytes(0, task->comm, length);
}

/* Hashes of a stack's names: all of them, and those of the program's call into the kernel. */
struct names {
	u64 all, call;
};

/* Refines the part's cause by its stack. */
static struct names classify(const struct ranking *ranking, const struct blame_part *part,
			     enum trace_cause *cause)
{
	struct symbols *symbols = ranking->report->symbols;
	const struct location *room[TRACE_MOST_FRAMES];
	struct call_stack calls = trace_stack_resolve(symbols, part->stack, room);
	bool collects = starts_with_any(part->task->comm, collector_threads);
	u32 in_kernel = call_stack_kernel_depth(&calls);
	struct names names = { 0 };

	for (u32 i = calls.depth; i--;) {
		const char *name = symbols_label(symbols, calls.frames[i]);

		collects |= starts_with_any(name, collector_functions);
		names.all = hash_bytes(names.all, name, strlen(name));
		if (i >= in_kernel || in_kernel == calls.depth)
			names.call = names.all;
	}
	*cause = part->cause;
	if (collects && part->state != TRACE_UNKNOWN)
		*cause = CAUSE_GC;
	else if (call_stack_in_fault(&calls))
		*cause = CAUSE_FAULT;
	else if (part->relation == BLAME_LOOP)
		*cause = CAUSE_LOOP;
	return names;
}

static void add_share(struct ranking *ranking, struct share share, u64 key)
{
	size_t place;

	key = hash_mix(hash_mix(share.row, share.is_stack), key);
	place = map_get(&ranking->share_places, key);
	if (place) {
		ranking->shares.items[place - 1].amount += share.amount;
		return;
	}
	*array_push(&ranking->shares) = share;
	must(map_set(&ranking->share_places, key, ranking->shares.count));
}

static u64 key_without_code(const struct ranking *ranking, const struct blamed *cause)
{
	u64 key = hash_mix(kind_of(ranking, cause->task),
			   kind_of(ranking, cause->rival ?: cause->waker));

	return hash_mix(key, (u64)cause->dev << 32 | cause->state << 16 | cause->cause << 8 |
				     cause->held);
}

/* Adds time, which is negative for what is usual. The row lasts until the next call. */
static struct row *add_time(struct ranking *ranking, const struct blame_part *part, double ns)
{
	struct blamed cause = {
		.task = part->task,
		.state = part->state,
		.held = part->held,
		.dev = part->dev,
		.rival = part->state == TRACE_RUNQ ? part->other : NULL,
		.waker = part->cause == CAUSE_TASK ? part->other : NULL,
	};
	struct names names = classify(ranking, part, &cause.cause);
	u64 key = key_without_code(ranking, &cause);
	size_t place;
	struct row *row;

	/* A run is one cause whatever its stacks, or a function with many callees ranks low. */
	key = hash_mix(key, part->state == TRACE_RUN ? 0 : names.call);
	key = hash_mix(key, part->relation != BLAME_WAKER && part->state != TRACE_RUNQ);
	place = map_get(&ranking->row_places, key);
	if (!place) {
		array_push(&ranking->rows)->cause = cause;
		must(map_set(&ranking->row_places, key, place = ranking->rows.count));
	}
	row = &ranking->rows.items[place - 1];
	/* Of several rivals that were not traced, none can stand for the others. */
	if (cause.rival && cause.rival != row->cause.rival && !cause.rival->followed)
		row->cause.rival = &untraced;
	row->ns += ns;
	row->gross_ns += max(ns, 0.0);
	add_share(ranking, (struct share){ place - 1, part->task, false, ns, cause.rival },
		  part->task->id);
	if (part->stack)
		add_share(ranking, (struct share){ place - 1, part->stack, true, ns }, names.all);
	return row;
}

static struct pool *pool_of(const struct ranking *ranking, struct map *pools,
			    const struct blame_part *part)
{
	u64 key = hash_mix(kind_of(ranking, part->task), part->relation);
	struct pool *pool = map_get_pointer(pools, key);

	if (!pool) {
		pool = g_new0(struct pool, 1);
		must(map_set_pointer(pools, key, pool));
	}
	return pool;
}

static void add_part(struct ranking *ranking, struct map *pools, const struct blame_part *part,
		     double sign)
{
	const struct pool *pool = part->state == TRACE_RUN ? pool_of(ranking, pools, part) : NULL;
	struct row *row;

	if (pool && (pool->sampled > 0) != part->is_sample)
		return;
	row = add_time(ranking, part,
		       sign * part->amount * (part->is_sample ? pool->ns / pool->sampled : 1));
	if (sign < 0)
		return;
	row->samples += part->is_sample ? part->count : 0;
	row->episodes = pool ? pool->episodes : row->episodes + part->count;
}

static void add_blame(struct ranking *ranking, const struct blame *blame, double sign)
{
	const struct blame_part *parts = blame->parts.items;
	struct map pools = { 0 };

	for (size_t i = 0; i < blame->parts.count; i++) {
		struct pool *pool;

		if (parts[i].state != TRACE_RUN)
			continue;
		pool = pool_of(ranking, &pools, &parts[i]);
		*(parts[i].is_sample ? &pool->sampled : &pool->ns) += parts[i].amount;
		pool->episodes += parts[i].is_sample ? 0 : parts[i].count;
	}
	for (size_t i = 0; i < blame->parts.count; i++)
		add_part(ranking, &pools, &parts[i], sign);
	map_for_each(&pools, slot)
		g_free(slot->pointer);
	map_free(&pools);
}

static void take_share(struct row *row, const struct share *share)
{
	if (share->amount < 1)
		return;
	if (share->is_stack) {
		stack_weights_add(&row->stacks, share->of, (u64)share->amount);
	} else if (share->amount > row->best_task_ns) {
		row->best_task_ns = share->amount;
		row->cause.task = share->of;
		if (row->cause.rival != &untraced)
			row->cause.rival = share->rival;
	}
}

static struct blamed finish_row(const struct ranking *ranking, const struct row *row)
{
	double evidence = row->samples > 0 ? min(row->samples, row->episodes) : row->episodes;
	struct blamed cause = row->cause;

	cause.ns = llround(row->ns);
	cause.noise_ns = llround(row->gross_ns / sqrt(max(evidence, 1.0)));
	cause.samples = llround(row->samples);
	cause.stack = stack_weights_typical(&row->stacks, ranking->report->symbols);
	return cause;
}

static int largest_first(const void *left, const void *right)
{
	const struct blamed *a = left, *b = right;

	if (a->ns != b->ns)
		return compare(b->ns, a->ns);
	return compare(a->task->id, b->task->id) ?: compare(a->state, b->state);
}

/*
 * Joins the causes that would read alike, each into the largest. One function can be a request's
 * own work and also what others wait for, and an interpreter reaches one line by several paths.
 */
static void join_alike(const struct ranking *ranking, blamed_array *causes)
{
	struct map places = { 0 };
	size_t kept = 0;

	array_sort(causes, largest_first);
	for (size_t i = 0; i < causes->count; i++) {
		const struct blamed *cause = &causes->items[i];
		g_autofree char *code =
			trace_stack_code(ranking->report->symbols, cause->stack, true);
		u64 key =
			code ? hash_bytes(key_without_code(ranking, cause), code, strlen(code)) : i;
		struct blamed *first;

		if (!map_get(&places, key)) {
			causes->items[kept++] = *cause;
			must(map_set(&places, key, kept));
			continue;
		}
		first = &causes->items[map_get(&places, key) - 1];
		first->ns += cause->ns;
		first->noise_ns = llround(hypot((double)first->noise_ns, (double)cause->noise_ns));
		first->samples += cause->samples;
	}
	causes->count = kept;
	map_free(&places);
}

blamed_array blame_rank(const struct blame *blame, const struct blame *usual, bool by_task,
			const struct trace_report *report)
{
	struct ranking ranking = { report, by_task };
	blamed_array causes = { 0 };

	add_blame(&ranking, blame, 1);
	if (usual)
		add_blame(&ranking, usual, -1);
	for (size_t i = 0; i < ranking.shares.count; i++)
		take_share(&ranking.rows.items[ranking.shares.items[i].row],
			   &ranking.shares.items[i]);
	for (size_t i = 0; i < ranking.rows.count; i++) {
		if (ranking.rows.items[i].ns >= 0.5)
			*array_push(&causes) = finish_row(&ranking, &ranking.rows.items[i]);
		stack_weights_free(&ranking.rows.items[i].stacks);
	}
	join_alike(&ranking, &causes);
	array_sort(&causes, largest_first);
	array_free(&ranking.rows);
	array_free(&ranking.shares);
	map_free(&ranking.row_places);
	map_free(&ranking.share_places);
	return causes;
}

static void append_sleep(GString *text, const struct blamed *cause, const struct ki_names *names)
{
	if (cause->waker)
		g_string_append_printf(text, "waited for %s", trace_task_label(cause->waker).text);
	else if (cause->cause == CAUSE_DISK)
		g_string_append_printf(text, "waited for disk %s",
				       ki_names_disk(names, cause->dev) ?:
					       trace_dev_text(cause->dev).text);
	else
		g_string_append(text, trace_sleep_phrase(cause->cause));
}

static const char *run_phrase(enum trace_cause cause)
{
	if (cause == CAUSE_GC)
		return "collected garbage";
	if (cause == CAUSE_FAULT)
		return "took page faults";
	return cause == CAUSE_LOOP ? "was busy with something else" : "ran";
}

char *blamed_describe(const struct blamed *cause, const struct trace_report *report)
{
	GString *text = g_string_new(trace_task_label(cause->task).text);
	g_autofree char *code = trace_stack_code(report->symbols, cause->stack, false);

	g_string_append_c(text, ' ');
	if (cause->state == TRACE_RUN)
		g_string_append(text, run_phrase(cause->cause));
	else if (cause->state == TRACE_SLEEP)
		append_sleep(text, cause, report->names);
	else if (cause->state == TRACE_RUNQ)
		g_string_append(text, cause->held ? "was throttled" : "queued for a CPU");
	else
		g_string_append(text, "is unaccounted for");
	if (cause->rival)
		g_string_append_printf(text, " behind %s", trace_task_label(cause->rival).text);
	if (code)
		g_string_append_printf(text, " in %s", code);
	return g_string_free(text, false);
}
