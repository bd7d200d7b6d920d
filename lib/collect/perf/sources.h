/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_COLLECT_PERF_SOURCES_H
#define OPKI_COLLECT_PERF_SOURCES_H

#include "collect/source.h"

struct trace_backend;

/* Samples of setup->events. */
source_open_fn perf_samples_open;
/* Whether it samples some tasks by a timer, and so could use a gate: see handover.h. */
bool perf_samples_want_gate(struct source *source);
/* Before it starts. The gate must outlast the collection. */
void perf_samples_use_gate(struct source *source, const struct trace_backend *gate);

/* Mappings, names, forks and exits, for either back end. It starts with what already runs. */
source_open_fn perf_tasks_open;

/* Describes every process that it follows anew, as of that time, or of now if it is 0. */
int perf_tasks_snapshot(struct source *source, u64 time, struct err *err);
bool perf_tasks_follow(const struct source *source, u32 pid);
/* For how long the chosen processes have been on a CPU, or 0 if that is not known. */
u64 perf_tasks_watched_ns(const struct source *source);
/* True once the chosen tasks have all ended. */
bool perf_tasks_ended(const struct source *source);

#endif
