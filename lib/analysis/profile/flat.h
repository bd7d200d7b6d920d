/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_ANALYSIS_PROFILE_FLAT_H
#define OPKI_ANALYSIS_PROFILE_FLAT_H

/* The profile as gprof sees one: the samples at each address of one binary, and its calls. */
#include "analysis/profile/summary.h"

/* Addresses are those of the binary's file. */
struct flat_hit {
	u64 address;
	const struct symbol *symbol;
	double samples; /* weighted, where the period varied */
};

/* The samples that had this call on their stack. */
struct flat_arc {
	u64 call_site, callee;
	double samples;
};

struct flat_profile {
	const struct image *image;
	bool is_64;
	/* These are left out: gprof would charge code that has no symbol to the function before it.
	 */
	u64 unnamed_samples;
	ARRAY(struct flat_hit) hits; /* by address, each once */
	ARRAY(struct flat_arc) arcs;
};

/*
 * The binary is the one that the selection names, or else the program. It fails unless the loaded
 * inputs have just one such binary, and one event. Functions below threshold percent have no hits.
 */
int flat_profile_build(struct flat_profile *flat, const summary_inputs *inputs, double threshold,
		       struct err *err);
void flat_profile_free(struct flat_profile *flat);

#endif
