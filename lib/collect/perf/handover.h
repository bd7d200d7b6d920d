/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_COLLECT_PERF_HANDOVER_H
#define OPKI_COLLECT_PERF_HANDOVER_H

/*
 * A task's timer is set and cancelled at each of its context switches, and in a virtual machine
 * both are trips to the hypervisor. A CPU's timer is never reset, but interrupts every task there.
 * So each CPU has a timer in reserve, which a BPF gate narrows to the chosen tasks, and it takes
 * over from theirs for as long as they switch there more often than they are sampled.
 */
#include "collect/perf/set.h"
#include "collect/trace/backend.h"

struct handover_cpu {
	int fd; /* the set's; -1 if the CPU has no timer in reserve */
	u64 id;
	bool on_duty;
	bool unsettled; /* the latest change is yet to be made a second time */
	/* At the latest look: */
	u64 time;
	u64 switches;
};

/* All zeros does nothing. */
struct handover {
	struct perf_set *set;
	const struct trace_backend *gate;
	size_t group; /* the tasks' timer */
	u64 period;
	struct handover_cpu *cpus; /* in the order of the set's */
	u64 count; /* of times that a CPU's timer took over */
};

/* The index of the set's group that could be handed over, or -1. */
int handover_group(const struct perf_set *set);
/* A CPU for which anything fails does without. */
void handover_open(struct handover *handover, struct perf_set *set,
		   const struct trace_backend *gate);
void handover_close(struct handover *handover);

/* Call it several times a second. */
void handover_review(struct handover *handover);
/* Whether a sample with that id is from the CPU's own timer. */
bool handover_took(const struct handover *handover, const struct perf_cpu *cpu, u64 id);

#endif
