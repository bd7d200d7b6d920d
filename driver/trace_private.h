/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_DRIVER_TRACE_PRIVATE_H
#define OPKI_DRIVER_TRACE_PRIVATE_H

/* Between trace.c, which attaches the hooks, and trace_probes.c, which is what they call. */
#include "capture/state.h"
#include "probes.h"
#include "trace.h"

/* The data of every probe. */
struct capture {
	struct capture_state *state;
	struct opki_trace_host *host;
	struct pt_regs *regs; /* where a stack begins; NULL: at the caller */
};

enum {
#define TRACEPOINT(name, ...) TRACEPOINT_##name,
#include "capture/hooks.h"
	NR_TRACEPOINTS
};

enum {
#define KPROBE(name, ...) KPROBE_##name,
#include "capture/hooks.h"
	NR_KPROBES
};

/* The function to register on the tracepoint whose id is TRACEPOINT_name. */
void *trace_probe(unsigned int id);

void trace_on_kprobe(const struct capture *c, unsigned int id, struct pt_regs *regs);
void trace_on_hardclock(const struct capture *c, struct pt_regs *regs);
bool trace_follows_current(const struct capture *c);

#endif
