/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_EVENTS_EVENT_H
#define OPKI_EVENTS_EVENT_H

/* From what a user types to what a counter or perf_event_open() needs. */
#include <linux/perf_event.h>

#include "base/array.h"
#include "base/err.h"
#include "models/model.h"

#define EVENT_NAME_SIZE 160
#define EVENT_MAX_CORE_KINDS 3
#define EVENT_MAX_PRECISE 3

enum event_kind {
	EVENT_SOFTWARE, /* counted by the kernel */
	EVENT_TIMER, /* the same, in nanoseconds: cpu-clock and task-clock */
	EVENT_COUNTER, /* needs a counter of the core */
	EVENT_IBS_FETCH,
	EVENT_IBS_OP,
	EVENT_SYSFS, /* of another PMU that the kernel publishes */
	EVENT_TRACEPOINT,
};

/* The kernel counts a share of the slots only in a group that the slots lead. */
enum slots_role {
	SLOTS_NONE,
	SLOTS_LEADER,
	SLOTS_SHARE,
};
#define EVENT_SLOTS_CONFIG 0x400

/* An event as one kind of core counts it. */
struct event_code {
	char pmu[32]; /* its name in sysfs where that matters ("cpu_atom"), else empty */
	u32 type;
	u64 config[3];
	enum slots_role slots_role;
	bool has_fields; /* false if only the kernel can encode it, so direct mode cannot */
	struct pmu_event fields; /* without period, kernel and user: see event_fields() */
};

/* Plain data, which outlives its catalog. */
struct event {
	char name[EVENT_NAME_SIZE]; /* as its list spells it, with the mask if one was chosen */
	char desc[256];
	enum event_kind kind;
	u32 code; /* its number in its list */
	u64 period; /* 0: none was given, so sample by frequency */
	u64 min_period;
	u32 unit_mask;
	bool mask_by_number; /* and not the default one, so the name does not say it all */
	bool kernel, user;
	bool levels_given; /* the user chose kernel and user, so do not narrow them */
	u8 precise; /* perf's precise_ip: the number of p's in :p, :pp or :ppp */
	bool stands_in; /* the timer, in place of a default event that this machine lacks */
	double scale; /* a count times this is in `unit`; 0 if there is none */
	char unit[16];
	unsigned int nr_codes; /* one for each kind of core that has the event */
	struct event_code codes[EVENT_MAX_CORE_KINDS];
};

typedef ARRAY(struct event) event_set;

enum event_flags {
	EVENT_COUNTING = 1, /* ocount's syntax, which has no COUNT */
	EVENT_CALLGRAPH = 2, /* the least count is 15 times higher */
	EVENT_ANY_COUNT = 4, /* there is no least count */
	EVENT_TO_OPEN = 8, /* fail, with the reason, if this machine cannot count it */
	EVENT_ANY_MASK = 16, /* an event that has no default mask takes its first */
};

/* The lists of one CPU. Each is parsed when it is first needed. */
struct catalog;

/* cpu_type is as in `ophelp --cpu-type`; NULL is this machine. */
int catalog_open(const char *cpu_type, struct catalog **catalog, struct err *err);
void catalog_close(struct catalog *catalog);
/* The name of the CPU's list, or else VENDOR-FAMILY-MODEL. */
const char *catalog_cpu_type(const struct catalog *catalog);
/* The listing of `ophelp` and `opcontrol --list-events`; only what has `word`, unless NULL. */
int catalog_print(struct catalog *catalog, const char *word, FILE *out, struct err *err);

static inline void cleanup_catalog(struct catalog **catalog)
{
	catalog_close(*catalog);
}
#define __auto_catalog __cleanup(cleanup_catalog)

/* One specification. "default" is cycles, or the timer with stands_in set. */
int event_parse(struct catalog *catalog, const char *spec, unsigned int flags, struct event *event,
		struct err *err);
/* The length of the first specification in a list. The commas in PMU/TERMS/ do not end it. */
size_t event_spec_length(const char *list);
/* Adds the specifications of a list with commas. */
int event_set_parse(struct catalog *catalog, const char *list, unsigned int flags, event_set *set,
		    struct err *err);
/*
 * Can these be sampled at once? If not, the message names the events that collide and why.
 * counters, unless NULL, gets each event's counter on its first kind of core, or -1.
 */
int event_set_check(struct catalog *catalog, const event_set *set, int *counters, struct err *err);

/* NAME:COUNT:UNITMASK:KERNEL:USER[:ppp], which parses to the same event. */
struct event_spec {
	char text[EVENT_NAME_SIZE + 48];
};
struct event_spec event_spec(const struct event *event);

/* Clears attr, then sets its size, type, configs, exclusions, period and a counter's precision. */
void event_attr(const struct event *event, unsigned int code, struct perf_event_attr *attr);
struct pmu_event event_fields(const struct event *event, unsigned int code);

/* The kernel counts these without any PMU. */
static inline bool event_is_software(const struct event *event)
{
	return event->kind == EVENT_SOFTWARE || event->kind == EVENT_TIMER ||
	       event->kind == EVENT_TRACEPOINT;
}

/*
 * IBS takes one stream of fetch samples and one of op samples, and its events select from those by
 * their code (recording/ibs.h). The hardware cannot tell kernel from user: filter by address.
 */
static inline bool event_is_ibs(const struct event *event)
{
	return event->kind == EVENT_IBS_FETCH || event->kind == EVENT_IBS_OP;
}

/* 0 if the kernel offers them here; else the reason. -EIO: the CPU has IBS, but not the kernel. */
int pmu_available(struct err *err);
int ibs_available(struct err *err);
/* A warning for whoever has the kernel count this event here, or NULL. */
const char *event_caveat(const struct event *event);

#endif
