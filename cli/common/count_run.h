/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_CLI_COUNT_RUN_H
#define OPKI_CLI_COUNT_RUN_H

/* One run of ocount: opens the counters, waits for the end, and prints. */
#include "cli/common/count_events.h"

struct count_request {
	char **argv; /* of the command, or NULL; its pid is added to the target */
	struct count_target target;
	struct count_events events;
	u64 interval_ns, most_intervals, duration_ns; /* 0: none */
	enum count_format format;
	const char *output; /* NULL: standard output */
	char subject[256]; /* the target, in words */
	bool verbose;
};

/* A command that has started is waited for. *status is its exit status, or 0 without one. */
int count_run(struct count_request *request, int *status, struct err *err);

#endif
