/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_COLLECT_PERF_ACCESS_H
#define OPKI_COLLECT_PERF_ACCESS_H

/* perf_event_open(), what it lets this user do, and why it refuses. */
#include <linux/perf_event.h>

#include "base/err.h"

#define PERF_MAX_MAINLINE_PARANOID 2

/* Returns a descriptor or a negative errno. */
int perf_open(const struct perf_event_attr *attr, int pid, int cpu, int leader,
	      unsigned long flags);

/* An event that counts nothing, on the recording's clock. */
struct perf_event_attr perf_dummy(void);
/* Whether the kernel takes these attributes for the calling thread. */
bool perf_accepts(const struct perf_event_attr *attr);

/* Whether events can be tied to the cgroup whose directory this is. */
bool perf_accepts_cgroup(int cgroup_fd);

enum perf_right {
	PERF_OWN_TASKS,
	PERF_KERNEL_CODE,
	PERF_ALL_TASKS
};

/* 0 if this user has it; else the message has the cause and the remedy. */
int perf_check_right(enum perf_right right, struct err *err);

/* Explains the refusal of an event for a task, or with a pid of -1 for a whole CPU. */
int perf_explain(int code, const char *event, int pid, struct err *err);

/* A number in /proc/sys/kernel/perf_event_NAME. */
s64 perf_sysctl(const char *name, s64 otherwise);

#endif
