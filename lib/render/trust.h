/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_RENDER_TRUST_H
#define OPKI_RENDER_TRUST_H

/* How far a report can be trusted. Every report opens with it. */
#include "recording/trust.h"
#include "render/table.h"

/* What a report is mainly made of. */
enum trust_unit {
	TRUST_SAMPLES,
	TRUST_RECORDS,
};

void row_trust(struct row *row, const struct trust *trust, enum trust_unit unit);
/* Repeats the warnings on standard error. Returns the exit status: 2 if strict and data is lost. */
int trust_conclude(const struct trust *trust, bool strict);

/* A report of samples counts as lost the trace records that it would have joined with them too. */
static inline u64 trust_lost(const struct trust *trust, enum trust_unit unit)
{
	return trust->lost_records + (unit == TRUST_SAMPLES ? trust->lost_samples : 0);
}

#endif
