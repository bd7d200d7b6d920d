// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/common/live.h"

#include "base/file.h"
#include "collect/live/trace.h"
#include "collect/procfs.h"
#include "control/settings.h"
#include "symbols/symbols.h"

#define LIFE_CHECK_INTERVAL (200 * NS_PER_MS)
#define SHORTEST_INTERVAL (10 * NS_PER_MS)

struct live {
	struct collect_config config;
	struct live_trace *trace;
	struct symbols *symbols;
	bool introduced;
	u64 end;
	u64 life_check_due;
	struct ki_batch batch;
};

int live_open(struct live **out, const struct settings *settings, struct err *err)
{
	__cleanup(cleanup_live) struct live *live = calloc(1, sizeof(*live));
	struct settings traced = *settings;
	char default_types[] = "default";

	if (!live)
		return fail_memory(err);
	if (!settings_has(settings, SET_TRACE))
		traced.values[SET_TRACE] = default_types;

	int ret = settings_to_config(&traced, &live->config, err);

	if (ret)
		return ret;
	/* Reading the symbols takes so long that a trace that had begun would lose records. */
	live->symbols = symbols_open_running_kernel();
	ret = live_trace_start(&live->trace, &live->config, err);
	if (ret)
		return ret;
	live->end = live->config.duration_ns ? now_ns() + live->config.duration_ns : KI_FOREVER;
	*out = take_ptr(live);
	return 0;
}

void live_close(struct live *live)
{
	if (!live)
		return;
	live_trace_close(live->trace);
	if (live->symbols)
		symbols_free(live->symbols);
	collect_config_free(&live->config);
	free(live);
}

int live_parse_interval(const char *text, u64 *ns, struct err *err)
{
	int ret = parse_duration("--interval", text, ns, err);

	if (!ret && *ns < SHORTEST_INTERVAL)
		return fail(err, -EINVAL, "--interval=%s is too short; give 10ms or more", text);
	return ret;
}

void live_describe(const struct live *live, struct trace_setup *setup)
{
	setup->names = live_trace_facts(live->trace)->names;
}

int live_report(const struct live *live, struct trace *trace, struct trace_report *report,
		struct err *err)
{
	const struct live_facts *facts = live_trace_facts(live->trace);
	int ret = trace_finish(trace, &report->result, err);

	if (ret)
		return ret;
	report->trust->records = report->result->records;
	report->trust->lost_records = report->result->lost;
	report->symbols = live->symbols;
	report->names = facts->names;
	manifest_set_text(report->trust->backend, facts->manifest.backend);
	report->msr_counters = json_integer_value(manifest_detail(&facts->manifest, "msr_present"));
	gethostname(report->host, sizeof(report->host) - 1);
	for (size_t i = 0; i < facts->manifest.warnings.count; i++)
		trust_warn(report->trust, "%s", facts->manifest.warnings.items[i]);
	if (report->result->lost)
		trust_warn(
			report->trust,
			"%llu records were lost; narrow the trace, or give a larger --buffer-size",
			report->result->lost);
	trace_report_assess(report);
	return 0;
}

static void introduce_thread(struct trace *trace, u32 pid, u32 tid)
{
	struct rec_comm event = { { REC_COMM, .size = sizeof(event), .pid = pid, .tid = tid } };
	char path[64];

	snprintf(path, sizeof(path), "/proc/%u/comm", tid);
	if (!file_read_line(path, event.comm, sizeof(event.comm)))
		trace_task_event(trace, &event.h);
}

/* A task that was asked for is shown even if it does nothing. */
static void introduce_tasks(const struct live *live, struct trace *trace)
{
	const id_list *tids = &live->config.filter.tids;
	__auto_ids id_list pids = { 0 };

	proc_family(&live->config.filter.pids, &pids);
	for (size_t i = 0; i < pids.count; i++) {
		__auto_ids id_list threads = { 0 };

		proc_threads(pids.items[i], &threads);
		for (size_t j = 0; j < threads.count; j++)
			introduce_thread(trace, pids.items[i], threads.items[j]);
	}
	for (size_t i = 0; i < tids->count; i++)
		introduce_thread(trace, proc_status_number(tids->items[i], "Tgid"), tids->items[i]);
}

static void watch_tasks(struct live *live)
{
	const struct collect_filter *filter = &live->config.filter;
	u64 now = now_ns();

	if (now < live->life_check_due)
		return;
	live->life_check_due = now + LIFE_CHECK_INTERVAL;
	if (proc_tasks_ended(&filter->pids, &filter->tids))
		live->end = min(live->end, now_ns());
}

int live_feed(struct live *live, struct trace *trace, u64 until, int wake_fd, struct err *err)
{
	if (!live->introduced)
		introduce_tasks(live, trace);
	live->introduced = true;
	for (bool woken = false;;) {
		watch_tasks(live);

		u64 goal = min(until, live->end), limit;
		int ret = live_trace_poll(live->trace, goal, &limit, err);

		if (ret)
			return ret;
		while (live_trace_read(live->trace, limit, &live->batch))
			trace_feed(trace, live->batch.records, live->batch.count);
		trace_advance(trace, limit);
		if (limit == goal)
			return goal == live->end ? LIVE_ENDED : LIVE_DUE;
		if (woken)
			return LIVE_WOKEN;
		woken = live_trace_wait(live->trace, goal, wake_fd);
	}
}
