/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_MODELS_INTEL_CORES_H
#define OPKI_MODELS_INTEL_CORES_H

/* Where each Intel core departs from what CPUID says of architectural perfmon. */
#include "model.h"

/* How an event selects the second off-core response register. */
enum intel_offcore {
	INTEL_OFFCORE_PERF_ONLY, /* hyper-threads share them, or the core is unknown */
	INTEL_OFFCORE_B7_BB,
	INTEL_OFFCORE_2A_2B,
	INTEL_OFFCORE_B7_UMASK,
};

/* The first rule that matches applies. A rule with no counters ends the list. */
struct intel_rule {
	u8 first_code, last_code;
	u16 counters;
	u8 umask; /* 0 matches any */
};

struct intel_core {
	u8 models[8];
	const struct intel_rule *rules;
	enum pmu_unmask unmask;
	enum intel_offcore offcore;
	u8 shortest_period;
	u8 precise_period; /* the shortest for event C0, mask 01 (HSW11, BDM11) */
	u8 precise_multiple; /* BDM55 */
	u8 min_counters; /* tells the big cores of a model from its small ones */
	bool one_offcore_register;
	bool needs_priming; /* AAK100, AAP53, BD53 */
	bool corrupts_sibling; /* BJ122, BV98, HSD29 */
};

/* Never NULL: an unknown core gets what is usual for its version. */
const struct intel_core *pmu_intel_core(const struct pmu_info *info);

#endif
