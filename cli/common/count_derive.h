/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_CLI_COUNT_DERIVE_H
#define OPKI_CLI_COUNT_DERIVE_H

/* What ocount works out from raw counts. */
#include <jansson.h>

#include "collect/count/count.h"

/* The count that the whole of the wanted time would have given. False if it is not known. */
bool count_scaled(const struct count_column *column, const struct count_tally *tally, u64 *scaled);

/* For how much of the wanted time the event was counted, to two decimals. */
double count_percent(const struct count_column *column, const struct count_tally *tally);
/* A whole percentage is an integer in JSON. */
json_t *count_percent_json(double percent);

struct count_figure {
	const char *key, *label;
	const char *core; /* "" unless the CPU is hybrid */
	double value;
};

typedef ARRAY(struct count_figure) count_figures;

/* Adds each figure, such as IPC, whose inputs are in a row of tallies. */
void count_derive(const struct counting *counting, const struct count_tally *row,
		  count_figures *figures);

#endif
