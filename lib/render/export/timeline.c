// SPDX-License-Identifier: GPL-2.0-or-later
#include "render/export/timeline.h"

#include <math.h>

#include "recording/ki/syscalls.h"
#include "render/export/flame.h"
#include "base/must.h"

#define MOST_LANES 80
#define COLUMNS 4096
#define MOST_CALLS 8
#define LEAST_CALL_COUNT 10
#define MOST_DISKS 8
/* A column's share in each state is one of these characters. */
#define LEVELS "0123456789abcdefghijklmnopqrstuvwxyz"

struct lane {
	const struct trace_task *task;
	u64 ns[COLUMNS][TRACE_STATES];
};

struct call_latency {
	const struct trace_tally *tally;
	struct histogram histogram;
};

struct timeline {
	u64 start, column_ns;
	struct lane *lanes;
	size_t nr_lanes;
	struct map lane_index; /* by task id, which is the same in every reading */
	struct call_latency calls[MOST_CALLS];
	size_t nr_calls;
};

static void note_interval(void *context, const struct trace_interval *interval)
{
	struct timeline *t = context;
	struct lane *lane = map_get_pointer(&t->lane_index, interval->task->id);
	u64 at = max(interval->start, t->start) - t->start;
	u64 end = min(max(interval->end, t->start) - t->start, t->column_ns * COLUMNS);

	while (lane && at < end) {
		u64 column = at / t->column_ns, next = min(end, (column + 1) * t->column_ns);

		lane->ns[column][interval->state] += next - at;
		at = next;
	}
}

static void note_call(void *context, const struct trace_call *call)
{
	struct timeline *t = context;

	if (!call->task->selected)
		return;
	for (size_t i = 0; i < t->nr_calls; i++) {
		const struct trace_tally *tally = t->calls[i].tally;

		if (tally->of.nr == call->nr && tally->of.is32bit == call->is32bit)
			histogram_add(&t->calls[i].histogram, call->end - call->start);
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

static void choose_lanes(struct timeline *t, const struct trace_result *result)
{
	size_t count = result->tasks.count;
	g_autofree const struct trace_task **tasks =
		g_memdup2(result->tasks.items, count * sizeof(*tasks));

	if (count)
		qsort(tasks, count, sizeof(*tasks), busiest_first);
	t->nr_lanes = min(count, (size_t)MOST_LANES);
	t->lanes = g_new0(struct lane, t->nr_lanes);
	for (size_t i = 0; i < t->nr_lanes; i++) {
		t->lanes[i].task = tasks[i];
		must(map_set_pointer(&t->lane_index, tasks[i]->id, &t->lanes[i]));
	}
}

static int longest_first(const void *left, const void *right)
{
	const struct trace_tally *a = *(const struct trace_tally *const *)left;
	const struct trace_tally *b = *(const struct trace_tally *const *)right;

	return compare(b->total_ns, a->total_ns) ?: compare(a->of.key, b->of.key);
}

/* The calls that took the most time, among those made often enough to have a distribution. */
static void choose_calls(struct timeline *t, const struct trace_result *result)
{
	GPtrArray *tallies = g_ptr_array_new();

	tally_for_each(result->totals[TALLY_SYSCALL], tally)
		if (tally->count >= LEAST_CALL_COUNT)
			g_ptr_array_add(tallies, (void *)tally);
	g_ptr_array_sort(tallies, longest_first);
	for (; t->nr_calls < min(tallies->len, (u32)MOST_CALLS); t->nr_calls++)
		t->calls[t->nr_calls].tally = tallies->pdata[t->nr_calls];
	g_ptr_array_unref(tallies);
}

static json_t *describe_lane(const struct timeline *t, const struct lane *lane)
{
	const struct trace_task *task = lane->task;
	const u64 *ns = task->state_ns, top = strlen(LEVELS) - 1;
	char shares[COLUMNS][TRACE_STATES];

	/* Rounded up, so that a moment of work in a long sleep can still be seen. */
	for (size_t column = 0; column < COLUMNS; column++)
		for (int state = 0; state < TRACE_STATES; state++) {
			double share = (double)lane->ns[column][state] / t->column_ns;

			shares[column][state] = LEVELS[min((u64)ceil(share * top), top)];
		}
	return json_pack("{so si si s[IIII] ss%}", "comm", page_text(task->comm), "tid", task->tid,
			 "pid", task->pid, "ns", ns[TRACE_RUN], ns[TRACE_RUNQ], ns[TRACE_SLEEP],
			 ns[TRACE_UNKNOWN], "shares", &shares[0][0], sizeof(shares));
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

static json_t *describe_histograms(const struct timeline *t, const struct trace_result *result)
{
	struct histogram runq = trace_runq_total(result);
	json_t *list = json_array();
	char title[64], name[24];

	add_histogram(list, "Wait for a CPU", &runq);
	for (size_t i = 0; i < min(result->disks.count, (size_t)MOST_DISKS); i++) {
		const struct trace_disk *disk = result->disks.items[i];

		for (int op = TRACE_READ; op < TRACE_OPS; op++) {
			snprintf(title, sizeof(title), "Disk %s %s%s",
				 trace_dev_text(disk->dev).text, trace_op_names[op],
				 op == TRACE_FLUSH ? "es" : "s");
			add_histogram(list, title, &disk->ops[op].service);
		}
	}
	for (size_t i = 0; i < t->nr_calls; i++) {
		const struct trace_tally *tally = t->calls[i].tally;

		snprintf(title, sizeof(title), "%s()",
			 ki_syscall_name(name, tally->of.is32bit, tally->of.nr));
		add_histogram(list, title, &t->calls[i].histogram);
	}
	return list;
}

int timeline_describe(const struct export *export, const struct trace_result *result, json_t *page,
		      struct err *err)
{
	struct timeline t = {
		.start = result->start,
		.column_ns = trace_span(result) / COLUMNS + 1,
	};
	struct trace_observer observer = { .interval = note_interval,
					   .call = note_call,
					   .context = &t };
	struct trace_report *again = NULL;
	json_t *lanes = json_array();
	int ret;

	choose_lanes(&t, result);
	choose_calls(&t, result);
	ret = trace_load(&again, export->profile->input, &observer, 0, err);
	for (size_t i = 0; i < t.nr_lanes; i++)
		json_array_append_new(lanes, describe_lane(&t, &t.lanes[i]));
	json_object_set_new(page, "timeline",
			    json_pack("{si sI sI so}", "columns", COLUMNS, "column_ns", t.column_ns,
				      "tasks", (json_int_t)result->tasks.count, "lanes", lanes));
	json_object_set_new(page, "histograms", describe_histograms(&t, result));
	trace_report_free(again);
	map_free(&t.lane_index);
	g_free(t.lanes);
	return ret;
}
