/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_COLLECT_CONFIG_H
#define OPKI_COLLECT_CONFIG_H

/* What to collect. All zeros is the default: the whole system, the default event, no trace. */
#include "base/units.h"
#include "recording/dir.h"
#include "recording/separation.h"

/* Out of step with the tick, and with programs that use round periods. */
#define COLLECT_DEFAULT_FREQUENCY 999
#define COLLECT_MAX_DEPTH 127
#define COLLECT_MAX_EVENTS 24
#define COLLECT_MAX_VALUES 8
#define COLLECT_MAX_PROBES 16

enum collect_backend {
	BACKEND_AUTO,
	BACKEND_DRIVER,
	BACKEND_BUILTIN
};
enum collect_pmu {
	COLLECT_PMU_AUTO,
	COLLECT_PMU_DIRECT,
	COLLECT_PMU_LEASE,
	COLLECT_PMU_TIMER
};
enum collect_unwind {
	UNWIND_AUTO,
	UNWIND_FP,
	UNWIND_DWARF
};

/*
 * Ids are those of the collector's PID namespace. A task passes if pids or tids select it (or both
 * are empty), and it is in the cgroup, and it is on one of the CPUs.
 */
struct collect_filter {
	id_list pids; /* every thread, and every descendant, present or future */
	id_list tids; /* these threads alone */
	char *cgroup; /* the path of its directory; the cgroups below it count too */
	id_list cpus;
	id_list devs; /* KI_DEV() numbers; narrows block records only */
	id_list ignored_syscalls64;
	id_list ignored_syscalls32;
	bool on_exec; /* pids is one process that is about to call exec; its work begins there */
};

struct collect_config {
	enum collect_backend backend;
	enum collect_pmu pmu;
	struct collect_filter filter;
	bool arguments; /* keep each process's arguments and title */
	u64 buffer_size; /* bytes in each ring, before the source rounds it; 0: default */
	u64 buffer_watershed; /* free bytes left in a ring when the collector wakes; 0: default */

	/* Samples */
	bool no_samples;
	name_list events; /* as typed; none: the default event */
	u64 frequency; /* Hz, in place of the events' counts; 0: only for events without a count */
	u32 callgraph; /* the most frames; 0: no stacks */
	enum collect_unwind unwind;
	u32 stack_size; /* bytes of user stack copied for unwinding; 0: default */
	name_list values; /* registers and events to read with each sample */
	u64 address_start; /* keep samples in [start, end); an end of 0: all */
	u64 address_end;

	/* OProfile's settings that reports act on */
	u32 separate;
	name_list images;
	char *vmlinux;
	char *kernel_range;

	/* Trace */
	u64 trace_types; /* KI_BIT()s; 0: no trace */
	u64 trace_named; /* those of them that were asked for by name */
	name_list probes; /* as for --probe */
	bool msr;
	bool compress;
	bool compact; /* --trace-format */

	/* Limits; 0: none */
	u64 duration_ns;
	u64 max_size;
	u64 min_free; /* bytes to leave on the disk; 0: the default */
	u64 flight_recorder; /* bytes for samples and trace together */
};

static inline bool filter_has_tasks(const struct collect_filter *filter)
{
	return filter->pids.count || filter->tids.count;
}

void collect_config_free(struct collect_config *config);

#endif
