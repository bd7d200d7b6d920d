/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_COLLECT_IBS_H
#define OPKI_COLLECT_IBS_H

#include "collect/source.h"
#include "recording/ibs.h"

/* The CPU that this runs on. CPUID is slow in a virtual machine, so ask once. */
struct ibs_part collect_ibs_part(void);

/*
 * One hardware sample counts for each chosen event of its kind that it is a case of. Gives it to
 * the sink once for each, and adds that number to *count.
 */
int collect_ibs_sample(const struct source_setup *setup, struct ibs_part part, enum event_kind kind,
		       struct rec_sample *sample, u64 *count, struct err *err);

#endif
