// SPDX-License-Identifier: GPL-2.0-or-later
/* Findings that are known by the kernel's functions in which tasks slept or ran. */
#include "analysis/trace/findings.h"
#include "analysis/trace/stacks.h"
#include "analysis/trace/state.h"

#define MAX_FUNCTIONS 7
/* Fewer samples than this are chance. */
#define MIN_SAMPLES 10
/* On a large machine, a share of one CPU's time can be a trifle of all that ran. */
#define SHARE_OF_ALL_RUNS 0.05

enum counted {
	RUNS = 1,
	SLEEPS = 2,
	ONLY_BLOCKED = 4, /* an interruptible sleep there may be a wait for input */
};

static const struct cost {
	const char *kind;
	int counted;
	double share;
	const char *title, *doing, *advice;
	const char *functions[MAX_FUNCTIONS + 1]; /* parts of their names */
	bool names_caller;
} costs[] = {
	/* Of the rows that fit a stack, the first gets its time. */
	{ "reclaim",
	  RUNS | SLEEPS,
	  0.1,
	  "Direct reclaim",
	  "freeing memory before they could have any",
	  "Check free memory, and the cgroup's memory.max and memory.high.",
	  { "try_to_free_pages", "try_to_free_mem_cgroup_pages", "mem_cgroup_handle_over_high",
	    "node_reclaim" } },
	{ "compaction",
	  RUNS | SLEEPS,
	  0.1,
	  "Direct compaction",
	  "moving memory to make huge pages",
	  "Check transparent_hugepage/defrag.",
	  { "try_to_compact_pages" } },
	{ "dirty_throttle",
	  SLEEPS,
	  0.1,
	  "Dirty-page throttling",
	  "held back for writing faster than the disk does",
	  "Check vm.dirty_ratio and vm.dirty_bytes.",
	  { "balance_dirty_pages" } },
	{ "fsync",
	  SLEEPS,
	  0.25,
	  "Waits for fsync",
	  "waiting for their writes to reach the disk",
	  "Sync less often, or in batches.",
	  { "fsync", "fdatasync", "_sync_file", "sys_msync", "sys_sync" } },
	{ "numa_balancing",
	  RUNS | SLEEPS,
	  0.1,
	  "NUMA balancing",
	  "on moving pages between nodes",
	  "Bind them to a node, or check kernel.numa_balancing.",
	  { "numa_page", "task_numa_work", "migrate_misplaced_" } },
	{ "clocksource",
	  RUNS,
	  0.1,
	  "Slow clock",
	  "reading a clock other than the TSC",
	  "Check current_clocksource.",
	  { "read_hpet", "acpi_pm_read" } },
	{ "busy_poll",
	  RUNS,
	  0.1,
	  "Busy polling of sockets",
	  "spinning for packets",
	  "Check net.core.busy_poll and net.core.busy_read.",
	  { "napi_busy_loop", "sk_busy_loop" } },
	{ "proc_stat",
	  RUNS,
	  0.1,
	  "Costly statistics",
	  "reading /proc/stat or /proc/interrupts",
	  "Read them less often.",
	  { "kstat_irqs", "show_interrupts" } },
	{ "kvm_faults",
	  RUNS,
	  0.1,
	  "Page faults of guests",
	  "mapping the memory of virtual machines",
	  "Give the guests huge pages.",
	  { "kvm_mmu_page_fault", "kvm_tdp_page_fault" } },
	{ "kernel_lock",
	  RUNS | SLEEPS | ONLY_BLOCKED,
	  0.25,
	  "Contention in the kernel",
	  "waiting for its locks",
	  "",
	  { "queued_spin_lock_slowpath", "osq_lock", "_spin_on_owner", "rwsem_down_",
	    "__mutex_lock", "inode_dio_wait" },
	  true },
};

/* What a task, or all of them, spent on one cost. */
struct spent {
	u64 run_ns, sleep_ns, samples, sleeps;
	const struct trace_stack *stack; /* the costliest */
	u64 stack_ns;
};

struct total {
	struct spent all, top;
	const struct trace_task *top_task;
};

struct survey {
	struct trace_report *report;
	struct map by_stack, by_symbol; /* an index in costs[] plus one; past its end for none */
	struct total totals[ARRAY_SIZE(costs)];
	u64 run_ns;
};

static size_t cost_of_symbol(struct survey *survey, const struct symbol *symbol)
{
	size_t index = map_get(&survey->by_symbol, symbol->id);

	if (index)
		return index - 1;
	for (; index < ARRAY_SIZE(costs); index++) {
		const char *const *function = costs[index].functions;

		while (*function && !strstr(symbol->name, *function))
			function++;
		if (*function)
			break;
	}
	must(map_set(&survey->by_symbol, symbol->id, index + 1));
	return index;
}

/* Leaves the user's frames alone, as naming them would open every binary. */
static struct call_stack kernel_frames(struct symbols *symbols, const struct trace_stack *stack,
				       const struct location **room)
{
	struct call_stack calls = { room };
	struct stack_segment kernel;

	if (trace_stack_is_sample(stack)) {
		calls = stack->sample->calls;
		calls.depth = call_stack_kernel_depth(&calls);
		return calls;
	}
	kernel = stack_find(&stack->stored, STACK_KERNEL);
	for (; calls.depth < min(kernel.count, (u32)REC_MAX_DEPTH); calls.depth++)
		room[calls.depth] = symbols_locate(symbols, 0, stack->time,
						   kernel.frames[calls.depth], true, calls.depth);
	return calls;
}

static size_t cost_of_stack(struct survey *survey, const struct trace_stack *stack)
{
	size_t index = map_get(&survey->by_stack, (uintptr_t)stack);
	const struct location *room[REC_MAX_DEPTH];
	struct call_stack calls;

	if (index)
		return index - 1;
	calls = kernel_frames(survey->report->symbols, stack, room);
	index = ARRAY_SIZE(costs);
	for (u32 i = 0; i < calls.depth; i++)
		index = min(index, cost_of_symbol(survey, calls.frames[i]->symbol));
	must(map_set(&survey->by_stack, (uintptr_t)stack, index + 1));
	return index;
}

static u64 spent_ns(const struct spent *spent)
{
	return spent->run_ns + spent->sleep_ns;
}

static void note_stack(struct spent *spent, const struct trace_stack *stack, u64 ns)
{
	if (ns <= spent->stack_ns)
		return;
	spent->stack = stack;
	spent->stack_ns = ns;
}

static void add_sleeps(struct survey *survey, const struct trace_task *task, struct spent *spent)
{
	tally_for_each(task->tallies[TALLY_WAIT], sleeps) {
		size_t i = sleeps->of.stack ? cost_of_stack(survey, sleeps->of.stack) : SIZE_MAX;
		u64 ns;

		if (i >= ARRAY_SIZE(costs) || !(costs[i].counted & SLEEPS))
			continue;
		ns = costs[i].counted & ONLY_BLOCKED ? sleeps->wait.uninterruptible_ns :
						       sleeps->total_ns;
		spent[i].sleep_ns += ns;
		spent[i].sleeps += ns ? sleeps->count : 0;
		note_stack(&spent[i], sleeps->of.stack, ns);
	}
}

/* Without -g the samples have no callers, but the hardclock's ticks always have. */
static const struct trace_tally *profile_with_callers(const struct trace_task *task)
{
	tally_for_each(task->tallies[TALLY_SAMPLE], samples)
		if (samples->of.stack->sample->calls.depth > 1)
			return task->tallies[TALLY_SAMPLE];
	return task->tallies[TALLY_PROFILE] ?: task->tallies[TALLY_SAMPLE];
}

static void add_runs(struct survey *survey, const struct trace_task *task, struct spent *spent)
{
	const struct trace_tally *profile = profile_with_callers(task);
	double scale = (double)task->state_ns[TRACE_RUN] / max(trace_tallies_weight(profile), 1ULL);

	tally_for_each(profile, samples) {
		size_t i = samples->of.stack ? cost_of_stack(survey, samples->of.stack) : SIZE_MAX;
		u64 ns = (u64)(scale * samples->profile.weight);

		if (i >= ARRAY_SIZE(costs) || !(costs[i].counted & RUNS))
			continue;
		spent[i].run_ns += ns;
		spent[i].samples += samples->count;
		note_stack(&spent[i], samples->of.stack, ns);
	}
}

static void add_task(struct survey *survey, const struct trace_task *task)
{
	struct spent spent[ARRAY_SIZE(costs)] = { 0 };

	survey->run_ns += task->state_ns[TRACE_RUN];
	add_sleeps(survey, task, spent);
	add_runs(survey, task, spent);
	for (size_t i = 0; i < ARRAY_SIZE(costs); i++) {
		struct total *total = &survey->totals[i];

		total->all.run_ns += spent[i].run_ns;
		total->all.sleep_ns += spent[i].sleep_ns;
		total->all.samples += spent[i].samples;
		total->all.sleeps += spent[i].sleeps;
		if (spent_ns(&spent[i]) > spent_ns(&total->top)) {
			total->top = spent[i];
			total->top_task = task;
		}
	}
}

/* The innermost function that is no part of the locking itself, or NULL. */
static const char *lock_taker(struct survey *survey, const struct trace_stack *stack)
{
	static const char *const plumbing[] = { "_raw_",   "down_",   "mutex_", "rwsem_", "queued_",
						"do_raw_", "__down_", "lock_",	NULL };
	const struct location *room[REC_MAX_DEPTH];
	struct call_stack calls = kernel_frames(survey->report->symbols, stack, room);
	u32 at = calls.depth;

	while (at && cost_of_symbol(survey, calls.frames[at - 1]->symbol) == ARRAY_SIZE(costs))
		at--;
	while (at < calls.depth && starts_with_any(calls.frames[at]->symbol->name, plumbing))
		at++;
	return at < calls.depth ? calls.frames[at]->symbol->name : NULL;
}

static const char *most_synced_path(const struct trace_task *task)
{
	const struct trace_tally *best = NULL;

	tally_for_each(task->tallies[TALLY_FILE], calls)
		if (calls->flushes && calls->of.file && (!best || calls->total_ns > best->total_ns))
			best = calls;
	return best ? best->of.file->path : NULL;
}

static char *describe_top(const struct survey *survey, const struct cost *cost,
			  const struct total *total)
{
	g_autofree char *code = trace_stack_code(survey->report->symbols, total->top.stack, true);
	const char *path = strcmp(cost->kind, "fsync") ? NULL : most_synced_path(total->top_task);
	GString *text = g_string_new(NULL);

	if (total->all.sleeps)
		g_string_append_printf(text, "%llu sleeps took %s. ", total->all.sleeps,
				       format_ns(total->all.sleep_ns).text);
	if (total->all.samples)
		g_string_append_printf(text, "%llu samples stand for %s on a CPU. ",
				       total->all.samples, format_ns(total->all.run_ns).text);
	g_string_append_printf(text, "%s lost %s%s%s%s%s.", trace_task_label(total->top_task).text,
			       format_ns(spent_ns(&total->top)).text, path ? " on " : "",
			       path ?: "", code ? ", mostly in " : "", code ?: "");
	return g_string_free(text, false);
}

/* Many tasks that each lose a trifle are no finding, unless it is much of what the CPUs did. */
static bool matters(const struct survey *survey, const struct cost *cost, const struct total *total)
{
	const struct spent *all = &total->all;
	u64 run_ns = all->samples >= MIN_SAMPLES ? all->run_ns : 0;

	if (!total->top_task ||
	    !is_costly(run_ns + all->sleep_ns, cost->share, trace_span(survey->report->result)))
		return false;
	return is_costly(run_ns, SHARE_OF_ALL_RUNS, survey->run_ns) ||
	       spent_ns(&total->top) >= cost->share / 2 * trace_task_span(total->top_task);
}

static void add_finding(struct survey *survey, const struct cost *cost, const struct total *total)
{
	const char *taker = cost->names_caller ? lock_taker(survey, total->top.stack) : NULL;
	struct trace_finding finding = { cost->kind, spent_ns(&total->all) };

	finding.text =
		say("%s: tasks spent %s %s%s%s.%s%s", cost->title, format_ns(finding.cost_ns).text,
		    cost->doing, taker ? ", mostly in " : "", taker ?: "", *cost->advice ? " " : "",
		    cost->advice);
	finding.evidence = describe_top(survey, cost, total);
	finding.command =
		say("%s --tid=%d", total->top.sleep_ns > total->top.run_ns ? "waits" : "profile",
		    total->top_task->tid);
	findings_add(survey->report, finding);
}

void kernel_costs_make_findings(struct trace_report *report)
{
	const struct trace_result *result = report->result;
	struct survey survey = { report };

	/* Reclaiming and syncing are what the kernel's own threads are for. */
	for (size_t i = 0; report->symbols && i < result->tasks.count; i++)
		if (!result->tasks.items[i]->is_kernel_thread)
			add_task(&survey, result->tasks.items[i]);
	for (size_t i = 0; i < ARRAY_SIZE(costs); i++)
		if (matters(&survey, &costs[i], &survey.totals[i]))
			add_finding(&survey, &costs[i], &survey.totals[i]);
	map_free(&survey.by_stack);
	map_free(&survey.by_symbol);
}
