/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_ANALYSIS_TRACE_PROBES_H
#define OPKI_ANALYSIS_TRACE_PROBES_H

/* How often the user's probes were hit, how long the calls took, and from where they came. */
#include "analysis/trace/requests.h"

/* The calls that have one stack. */
struct probe_caller {
	const struct trace_stack *stack;
	u64 count, total_ns, max_ns;
};

struct probe {
	const char *name, *file;
	bool is_marker;
	u64 count;
	struct histogram durations; /* of the calls that were seen to return */
	struct request slowest;
	u64 with_stacks;
	ARRAY(struct probe_caller) callers;
	struct map places; /* in that array, plus one, by stack */
};

/* In the order of the manifest, which must outlive it. */
typedef ARRAY(struct probe) probe_list;

void probes_load(probe_list *probes, const struct input *input);
void probes_free(probe_list *probes);
struct trace_observer probes_observer(probe_list *probes);
/* Call it once the trace is finished. It adds up the stacks that have the same names. */
void probes_finish(probe_list *probes, struct symbols *symbols);

/* Reads what --span names: a probed function, or two probes with a comma between. */
int probes_find_span(const struct input *input, const char *text, struct request_span *span,
		     struct err *err);

#endif
