/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_CONTROL_SELF_TEST_LOOP_H
#define OPKI_CONTROL_SELF_TEST_LOOP_H

/* A loop whose numbers of instructions and branches are known. */
#include <sched.h>

#include "base/err.h"

enum loop_event {
	LOOP_INSTRUCTIONS,
	LOOP_BRANCHES,
	LOOP_EVENTS
};

extern const char *const loop_event_names[LOOP_EVENTS];

struct loop_run {
	u64 iterations;
	u64 cpu_ns;
	u64 preemptions;
};

struct loop {
	cpu_set_t allowed; /* the CPUs that the thread had before it was pinned */
	int cpu;
	u64 run_ns; /* the CPU time of one run */
	u32 samples; /* how many to take of an event in a run */
	struct loop_run trial; /* a short run, which gives the speed */
	/* A simulated PMU counts by time, the kernel's too: its events a microsecond, or else 0. */
	u32 rates[LOOP_EVENTS];
};

/* Pins the calling thread, and reads the rates from $OPKI_SELF_TEST_RATES. */
int loop_prepare(struct loop *loop, struct err *err);

void loop_iterate(unsigned long iterations);
struct loop_run loop_run(u64 cpu_ns);
bool loop_holds(u64 address);

double loop_expected(const struct loop *loop, const struct loop_run *run, enum loop_event event);

static inline bool loop_is_simulated(const struct loop *loop)
{
	return loop->rates[LOOP_INSTRUCTIONS];
}

#endif
