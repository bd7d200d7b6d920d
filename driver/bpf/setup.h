/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_BPF_SETUP_H
#define OPKI_BPF_SETUP_H

#include <opki/types.h>

#define BPF_MSR_COUNTERS 7

/* Constants that the collector fixes before it loads the programs. */
struct bpf_setup {
	/* How far each of these per-CPU variables is from the CPU's run queue; 0 if unknown. */
	s64 preempt_count;
	s64 steal_time;
	u64 vmemmap_base; /* the variable's address; 0 if unknown */
	/* Those of struct trace_config. */
	u64 cgroup;
	u32 pid_namespace;
	u32 ring_size;
	u32 msr_present;
	u32 switch_has_state; /* sched_switch has its fourth argument */
	u32 hardirq_shift; /* where the preempt count has its hard interrupts, and then its NMIs */
};

#endif
