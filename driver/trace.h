/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_DRIVER_TRACE_H
#define OPKI_DRIVER_TRACE_H

/* The module's tracepoints. Calls on one trace must not overlap; all of them may sleep. */
#include <opki/trace.h>

struct opki_trace;
struct pt_regs;

/* What the rest of the module supplies. The functions run in any context, and must not sleep. */
struct opki_trace_host {
	/* By CPU number, nr_cpu_ids of them, each TRACE_RING_BYTES(ring_size); NULL for none. */
	struct ring **rings;
	u32 ring_size;
	/* Wakes the reader. Scheduler locks may be held. */
	void (*wake)(struct opki_trace_host *host);
	/* This CPU's counters, with zero for each that it lacks. Used under TRACE_MSR. */
	void (*read_msr)(struct opki_trace_host *host, struct ki_msr *counters);
	/* Innermost frame first, without markers. Without regs, from the caller. Return a count. */
	unsigned int (*kernel_stack)(struct pt_regs *regs, u64 *frames, unsigned int most);
	unsigned int (*user_stack)(struct pt_regs *regs, u64 *frames, unsigned int most);
};

/* Attaches nothing yet. Returns an ERR_PTR() on failure. host must outlive the trace. */
struct opki_trace *opki_trace_create(struct opki_trace_host *host);

/*
 * Applies config, a kernel copy that need not be checked, and attaches and detaches hooks to suit
 * it. Returns the types that are now attached. When config->types is 0, no record is still being
 * written on return.
 */
u64 opki_trace_configure(struct opki_trace *trace, const struct trace_config *config);

/* Returns 0 or -EINVAL. */
int opki_trace_mark(struct opki_trace *trace, const struct trace_mark *mark);

/* Whether the current task passes TRACE_BY_TASK and TRACE_BY_CGROUP. Safe in an NMI. */
bool opki_trace_selects(struct opki_trace *trace);

/* Once it returns, nothing uses the host or its rings. */
void opki_trace_destroy(struct opki_trace *trace);

#endif
