// SPDX-License-Identifier: GPL-2.0-or-later
/* The sections that have a row for each task, or for each group of them. */
#include "render/trace/page.h"

#include <math.h>

#define TASKS_DETAILED 5
#define PAGE_BYTES 4096

static void fill_peer(struct row *row, const void *item)
{
	const struct trace_tally *tally = item;

	cells_task(row, tally->of.task);
	cell_count(row, "count", "TIMES", tally->count);
	cell_ns(row, "total_ns", "WAITED", tally->total_ns);
	cell_ns(row, "max_ns", "LONGEST", tally->max_ns);
}

static void fill_task_disk(struct row *row, const void *item)
{
	const struct trace_tally *requests = item;

	cell_name(row, "dev", "DEVICE", trace_dev_text(requests->of.disk->dev).text);
	cell_text(row, "name", "NAME", requests->of.disk->name);
	cells_requests(row, requests);
}

static const char *policy_name(s32 policy)
{
	static const char *const names[] = { "normal", "fifo", "rr",	   "batch",
					     NULL,     "idle", "deadline", "ext" };

	return (u32)policy < ARRAY_SIZE(names) ? names[policy] : NULL;
}

static double ratio_if(bool known, u64 part, u64 whole)
{
	return known && whole ? (double)part / whole : NAN;
}

/* Every key is there, and null if the CPU lacked the counter. */
static void fill_msr(struct row *row, const void *item)
{
	const struct trace_task *task = item;
	const struct ki_msr *msr = &task->msr;
	u32 present = task->msr_ns ? page_of(row)->report->msr_counters : 0;
	bool instructions = present & TRACE_MSR_BIT(instructions);
	bool cycles = present & TRACE_MSR_BIT(cycles), aperf = present & TRACE_MSR_BIT(aperf);
	bool references = present & TRACE_MSR_BIT(llc_references);
	bool misses = present & TRACE_MSR_BIT(llc_misses);
	u64 hits = msr->llc_references - min(msr->llc_misses, msr->llc_references);

	cell_ns(row, "counted_ns", "COUNTED", task->msr_ns);
	cell_count_if(row, "instructions", "INSTRUCTIONS", instructions, msr->instructions);
	cell_count_if(row, "cycles", "CYCLES", cycles, msr->cycles);
	cell_real(row, "ipc", "IPC",
		  ratio_if(instructions && cycles, msr->instructions, msr->cycles));
	cell_count_if(row, "llc_references", "LLC REFS", references, msr->llc_references);
	cell_count_if(row, "llc_misses", NULL, misses, msr->llc_misses);
	cell_percent(row, "llc_hit_percent", "LLC HITS", hits,
		     references && misses ? msr->llc_references : 0);
	cell_count_if(row, "mperf", NULL, present & TRACE_MSR_BIT(mperf), msr->mperf);
	cell_count_if(row, "aperf", NULL, aperf, msr->aperf);
	cell_real(row, "clock_mhz", "MHZ",
		  1000 * ratio_if(aperf || cycles, aperf ? msr->aperf : msr->cycles, task->msr_ns));
	cell_count_if(row, "smis", "SMIS", present & TRACE_MSR_BIT(smis), msr->smis);
}

static bool has_msr(const struct row *row)
{
	return page_of(row)->result->features & KI_FEATURE_MSR;
}

static void row_summary(struct row *row, const struct trace_task *task)
{
	const u64 *ns = task->state_ns;
	const char *cgroup = task->cgroup && strcmp(task->cgroup, "/") ? task->cgroup : NULL;
	double span = max(trace_task_span(task), 1ULL) / 100.0;

	row_heading(row, "%s%s%s%s", trace_task_label(task).text, cgroup ? " in " : "",
		    cgroup ?: "", task->dead ? ", dead" : "");
	row_note(row,
		 "Of its %s it ran %.1f%%, queued %.1f%% and slept %.1f%%; %.1f%% is unknown. "
		 "Sleeps %llu, preemptions %llu, migrations %llu. Longest wait for a CPU: %s.",
		 format_ns(trace_task_span(task)).text, ns[TRACE_RUN] / span, ns[TRACE_RUNQ] / span,
		 ns[TRACE_SLEEP] / span, ns[TRACE_UNKNOWN] / span, task->sleeps, task->preemptions,
		 task->migrations, format_ns(task->runq_max_ns).text);
}

static void row_details(struct row *row, const struct trace_task *task)
{
	static const struct detail {
		enum trace_tally_kind kind;
		const char *key, *title;
		row_fill *fill;
		const char *sort;
		size_t frames; /* for tallies of stacks */
	} details[] = {
		{ TALLY_SYSCALL, "syscalls", "System calls", fill_syscall, "total_ns" },
		{ TALLY_WAIT, "waits", "Sleeps", fill_wait, "total_ns", TRACE_MOST_FRAMES },
		{ TALLY_WAKER, "woken_by", "Woken by", fill_peer, "count" },
		{ TALLY_WAKEE, "woke", "Woke", fill_peer, "count" },
		{ TALLY_RIVAL, "queued_behind", "Queued behind", fill_peer, "total_ns" },
		{ TALLY_FILE, "files", "Files and pipes", fill_file, "total_ns" },
		{ TALLY_SOCKET, "sockets", "Sockets", fill_socket, "total_ns" },
		{ TALLY_FUTEX, "futexes", "Futexes", fill_futex, "total_ns" },
		{ TALLY_DISK, "disks", "Disks", fill_task_disk, "total_ns" },
	};

	for (const struct detail *detail = details; detail < details + ARRAY_SIZE(details);
	     detail++) {
		struct table table = {
			.key = detail->key,
			.title = detail->title,
			.fill = detail->fill,
			.item_size = detail->frames ? sizeof(struct trace_tally) : 0,
			.sort = detail->sort,
			.text_rows = NESTED_ROWS,
		};

		if (!task->tallies[detail->kind] && row_format(row) == TABLE_TEXT)
			continue;
		if (detail->frames)
			page_stacks(row, &table, task->tallies[detail->kind], detail->frames);
		else
			page_tallies(row, &table, task->tallies[detail->kind]);
	}
}

void fill_task_details(struct row *row, const void *task)
{
	row_summary(row, task);
	row_task_functions(row, task);
	row_details(row, task);
}

static void cells_books(struct row *row, const struct trace_task *task)
{
	bool split = trace_tells_modes(page_of(row)->result);
	const u64 *mode_ns = task->mode_ns;

	cell_ns(row, "span_ns", NULL, trace_task_span(task));
	cell_ns(row, "run_ns", "RUN", task->state_ns[TRACE_RUN]);
	cell_ns_if(row, "user_ns", "USER", split, mode_ns[TRACE_USER]);
	cell_ns_if(row, "system_ns", "SYSTEM", split, mode_ns[TRACE_SYSTEM]);
	cell_ns_if(row, "fault_ns", "FAULTS",
		   split && page_of(row)->result->tells_faults &&
			   (task->fault_ns || row_format(row) != TABLE_TEXT),
		   task->fault_ns);
	cell_rare_ns(row, "irq_ns", "IRQ", mode_ns[TRACE_HARDIRQ] + mode_ns[TRACE_SOFTIRQ]);
	cell_ns(row, "softirq_ns", NULL, mode_ns[TRACE_SOFTIRQ]);
	cell_rare_ns(row, "steal_ns", "STEAL", mode_ns[TRACE_STEAL]);
	cell_rare_ns(row, "undivided_ns", "UNDIVIDED", mode_ns[TRACE_UNDIVIDED]);
	cell_ns(row, "runq_ns", "QUEUE", task->state_ns[TRACE_RUNQ]);
	cell_ns(row, "throttled_ns", NULL, task->held_ns);
	cell_ns(row, "runq_max_ns", NULL, task->runq_max_ns);
	cell_ns(row, "sleep_ns", "SLEEP", task->state_ns[TRACE_SLEEP]);
	cell_rare_ns(row, "unknown_ns", "UNKNOWN", task->state_ns[TRACE_UNKNOWN]);
}

/* A call is counted when its exit is paired with its enter, so that takes both types. */
static void cell_calls(struct row *row, u64 count)
{
	bool traced = page_traced(row, KI_SYSCALL_ENTER) && page_traced(row, KI_SYSCALL_EXIT);

	cell_count_if(row, "calls", "CALLS", traced, count);
}

static void fill_task(struct row *row, const void *item)
{
	const struct trace_task *task = item;

	cell_id(row, "tid", "TID", task->tid);
	cell_id(row, "pid", "PID", task->pid);
	cell_name(row, "comm", "NAME", task->comm);
	cells_books(row, task);
	cell_count(row, "switches", "SWITCHES", task->sleeps + task->preemptions);
	cell_count(row, "sleeps", NULL, task->sleeps);
	cell_count(row, "preemptions", NULL, task->preemptions);
	cell_count(row, "migrations", NULL, task->migrations);
	cell_calls(row, trace_tallies_count(task->tallies[TALLY_SYSCALL]));
	cell_ns(row, "start_ns", NULL, task->start);
	cell_bool(row, "dead", NULL, task->dead);
	cell_text(row, NULL, "", task->dead ? "dead" : "");
	cell_bool(row, "asleep_at_start", NULL, task->open_start);
	cell_bool(row, "asleep_at_end", NULL, task->open_end);
	cell_count_if(row, "last_cpu", NULL, task->cpu >= 0, task->cpu);
	cell_count_if(row, "prio", NULL, task->prio >= 0, task->prio);
	cell_text(row, "policy", NULL, policy_name(task->policy));
	cell_text(row, "cgroup", NULL, task->cgroup);
	if (!page_of(row)->brief)
		cell_arguments(row, task);
	if (has_msr(row))
		row_object(row, "msr", NULL, fill_msr, task);
	if (!page_of(row)->brief && row_wants_nested(row))
		fill_task_details(row, task);
}

static void fill_task_msr(struct row *row, const void *item)
{
	cells_task(row, item);
	fill_msr(row, item);
}

static void note_absent_counters(struct row *row)
{
	static const char *const names[] = { "cache references",
					     "cache misses",
					     "instructions",
					     "cycles",
					     "MPERF",
					     "APERF",
					     "SMIs" };
	char absent[128] = "";
	size_t used = 0;

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (!(page_of(row)->report->msr_counters >> i & 1))
			used += snprintf(absent + used, sizeof(absent) - used, "%s%s",
					 used ? ", " : "", names[i]);
	if (used)
		row_note(row, "  Absent on this CPU: %s.", absent);
}

static void section_tasks(struct row *row)
{
	static const struct table counters = {
		.title = "Hardware counters",
		.fill = fill_task_msr,
		.sort = "counted_ns",
		.text_rows = SECTION_ROWS,
	};
	const struct trace_page *page = page_of(row);
	struct table table = {
		.key = "tasks",
		.title = "Tasks",
		.fill = fill_task,
		.sort = "run_ns",
		.text_rows = SECTION_ROWS,
		.text_details = page->view->table.top ?: TASKS_DETAILED,
	};

	page_list(row, &table, page->result->tasks.items, page->result->tasks.count);
	if (trace_tells_modes(page->result) && !page->result->tells_faults)
		row_note(
			row,
			"  USER includes page faults: only samples of the kernel can tell them apart.");
	if (!has_msr(row))
		return;
	page_list(row, &counters, page->result->tasks.items, page->result->tasks.count);
	note_absent_counters(row);
}

const struct trace_section tasks_section = { "tasks", section_tasks,
					     1 << TALLY_WAIT | 1 << TALLY_PROFILE };

static void cells_cache(struct row *row, u64 inserts, u64 evictions)
{
	cell_count_if(row, "cache_inserts", "CACHED", page_traced(row, KI_CACHE_INSERT), inserts);
	cell_count_if(row, "cache_evictions", "EVICTED", page_traced(row, KI_CACHE_EVICT),
		      evictions);
}

static void fill_task_memory(struct row *row, const void *item)
{
	const struct trace_task *task = item;
	u64 inserts = 0, evictions = 0;

	tally_for_each(task->tallies[TALLY_CACHE], pages) {
		inserts += pages->cache.inserts;
		evictions += pages->cache.evictions;
	}
	cells_task(row, task);
	cell_bytes(row, "rss_bytes", "RESIDENT", task->rss_pages * PAGE_BYTES);
	cell_bytes(row, "vm_bytes", "VIRTUAL", task->vm_pages * PAGE_BYTES);
	cell_count_if(row, "pages_allocated", "PAGES TAKEN", page_traced(row, KI_MM_PAGE_ALLOC),
		      trace_tallies_count(task->tallies[TALLY_ALLOCATION]));
	cell_count_if(row, "pages_freed", "FREED", page_traced(row, KI_MM_PAGE_FREE),
		      task->pages_freed);
	cells_cache(row, inserts, evictions);
}

static void fill_cached_file(struct row *row, const void *item)
{
	const struct trace_tally *pages = item;

	cells_cache(row, pages->cache.inserts, pages->cache.evictions);
	cells_top_task(row, pages);
	cells_file_name(row, pages->of.file);
}

static void fill_allocation(struct row *row, const void *item)
{
	const struct trace_tally *pages = item;

	cell_count(row, "pages", "PAGES", pages->count);
	cell_bytes(row, "bytes", "SIZE", pages->count * PAGE_BYTES);
	cells_top_task(row, pages);
	cell_stack(row, pages->of.stack);
}

static void section_memory(struct row *row)
{
	static const struct table tasks = {
		.key = "memory",
		.title = "Memory",
		.fill = fill_task_memory,
		.sort = "rss_bytes",
		.text_rows = NESTED_ROWS,
	};
	static const struct table cache = {
		.key = "page_cache",
		.title = "Page cache, in pages",
		.fill = fill_cached_file,
		.sort = "cache_inserts",
		.text_rows = SECTION_ROWS,
	};
	static const struct table stacks = {
		.key = "allocations",
		.title = "Page allocations",
		.fill = fill_allocation,
		.item_size = sizeof(struct trace_tally),
		.sort = "pages",
		.text_rows = STACK_ROWS,
	};
	const struct trace_result *result = page_of(row)->result;

	page_list(row, &tasks, result->tasks.items, result->tasks.count);
	page_tallies(row, &cache, result->totals[TALLY_CACHE]);
	page_stacks(row, &stacks, result->totals[TALLY_ALLOCATION], TRACE_MOST_FRAMES);
	if (!page_traced(row, KI_MM_PAGE_ALLOC))
		row_note(row, "  Allocations are recorded with --trace=all.");
}

const struct trace_section memory_section = { "memory", section_memory, 1 << TALLY_ALLOCATION,
					      .is_minor = true };

static void fill_container(struct row *row, const void *item)
{
	const struct trace_container *container = item;

	cell_count(row, "tasks", "TASKS", container->tasks);
	cell_ns(row, "run_ns", "RUN", container->state_ns[TRACE_RUN]);
	cell_ns(row, "runq_ns", "QUEUE", container->state_ns[TRACE_RUNQ]);
	cell_rare_ns(row, "throttled_ns", "THROTTLED", container->held_ns);
	cell_ns(row, "sleep_ns", NULL, container->state_ns[TRACE_SLEEP]);
	cell_ns(row, "unknown_ns", NULL, container->state_ns[TRACE_UNKNOWN]);
	cell_calls(row, container->syscalls);
	cells_io(row, &container->disk);
	cell_text(row, "name", "CONTAINER", container->name);
	cell_name(row, "cgroup", "CGROUP", container->cgroup);
}

static void section_containers(struct row *row)
{
	static const struct table table = {
		.key = "containers",
		.title = "Containers, by cgroup, with disk I/O",
		.fill = fill_container,
		.item_size = sizeof(struct trace_container),
		.sort = "run_ns",
		.text_rows = SECTION_ROWS,
	};
	const struct trace_result *result = page_of(row)->result;

	/* One group of everything would only repeat the totals. */
	if (!page_of(row)->brief || result->containers.count > 1)
		page_list(row, &table, result->containers.items, result->containers.count);
}

const struct trace_section containers_section = { "containers", section_containers };
