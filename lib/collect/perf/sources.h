/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_COLLECT_PERF_SOURCES_H
#define OPKI_COLLECT_PERF_SOURCES_H

#include "collect/perf/gate.h"

/* Samples of setup->events. */
source_open_fn perf_samples_open;
/* Whether the source could use a gate that narrows: see handover.h. */
bool perf_samples_want_gate(struct source *source);
/* Before the source starts. The gate must outlast it. */
void perf_samples_use_gate(struct source *source, struct gate *gate);
/* Whether some events watch whole CPUs, so that their samples may be of any task. */
bool perf_samples_need_filter(struct source *source);
/* Tells the source that a chosen task has started another. */
void perf_samples_see_birth(struct source *source);
/* Samples a process again whose events the kernel has taken away. A failure is a warning. */
void perf_samples_attach(struct source *source, u32 pid);

/* User stacks of waits and of wakers, for either back end. The gate must outlast the source. */
int perf_waits_open(const struct source_setup *setup, struct gate *gate, struct source **source,
		    struct err *err);

/* Mappings, names, forks and exits, for either back end. It starts with what already runs. */
source_open_fn perf_tasks_open;

/* Describes every process that it follows anew, as of that time, or of now if it is 0. */
int perf_tasks_snapshot(struct source *source, u64 time, struct err *err);
/* The processes that lost their events at an exec, and that the latest drain attached again. */
const id_list *perf_tasks_reattached(const struct source *source);
bool perf_tasks_follow(const struct source *source, u32 pid);
/* For how long the chosen processes have been on a CPU, or 0 if that is not known. */
u64 perf_tasks_watched_ns(const struct source *source);
/* True once the chosen tasks have all ended. */
bool perf_tasks_ended(const struct source *source);

#endif
