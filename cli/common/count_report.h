/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_CLI_COUNT_REPORT_H
#define OPKI_CLI_COUNT_REPORT_H

/* What ocount prints. */
#include <jansson.h>

#include "collect/count/count.h"
#include "events/metrics.h"

enum count_format {
	COUNT_TEXT,
	COUNT_BRIEF,
	COUNT_JSON
};

struct count_report {
	FILE *out;
	enum count_format format;
	const struct counting *counting;
	const char *subject;
	char *const *argv; /* of the command, or NULL */
	struct metric_plan *metrics; /* it may have none */
	json_t *notes; /* strings, for JSON */
	u64 intervals; /* printed so far */
};

/* A warning on standard error, which JSON repeats. */
void count_report_note(struct count_report *report, const char *format, ...) __printf(2, 3);
/* The counts of the length_ns that have just ended. */
void count_report_interval(struct count_report *report, const struct counts *counts, u64 length_ns);
/* After intervals, only JSON has a total. */
void count_report_total(struct count_report *report, const struct counts *counts, u64 length_ns);

#endif
