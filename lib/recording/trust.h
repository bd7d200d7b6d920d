/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_RECORDING_TRUST_H
#define OPKI_RECORDING_TRUST_H

/* How much a reader read, what it could not see, and what is wrong with the rest. */
#include "recording/dir.h"

#define TRUST_MAX_REASONS 32

/* All zeros means that nothing was read and nothing is wrong. */
struct trust {
	bool incomplete; /* a file is cut, damaged or was never closed */
	name_list warnings; /* each once; past a few dozen, a last one says that there are more */
	char backend[16], pmu[16]; /* "" if not known */
	char filter[256]; /* the filters and the window in force, in words; "" if none is */
	bool ended_early; /* something other than the user ended collection */
	u64 kept_ns, collected_ns; /* set if a flight recorder kept only the end of the run */

	u64 samples; /* those that the filter selects */
	u64 all_samples;
	u64 lost_samples;
	u64 unresolved; /* by their leaf */
	u64 unresolved_by_reason[TRUST_MAX_REASONS]; /* indexed by enum unresolved */
	bool has_stacks; /* callers were looked up, so `truncated` was counted */
	u64 truncated;

	u64 records; /* of the whole trace, whatever the window */
	u64 lost_records;
	u64 inferred_lost; /* records that must have existed, though no ring dropped them */
	u64 lost_task_events;

	u64 cpu_ns; /* as the kernel accounted it; 0 if the samples could not be audited */
	u64 unseen_cpu_ns; /* the part of cpu_ns that no sample stands for */
	u64 sample_ns; /* how much CPU time one sample stands for */
};

void trust_warn(struct trust *trust, const char *format, ...) __printf(2, 3);

#define trust_damage(trust, ...) ((trust)->incomplete = true, trust_warn(trust, __VA_ARGS__))

/* Takes over the warnings and damage that another reader of the same input found. */
void trust_merge(struct trust *trust, const struct trust *other);
/* Adds up the trust of different inputs. A label, if not NULL, goes before each new warning. */
void trust_add(struct trust *sum, const struct trust *part, const char *label);
void trust_free(struct trust *trust);

/* Whether these two are past what sampling noise and a healthy kernel explain. */
bool trust_has_unseen_time(const struct trust *trust);
bool trust_has_inferred_loss(const struct trust *trust);
/* Whether --strict ends with status 2. */
bool trust_lacks_data(const struct trust *trust);

struct trust_flaw {
	bool is_grave; /* the figures may mislead, so a report must not give the all-clear */
	char text[320]; /* "" if nothing is known to be wrong */
};

/* The worst thing that is known about the data. */
struct trust_flaw trust_worst(const struct trust *trust);

#endif
