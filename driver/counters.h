/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_DRIVER_COUNTERS_H
#define OPKI_DRIVER_COUNTERS_H

/* A session's events on every CPU: one life cycle, over direct.c and lease.c. */
#include <linux/notifier.h>
#include <linux/workqueue.h>

#include "session.h"

/*
 * The first four counters of struct ki_msr are events. They follow the user's, in reverse, so that
 * cycles and instructions are the last to go without a counter.
 */
#define MSR_EVENTS 4
#define MAX_EVENTS (OPKI_MAX_EVENTS + MSR_EVENTS)
#define MSR_EVENT_INDEX(field) (MAX_EVENTS - 1 - (field))
#define MSR_EVENT_FIELD(index) (MAX_EVENTS - 1 - (index))

/* One event on one CPU. */
struct counter {
	struct counters *counters;
	const struct opki_event *event;
	struct perf_event *lease;
	u64 sampled; /* the lease's count at its last sample */
	u64 random;
	/* Hardware starts again from 0 after hotplug or a change of mode. These keep the total. */
	u64 base;
	u64 total;
	u64 values[OPKI_MAX_VALUES]; /* the value events' totals at its last overflow */
};

struct counters_cpu {
	/* These two are written by the CPU's own hotplug callbacks, which cannot take the lock. */
	bool online;
	bool stale; /* it has been offline since it was attached */
	bool attached;
	bool has_first_smi_count;
	u64 first_smi_count;
	struct counter counter[MAX_EVENTS];
};

struct counters {
	struct session *session;
	struct opki_counting config;
	struct opki_event msr_events[MSR_EVENTS];
	struct counters_cpu __percpu *cpus;
	atomic_t throttles;

	struct mutex lock; /* for all below, and for attaching and detaching CPUs */
	enum opki_mode mode;
	bool suspended;
	u32 msr_present;
	u32 missed_cpus;
	struct hlist_node hotplug;
	struct work_struct reattach;
	struct notifier_block power;
	struct notifier_block reboot;
};

int counters_init(void);
void counters_exit(void);

/* Checks config, in which nothing is trusted. Returns an ERR_PTR() on failure. */
struct counters *counters_create(struct session *session, const struct opki_counting *config);
int counters_set_mode(struct counters *counters, struct opki_set_mode *request);
int counters_status(struct counters *counters, struct opki_status *status);
/* No sample is being taken once this returns. counters_read() still works, until destruction. */
void counters_stop(struct counters *counters);
void counters_destroy(struct counters *counters);

/* The running total of an event on this CPU, in any context that cannot migrate. */
u64 counters_read(struct counters *counters, u32 index);

/* Events are numbered with the user's first. Returns NULL for one of ours that is not in use. */
static inline const struct opki_event *counters_event(const struct counters *counters, u32 index)
{
	if (index < OPKI_MAX_EVENTS)
		return index < counters->config.event_count ? &counters->config.events[index] :
							      NULL;
	if (!(counters->msr_present & BIT(MSR_EVENT_FIELD(index))))
		return NULL;
	return &counters->msr_events[MSR_EVENT_FIELD(index)];
}

/* We do without one of our own events, but not without one of the user's. */
static inline bool counters_give_up(struct counters *counters, u32 index)
{
	if (index >= OPKI_MAX_EVENTS)
		counters->msr_present &= ~BIT(MSR_EVENT_FIELD(index));
	return index >= OPKI_MAX_EVENTS;
}

/* Fills in the answer to a request that has failed, and returns error. */
int counters_refuse(struct opki_set_mode *request, int error, int event, const char *reason);

#endif
