// SPDX-License-Identifier: GPL-2.0-or-later
#include "render/export/timeline.h"

#include <math.h>

#include "recording/ki/syscalls.h"
#include "render/export/flame.h"
#include "base/must.h"

#define MAX_LANES 80
#define COLUMNS 4096
#define MAX_CALLS 8
#define MIN_CALL_COUNT 10
#define MAX_DISKS 8
/* Past this many stretches in all, short neighbours are merged. */
#define MAX_STRETCHES (1 << 20)
/* A column's share in each state is one of these characters. */
#define LEVELS "0123456789abcdefghijklmnopqrstuvwxyz"

/* One or more neighbouring intervals of a task. It starts where the stretch before it ends. */
struct stretch {
	u64 end;
	float ns[TRACE_STATES];
};

/* Which tasks are busiest, and how long a column is, are known only at the end of the trace. */
struct lane {
	u64 start;
	ARRAY(struct stretch) stretches;
};

struct timeline {
	struct trace_observer observer;
	ARRAY(struct lane) lanes; /* by task id */
	size_t nr_stretches;
	u64 grain_ns; /* a merged stretch is no longer than this */
	struct map calls; /* a histogram for each key of a TALLY_SYSCALL */
};

static u64 stretch_start(const struct lane *lane, size_t index)
{
	return index ? lane->stretches.items[index - 1].end : lane->start;
}

static void add_stretch(struct timeline *t, struct lane *lane, struct stretch stretch)
{
	size_t count = lane->stretches.count;
	struct stretch *last;

	if (!count || stretch.end - stretch_start(lane, count - 1) > t->grain_ns) {
		*array_push(&lane->stretches) = stretch;
		t->nr_stretches++;
		return;
	}
	last = &lane->stretches.items[count - 1];
	last->end = stretch.end;
	for (int state = 0; state < TRACE_STATES; state++)
		last->ns[state] += stretch.ns[state];
}

static void coarsen(struct timeline *t)
{
	t->grain_ns = max(4 * t->grain_ns, NS_PER_US);
	t->nr_stretches = 0;
	for (struct lane *lane = t->lanes.items; lane < t->lanes.items + t->lanes.count; lane++) {
		typeof(lane->stretches) fine = lane->stretches;

		memset(&lane->stretches, 0, sizeof(lane->stretches));
		for (size_t i = 0; i < fine.count; i++)
			add_stretch(t, lane, fine.items[i]);
		array_free(&fine);
	}
}

static void note_interval(void *context, const struct trace_interval *interval)
{
	struct stretch stretch = { interval->end };
	struct timeline *t = context;
	struct lane *lane;

	while (t->lanes.count <= interval->task->id)
		array_push(&t->lanes);
	lane = &t->lanes.items[interval->task->id];
	if (!lane->stretches.count)
		lane->start = interval->start;
	stretch.ns[interval->state] = (float)(interval->end - interval->start);
	add_stretch(t, lane, stretch);
	if (t->nr_stretches > MAX_STRETCHES + t->lanes.count)
		coarsen(t);
}

static void note_call(void *context, const struct trace_call *call)
{
	struct timeline *t = context;
	struct trace_tally tally = { .of.nr = call->nr, .of.is32bit = call->is32bit };
	struct histogram *histogram = map_get_pointer(&t->calls, tally.of.key);

	if (!call->task->selected)
		return;
	if (!histogram) {
		histogram = g_new0(struct histogram, 1);
		must(map_set_pointer(&t->calls, tally.of.key, histogram));
	}
	histogram_add(histogram, call->end - call->start);
}

struct timeline *timeline_new(void)
{
	struct timeline *t = g_new0(struct timeline, 1);

	t->observer = (struct trace_observer){
		.interval = note_interval,
		.call = note_call,
		.context = t,
	};
	return t;
}

void timeline_free(struct timeline *t)
{
	for (size_t i = 0; i < t->lanes.count; i++)
		array_free(&t->lanes.items[i].stretches);
	map_for_each(&t->calls, slot)
		g_free(slot->pointer);
	array_free(&t->lanes);
	map_free(&t->calls);
	g_free(t);
}

const struct trace_observer *timeline_observer(struct timeline *t)
{
	return &t->observer;
}

static u64 column_ns(const struct trace_result *result)
{
	return trace_span(result) / COLUMNS + 1;
}

/* Adds to each column the share of it that the lane spent in each state. */
static void spread(double shares[COLUMNS][TRACE_STATES], const struct lane *lane,
		   const struct trace_result *result)
{
	u64 width = column_ns(result);

	for (size_t i = 0; i < lane->stretches.count; i++) {
		const struct stretch *stretch = &lane->stretches.items[i];
		u64 at = stretch_start(lane, i) - result->start, end = stretch->end - result->start;
		double scale = 1.0 / width / (end - at);

		for (u64 column = at / width; at < end && column < COLUMNS; column++) {
			u64 next = min(end, (column + 1) * width);

			for (int state = 0; state < TRACE_STATES; state++)
				shares[column][state] += scale * (next - at) * stretch->ns[state];
			at = next;
		}
	}
}

static u64 busy_ns(const struct trace_task *task)
{
	return task->state_ns[TRACE_RUN] + task->state_ns[TRACE_RUNQ];
}

static int busiest_first(const void *left, const void *right)
{
	const struct trace_task *a = *(const struct trace_task *const *)left;
	const struct trace_task *b = *(const struct trace_task *const *)right;

	return compare(busy_ns(b), busy_ns(a)) ?: compare(a->id, b->id);
}

static int longest_first(const void *left, const void *right)
{
	const struct trace_tally *a = *(const struct trace_tally *const *)left;
	const struct trace_tally *b = *(const struct trace_tally *const *)right;

	return compare(b->total_ns, a->total_ns) ?: compare(a->of.key, b->of.key);
}

static json_t *describe_lane(const struct timeline *t, const struct trace_task *task,
			     const struct trace_result *result)
{
	const u64 *ns = task->state_ns, top = strlen(LEVELS) - 1;
	double shares[COLUMNS][TRACE_STATES] = { 0 };
	char levels[COLUMNS][TRACE_STATES];

	if (task->id < t->lanes.count)
		spread(shares, &t->lanes.items[task->id], result);
	/* Rounded up, so that a moment of work in a long sleep can still be seen. */
	for (size_t column = 0; column < COLUMNS; column++)
		for (int state = 0; state < TRACE_STATES; state++)
			levels[column][state] =
				LEVELS[min((u64)ceil(shares[column][state] * top), top)];
	return json_pack("{so si si s[IIII] ss%}", "comm", page_text(task->comm), "tid", task->tid,
			 "pid", task->pid, "ns", ns[TRACE_RUN], ns[TRACE_RUNQ], ns[TRACE_SLEEP],
			 ns[TRACE_UNKNOWN], "shares", &levels[0][0], sizeof(levels));
}

static json_t *describe_lanes(const struct timeline *t, const struct trace_result *result)
{
	ARRAY(const struct trace_task *) tasks = { 0 };
	json_t *lanes = json_array();

	for (size_t i = 0; i < result->tasks.count; i++)
		*array_push(&tasks) = result->tasks.items[i];
	array_sort(&tasks, busiest_first);
	for (size_t i = 0; i < min(tasks.count, (size_t)MAX_LANES); i++)
		json_array_append_new(lanes, describe_lane(t, tasks.items[i], result));
	array_free(&tasks);
	return lanes;
}

static void add_histogram(json_t *list, const char *title, const struct histogram *histogram)
{
	struct histogram_bar bars[HISTOGRAM_OCTAVES];
	size_t count = histogram_bars(histogram, bars);
	json_t *rows;

	if (!histogram->count)
		return;
	rows = json_array();
	for (size_t i = 0; i < count; i++)
		json_array_append_new(rows,
				      json_pack("[III]", bars[i].low, bars[i].high, bars[i].count));
	json_array_append_new(list, json_pack("{ss sI sI sI sI so}", "title", title, "count",
					      histogram->count, "p50",
					      histogram_percentile(histogram, 50), "p99",
					      histogram_percentile(histogram, 99), "max",
					      histogram->max, "bars", rows));
}

/* The calls that took the most time, among those made often enough to have a distribution. */
static void add_calls(json_t *list, const struct timeline *t, const struct trace_result *result)
{
	ARRAY(const struct trace_tally *) tallies = { 0 };
	char title[32], name[24];

	tally_for_each(result->totals[TALLY_SYSCALL], tally)
		if (tally->count >= MIN_CALL_COUNT && map_get(&t->calls, tally->of.key))
			*array_push(&tallies) = tally;
	array_sort(&tallies, longest_first);
	for (size_t i = 0; i < min(tallies.count, (size_t)MAX_CALLS); i++) {
		const struct trace_tally *tally = tallies.items[i];

		snprintf(title, sizeof(title), "%s()",
			 ki_syscall_name(name, tally->of.is32bit, tally->of.nr));
		add_histogram(list, title, map_get_pointer(&t->calls, tally->of.key));
	}
	array_free(&tallies);
}

static json_t *describe_histograms(const struct timeline *t, const struct trace_result *result)
{
	struct histogram runq = trace_runq_total(result);
	json_t *list = json_array();
	char title[64];

	add_histogram(list, "Wait for a CPU", &runq);
	for (size_t i = 0; i < min(result->disks.count, (size_t)MAX_DISKS); i++) {
		const struct trace_disk *disk = result->disks.items[i];

		for (int op = TRACE_READ; op < TRACE_OPS; op++) {
			snprintf(title, sizeof(title), "Disk %s %s%s",
				 trace_dev_text(disk->dev).text, trace_op_names[op],
				 op == TRACE_FLUSH ? "es" : "s");
			add_histogram(list, title, &disk->ops[op].service);
		}
	}
	add_calls(list, t, result);
	return list;
}

void timeline_describe(const struct timeline *t, const struct trace_result *result, json_t *page)
{
	json_object_set_new(page, "timeline",
			    json_pack("{si sI sI so}", "columns", COLUMNS, "column_ns",
				      column_ns(result), "tasks", (json_int_t)result->tasks.count,
				      "lanes", describe_lanes(t, result)));
	json_object_set_new(page, "histograms", describe_histograms(t, result));
}
