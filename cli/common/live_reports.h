/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_CLI_LIVE_REPORTS_H
#define OPKI_CLI_LIVE_REPORTS_H

/* Prints a report of each interval of a live trace, until it ends or a signal comes. */
#include "cli/common/live.h"
#include "render/trace/report.h"

struct live_reports {
	const struct settings *settings;
	const struct trace_view *view;
	name_list comms; /* the one filter that the tracer cannot apply */
	u64 interval_ns;
	u64 lost; /* the result */
};

int live_reports_print(struct live_reports *reports, struct err *err);

#endif
