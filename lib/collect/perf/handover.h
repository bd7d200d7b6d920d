/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_COLLECT_PERF_HANDOVER_H
#define OPKI_COLLECT_PERF_HANDOVER_H

/*
 * A task's own timer or counter has two faults. It is set and cancelled at each context switch,
 * which in a virtual machine means trips to the hypervisor. And it starts a whole period afresh in
 * each new task, so a task that lives for less is never sampled. A CPU's event has neither fault,
 * but interrupts every task there. So each CPU has events in reserve, which a BPF gate narrows to
 * the chosen tasks, and they take over for as long as one of the faults would matter.
 */
#include "collect/perf/gate.h"
#include "collect/perf/set.h"

struct handover_cpu {
	u64 groups; /* a bit for each group that has an event in reserve here */
	int fd; /* one of those events, which the set owns */
	bool unsettled; /* the latest change is yet to be made a second time */
	/* At the latest look: */
	u64 time;
	u64 switches;
};

/* All zeros does nothing. */
struct handover {
	struct perf_set *set;
	struct gate *gate;
	bool gate_is_sound; /* it knows every chosen task */
	u64 period; /* of the fastest timer, or 0 if there is none */
	struct handover_cpu *cpus; /* in the order of the set's */
	struct map reserve_ids;
	/* The owner counts these two, and they fade with time. */
	double births;
	double samples;
	u64 faded_at;
	u64 count; /* of times that a CPU's events took over */
};

bool handover_is_possible(const struct perf_set *set);
/* A CPU for which anything fails does without. */
void handover_open(struct handover *handover, struct perf_set *set, struct gate *gate);
void handover_close(struct handover *handover);

/* Call it several times a second. */
void handover_review(struct handover *handover);
/* Whether a sample with that id is from an event of the CPU's own. */
bool handover_took(const struct handover *handover, u64 id);

#endif
