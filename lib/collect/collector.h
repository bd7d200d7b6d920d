/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_COLLECT_COLLECTOR_H
#define OPKI_COLLECT_COLLECTOR_H

/*
 * One run of collection: chooses the back end, opens the sources that a config needs, and feeds a
 * sink. It needs neither the daemon nor a recording. Use it from one thread:
 *
 *	open, start, { wait, drain, now and then flush }..., halt, finish, close
 */
#include <poll.h>

#include "collect/source.h"

/* The descriptors that collector_wait() adds to the caller's. */
#define COLLECTOR_POLL_ROOM 5

struct collector;
struct python_process;

/*
 * The config, the sink and the manifest must outlive the collector. The manifest, which may start
 * empty, gets the events that samples refer to.
 */
int collector_open(struct collector **collector, const struct collect_config *config,
		   struct sink *sink, struct manifest *manifest, struct err *err);
int collector_start(struct collector *collector, struct err *err);

/* As poll(), and it also returns when a drain is due. fds has room for COLLECTOR_POLL_ROOM more. */
int collector_wait(struct collector *collector, struct pollfd *fds, size_t count, int timeout_ms);
int collector_drain(struct collector *collector, struct err *err);
/* After a drain, at least once a second. */
int collector_flush(struct collector *collector, struct err *err);
/* Delivers what is otherwise read only at the end, such as the stacks of sleeping threads. */
int collector_dump(struct collector *collector, struct err *err);
/* Describes the running processes again, so that no later sample needs an earlier task event. */
int collector_snapshot(struct collector *collector, struct err *err);
/* From now on, the copied stacks of that process and its forks come with their Python frames. */
void collector_add_python(struct collector *collector, u32 pid,
			  const struct python_process *process);

/* Stops collecting at once. */
void collector_halt(struct collector *collector);
/* After that, unless something has failed: delivers what the rings still hold. */
int collector_finish(struct collector *collector, struct err *err);
/* NULL is fine. */
void collector_close(struct collector *collector);

struct source_totals collector_totals(const struct collector *collector);
/*
 * The CPU time that the kernel has accounted to what is recorded, as of about the latest flush, and
 * exactly as of a snapshot or the halt. False if the kernel keeps no such account.
 */
bool collector_cpu_time(const struct collector *collector, struct cpu_time *time);
/* Brings the manifest's account of the back end up to date. Losses are left to the caller. */
void collector_describe(const struct collector *collector);
bool collector_samples_kernel(const struct collector *collector);
/* Whether every task of the filter has ended. */
bool collector_targets_ended(const struct collector *collector);

#endif
