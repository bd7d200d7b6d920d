/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_CLI_COUNT_VERDICT_H
#define OPKI_CLI_COUNT_VERDICT_H

/* What limits the target on each kind of core, and the operf command that finds where. */
#include "cli/common/count_report.h"

void count_verdicts_print(const struct count_report *report, const struct count_tally *total,
			  u64 length_ns);
/* An array, or NULL without --topdown. */
json_t *count_verdicts_json(const struct count_report *report, const struct count_tally *total,
			    u64 length_ns);

#endif
