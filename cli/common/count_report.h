/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_CLI_COUNT_REPORT_H
#define OPKI_CLI_COUNT_REPORT_H

/* What ocount prints. */
#include <jansson.h>

#include "collect/count/count.h"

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
	json_t *notes; /* strings, for JSON */
	u64 intervals; /* printed so far */
};

/* A warning on standard error, which JSON repeats. */
void count_report_note(struct count_report *report, const char *format, ...) __printf(2, 3);
/* The counts of the length_ns that have just ended. */
void count_report_interval(struct count_report *report, const struct counts *counts, u64 length_ns);
/* After intervals, only JSON has a total. */
void count_report_total(struct count_report *report, const struct counts *counts, u64 length_ns);

/* The count that the whole of the wanted time would have given. False if it is not known. */
bool count_scaled(const struct count_column *column, const struct count_tally *tally, u64 *scaled);

struct derived {
	const char *key, *label;
	const char *core; /* "" unless the CPU is hybrid */
	double value;
};

typedef ARRAY(struct derived) derived_list;

/* Adds each figure, such as IPC, whose inputs are in a row of tallies. */
void count_derive(const struct counting *counting, const struct count_tally *row,
		  derived_list *figures);

#endif
