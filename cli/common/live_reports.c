// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/common/live_reports.h"

#include <signal.h>

#include "base/file.h"

static volatile sig_atomic_t interrupted;

static void interrupt(int number)
{
	interrupted = true;
}

static int print_interval(struct live_reports *reports, const struct live *live,
			  struct trace *trace, struct err *err)
{
	struct trust trust = { 0 };
	struct trace_report report = { .trust = &trust };
	int ret = live_report(live, trace, &report, err);

	if (ret)
		return ret;
	if (report.result->window_ns && reports->view->table.format != TABLE_JSON)
		putchar('\n');
	ret = trace_render(stdout, reports->view, &report, err) ?:
		      output_finish(stdout, "standard output", err);
	if (!ret)
		trust_conclude(&trust, false);
	reports->lost += trust.lost_records;
	trust_free(&trust);
	trace_restart(trace);
	return ret;
}

static int print_intervals(struct live_reports *reports, struct live *live, struct trace *trace,
			   struct err *err)
{
	u64 due = now_ns() + reports->interval_ns;
	int status, ret = 0;

	do {
		status = live_feed(live, trace, due, -1, err);
		if (status < 0)
			return status;
		if (status == LIVE_WOKEN && !interrupted)
			continue;
		ret = print_interval(reports, live, trace, err);
		/* A slow reader makes intervals longer rather than piling them up. */
		due = max(due + reports->interval_ns, now_ns());
	} while (!ret && !interrupted && status != LIVE_ENDED);
	return ret;
}

int live_reports_print(struct live_reports *reports, struct err *err)
{
	struct sigaction action = { .sa_handler = interrupt,
				    .sa_flags = SA_RESTART | SA_RESETHAND };
	struct trace_setup setup = { .filter = { .comms = reports->comms } };
	__cleanup(cleanup_live) struct live *live = NULL;
	int ret = live_open(&live, reports->settings, err);
	struct trace *trace;

	if (ret)
		return ret;
	live_describe(live, &setup);
	trace = trace_new(&setup);
	sigaction(SIGINT, &action, NULL);
	sigaction(SIGTERM, &action, NULL);
	ret = trace ? print_intervals(reports, live, trace, err) : fail_memory(err);
	trace_free(trace);
	return ret;
}
