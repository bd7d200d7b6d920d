/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_ANALYSIS_PROFILE_AUDIT_H
#define OPKI_ANALYSIS_PROFILE_AUDIT_H

/*
 * Checks the samples against the CPU time that the kernel accounted. Rings count what they drop,
 * but a kernel also detaches events and forgets partial periods without a word.
 */
#include "recording/recording.h"

struct audit {
	const struct manifest *manifest;
	const struct manifest_event *clock; /* NULL if no event tells time */
	bool counts[MANIFEST_MAX_EVENTS]; /* which events are that clock */
	u64 samples;
	u64 sampled_ns;
};

void audit_start(struct audit *audit, const struct manifest *manifest);
/* Give it every sample of the recording, whatever the filter. */
void audit_add(struct audit *audit, const struct rec_sample *sample);
void audit_finish(const struct audit *audit, struct trust *trust);

/* Whether an event of this name counts a CPU's cycles while it is not halted. */
bool event_counts_cycles(const char *name);

#endif
