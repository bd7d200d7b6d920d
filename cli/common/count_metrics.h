/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_CLI_COUNT_METRICS_H
#define OPKI_CLI_COUNT_METRICS_H

/* The metrics of one row of counts, which took length_ns. A report without any prints nothing. */
#include "cli/common/count_report.h"

/* After this, metric_value() has the row's figures. */
void count_metrics_evaluate(const struct count_report *report, const struct count_tally *row,
			    u64 length_ns);

void count_metrics_print_text(const struct count_report *report, const struct count_tally *row,
			      u64 length_ns);
/* id is the row's thread or CPU, or -1. */
void count_metrics_print_brief(const struct count_report *report, const struct count_tally *row,
			       s32 id, u64 length_ns);
/* An array, or NULL if no metric was asked for. */
json_t *count_metrics_json(const struct count_report *report, const struct count_tally *row,
			   u64 length_ns);

/* Warns of the figures that are missing, estimated or impossible. */
void count_metrics_note_limits(struct count_report *report, const struct count_tally *total,
			       u64 length_ns);

#endif
