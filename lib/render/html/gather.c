// SPDX-License-Identifier: GPL-2.0-or-later
/* Collects a page's samples, intervals and latencies in one pass, and then names their stacks. */
#include "analysis/profile/scan.h"
#include "recording/ki/syscalls.h"
#include "render/html/html.h"

/* A histogram has 2 to this power of bars to each power of two, as in script/histograms.js. */
#define BAR_BITS 2

enum histogram_source {
	OF_RUN_QUEUE,
	OF_CALL,
	OF_DISK,
	OF_ENDPOINT,
};

void html_init(struct html_page *page, const struct export *export)
{
	*page = (struct html_page){
		.export = export,
		.times.limit = HTML_MAX_TIMES,
		.samples.limit = HTML_MAX_SAMPLES,
		.latencies.limit = HTML_MAX_LATENCIES,
	};
	*array_push(&page->tasks) = (struct html_task){ .comm = "[no task]", .selected = true };
	tree_init(&page->tree);
}

void html_free(struct html_page *page)
{
	array_free(&page->tasks);
	array_free(&page->histograms);
	series_free(&page->times);
	series_free(&page->samples);
	series_free(&page->latencies);
	tree_free(&page->tree);
	map_free(&page->task_index);
	map_free(&page->histogram_index);
	requests_free(page->requests);
	if (page->history)
		trace_history_free(page->history);
	trace_report_free(page->report);
}

static u32 task_of(struct html_page *page, u32 tid)
{
	u32 task = map_get(&page->task_index, tid);

	if (!task) {
		task = page->tasks.count;
		*array_push(&page->tasks) = (struct html_task){ .tid = tid, .comm = "" };
		must(map_set(&page->task_index, tid, task));
	}
	return task;
}

static u32 traced_task(struct html_page *page, const struct trace_task *traced)
{
	u32 task = traced ? task_of(page, traced->tid) : 0;

	page->tasks.items[task].traced = traced;
	return task;
}

/* A filter by name goes by a task's last name, so until the end any task may pass it. */
static bool may_be_shown(const struct html_page *page, const struct trace_task *task, s32 cpu)
{
	const struct filter *filter = &page->export->profile->input->filter;

	if (!task)
		return !filter_names_tasks(filter) && filter_cpu(filter, cpu);
	return (task->selected || filter->comms.count || !task->pid) && filter_cpu(filter, cpu);
}

static u64 bar_of(u64 ns)
{
	int octave = 63 - __builtin_clzll(ns | 1);

	if (octave < BAR_BITS)
		return ns;
	return (u64)(octave - BAR_BITS) * (1 << BAR_BITS) + (ns >> (octave - BAR_BITS));
}

/* The histogram of one thing. Its title is empty if it is new. */
static struct html_histogram *histogram_of(struct html_page *page, enum histogram_source source,
					   u64 id)
{
	u64 key = id << 2 | source;

	if (!map_get(&page->histogram_index, key)) {
		array_push(&page->histograms)->is_call = source == OF_CALL;
		must(map_set(&page->histogram_index, key, page->histograms.count));
	}
	return &page->histograms.items[map_get(&page->histogram_index, key) - 1];
}

static void add_latency(struct html_page *page, struct html_histogram *histogram,
			const struct trace_task *task, u64 start, u64 end)
{
	histogram->count++;
	histogram->total_ns += end - start;
	series_add(&page->latencies, &(struct cell){ .start = end - 1,
						     .end = end - 1,
						     .what = bar_of(end - start),
						     .value = 1,
						     .count = 1,
						     .task = traced_task(page, task),
						     .kind = histogram - page->histograms.items });
}

static void take_interval(void *context, const struct trace_interval *interval)
{
	bool is_wait = interval->state == TRACE_RUNQ || interval->state == TRACE_SLEEP;
	const struct trace_task *other = interval->state == TRACE_RUNQ ? interval->rival :
					 interval->cause == CAUSE_TASK ? interval->waker :
									 NULL;
	struct html_page *page = context;
	struct cell cell;

	if (!may_be_shown(page, interval->task, interval->cpu))
		return;
	cell = (struct cell){
		.start = interval->start,
		.end = interval->end,
		.what = is_wait ? (uintptr_t)interval->stack : 0,
		.value = interval->end - interval->start,
		.count = 1,
		.kind = interval->state,
		.cause = interval->cause,
	};
	cell.task = traced_task(page, interval->task);
	cell.other_task = traced_task(page, other);
	cell.other_what = (uintptr_t)interval->waker_stack;
	series_add(&page->times, &cell);
	if (interval->state == TRACE_RUNQ)
		add_latency(page, page->histograms.items, interval->task, interval->start,
			    interval->end);
}

static void take_call(void *context, const struct trace_call *call)
{
	struct html_page *page = context;
	struct html_histogram *histogram;
	char name[24];

	if (!may_be_shown(page, call->task, call->cpu))
		return;
	histogram = histogram_of(page, OF_CALL, (u64)(u32)call->nr << 1 | call->is32bit);
	if (!*histogram->title)
		snprintf(histogram->title, sizeof(histogram->title), "%s()",
			 ki_syscall_name(name, call->is32bit, call->nr));
	add_latency(page, histogram, call->task, call->start, call->end);
}

static void take_io(void *context, const struct trace_io *io)
{
	struct html_page *page = context;
	struct html_histogram *histogram;

	if (!io->issued || !may_be_shown(page, io->task, io->cpu))
		return;
	histogram = histogram_of(page, OF_DISK, (u64)io->dev * TRACE_OPS + io->op);
	if (!*histogram->title)
		snprintf(histogram->title, sizeof(histogram->title), "Disk %s, %s",
			 trace_dev_text(io->dev).text, trace_op_names[io->op]);
	add_latency(page, histogram, io->task, io->issued, io->completed);
}

static void take_request(void *context, const struct endpoint *endpoint,
			 const struct request *request)
{
	struct html_page *page = context;
	struct html_histogram *histogram = histogram_of(page, OF_ENDPOINT, (uintptr_t)endpoint);

	if (!*histogram->title)
		snprintf(histogram->title, sizeof(histogram->title), "Requests to %s",
			 endpoint->name);
	add_latency(page, histogram, request->task, request->start, request->start + request->ns);
}

static void add_sample(struct html_page *page, u64 time, u32 task, u32 kind, u64 what, u64 value,
		       u64 count)
{
	series_add(&page->samples, &(struct cell){ .start = time,
						   .end = time,
						   .what = what,
						   .value = value,
						   .count = count,
						   .task = task,
						   .kind = kind });
}

static void add_event_sample(struct html_page *page, const struct export *export, u64 time,
			     u32 task, u32 event, const struct profile_stack *stack)
{
	add_sample(page, time, task, SAMPLE_EVENT + event, tree_add(&page->tree, export, stack),
		   stack->weight, stack->samples);
	html_thin(page);
}

static void take_tick(void *context, const struct trace_sample *tick)
{
	add_sample(context, tick->time, traced_task(context, tick->task), SAMPLE_TICK,
		   (uintptr_t)tick->stack, 1, 1);
}

static bool shares_run_time(const struct html_page *page, const struct profile_stack *stack)
{
	const struct profile *profile = page->export->profile;

	return page->clock && filter_cpu(&profile->input->filter, stack->cpu) &&
	       !strcmp(profile->events.items[stack->event].name, page->clock->name);
}

static void take_sample(void *context, const struct profile_sample *sample)
{
	const struct profile_stack *stack = &sample->stack;
	struct html_page *page = context;
	u32 task;

	if (!sample->selected && !shares_run_time(page, stack))
		return;
	task = task_of(page, stack->task->tid);
	page->tasks.items[task].pid = stack->task->pid;
	page->tasks.items[task].comm = stack->task->comm;
	/* Only the end tells whether an unlisted sample's task may be in the page at all. */
	if (sample->selected)
		add_event_sample(page, page->export, sample->time, task, stack->event, stack);
	else
		add_sample(page, sample->time, task, SAMPLE_UNLISTED,
			   profile_add(page->export->profile, stack), stack->weight,
			   stack->samples);
}

static int visit_sample(void *page, const struct profile_sample *sample, struct err *err)
{
	take_sample(page, sample);
	return 0;
}

/* The node of a stack of the trace's, or 0 if the selection leaves it out. */
static u32 traced_node(struct html_page *page, struct map *known, u32 task, enum trace_state state,
		       u64 what, u64 time)
{
	const struct trace_task *traced = page->tasks.items[task].traced;
	u64 key = hash_mix(hash_mix(1, (u64)task << 32 | state), what);
	const struct location *room[ALLTIME_MAX_FRAMES];
	struct profile_stack stack;
	u32 node = 0;

	if (map_get(known, key))
		return map_get(known, key) - 1;
	if (traced && alltime_stack(page->export->profile, traced, state,
				    (const void *)(uintptr_t)what, time, room, &stack))
		node = tree_add(&page->tree, page->export, &stack);
	must(map_set(known, key, node + 1ULL));
	return node;
}

static void name_samples(struct html_page *page, struct map *known)
{
	struct profile *profile = page->export->profile;

	for (size_t i = 0; i < page->samples.cells.count; i++) {
		struct cell *cell = &page->samples.cells.items[i];
		struct profile_stack stack;

		if (cell->kind >= SAMPLE_EVENT)
			continue;
		if (!page->tasks.items[cell->task].selected) {
			cell->count = 0;
		} else if (cell->kind == SAMPLE_TICK) {
			cell->what = traced_node(page, known, cell->task, TRACE_RUN, cell->what,
						 cell->start);
		} else {
			stack = profile_stack(profile, cell->what);
			cell->what = alltime_shows_sample(profile, &stack) ?
					     tree_add(&page->tree, page->export, &stack) :
					     0;
		}
	}
}

static void name_times(struct html_page *page, struct map *known)
{
	for (size_t i = 0; i < page->times.cells.count; i++) {
		struct cell *cell = &page->times.cells.items[i];
		/* A run's own node is for a task without samples, which is known by its last name.
		 */
		u64 time = cell->kind == TRACE_RUN ? page->tasks.items[cell->task].traced->end :
						     cell->start;

		if (!page->tasks.items[cell->task].selected)
			continue;
		cell->what = traced_node(page, known, cell->task, cell->kind, cell->what, time);
		if (cell->other_what)
			cell->other_what = traced_node(page, known, cell->other_task, TRACE_RUN,
						       cell->other_what, cell->end);
	}
}

/* Drops the cells of the tasks that the filter turned out not to want. */
static void keep_selected(const struct html_page *page, struct series *series, bool by_task)
{
	size_t kept = 0;

	for (size_t i = 0; i < series->cells.count; i++) {
		const struct cell *cell = &series->cells.items[i];

		if (by_task ? page->tasks.items[cell->task].selected : cell->count > 0)
			series->cells.items[kept++] = *cell;
	}
	series->cells.count = kept;
}

static int gather_trace(struct html_page *page, struct err *err)
{
	struct trace_observer observer = {
		.interval = take_interval,
		.io = take_io,
		.call = take_call,
		.tick = take_tick,
		.scanned = take_sample,
		.context = page,
	};
	struct trace_observer of_history, of_requests;
	const struct trace_result *result;
	int ret;

	strcpy(histogram_of(page, OF_RUN_QUEUE, 0)->title, "Wait for a CPU");
	if (input_has_requests(page->export->profile->input)) {
		page->history = trace_history_new(HISTORY_SIZE);
		page->requests = requests_new(page->history);
		page->requests->each = take_request;
		page->requests->context = page;
		of_history = trace_history_observer(page->history);
		of_requests = requests_observer(page->requests);
		observer.next = &of_history;
		of_history.next = &of_requests;
	}
	ret = alltime_trace(page->export->profile, &observer, true, &page->report, err);
	if (ret)
		return ret;
	if (page->requests)
		requests_finish(page->requests, page->report);
	result = page->report->result;
	for (size_t i = 0; i < result->tasks.count; i++) {
		u32 task = traced_task(page, result->tasks.items[i]);

		page->tasks.items[task].selected = true;
	}
	for (size_t i = 1; i < page->tasks.count; i++) {
		struct html_task *task = &page->tasks.items[i];

		if (task->traced && task->traced->comm[0])
			task->comm = task->traced->comm;
		if (task->traced && task->traced->pid)
			task->pid = task->traced->pid;
	}
	return 0;
}

static void seal(struct html_page *page)
{
	tree_seal(&page->tree);
	map_free(&page->times.index);
	map_free(&page->samples.index);
	map_free(&page->latencies.index);
}

int html_gather(struct html_page *page, struct err *err)
{
	struct profile *profile = page->export->profile;
	struct map known = { 0 };
	int ret;

	page->clock = profile_clock(profile);
	ret = input_has_trace(profile->input) ? gather_trace(page, err) :
						profile_scan(profile, visit_sample, page, err);
	if (ret)
		return ret;
	name_samples(page, &known);
	name_times(page, &known);
	keep_selected(page, &page->samples, false);
	keep_selected(page, &page->times, true);
	keep_selected(page, &page->latencies, true);
	map_free(&known);
	seal(page);
	return 0;
}

void html_gather_comparison(struct html_page *page, const summary_inputs *sides)
{
	page->tree.by_name = true;
	for (size_t i = 0; i < sides->count; i++) {
		struct export side = *page->export;

		side.profile = sides->items[i].profile;
		for (size_t j = 0; j < side.profile->stacks.count; j++) {
			const struct profile_stack unpacked = profile_stack(side.profile, j),
						   *stack = &unpacked;

			if (side.profile->events.items[stack->event].selected)
				add_event_sample(page, &side, 0, 0, sides->items[i].group, stack);
		}
	}
	seal(page);
}
