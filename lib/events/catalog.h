/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_EVENTS_CATALOG_H
#define OPKI_EVENTS_CATALOG_H

/* The inside of a catalog: a CPU, its kinds of core, and the lists that describe each. */
#include "events/cpu.h"
#include "events/event.h"

/* A kind of core. A CPU that is not hybrid has one. */
struct catalog_core {
	enum core_kind kind;
	const char *pmu; /* in sysfs */
	u32 type; /* for perf_event_attr */
	struct pmu_info info; /* its model is NULL on a CPU that we know nothing of */
};

struct catalog_list {
	struct list list; /* only the header, until it is loaded */
	char *path;
	bool shipped, loaded;
	u32 cores; /* bit i: it describes cores[i] */
};

struct catalog {
	struct cpu_identity cpu;
	char type[64];
	char title[128];
	const char *sysfs; /* NULL unless the CPU is this machine's */
	unsigned int nr_cores;
	struct catalog_core cores[EVENT_MAX_CORE_KINDS];
	/* Every list that there is. Those with cores are this CPU's, and the first to know wins. */
	ARRAY(struct catalog_list) lists;
};

/* All zeros is this machine. */
struct catalog_source {
	const char *cpu_type;
	const char *cpuid_dump;
	const char *sysfs; /* the PMUs that the CPU's kernel publishes */
};

int catalog_open_source(const struct catalog_source *source, struct catalog **opened,
			struct err *err);
/* Reads a list's events, unless it has them. */
int catalog_load(struct catalog_list *list, struct err *err);
/* Reads all the lists of this CPU; those that have only metrics, if they are wanted. */
int catalog_load_all(struct catalog *catalog, bool with_metrics, struct err *err);

/* False if a list has the event only for other models. */
static inline bool catalog_has(const struct catalog *catalog, const struct list_event *event)
{
	return ranges_have(event->families, catalog->cpu.family) &&
	       ranges_have(event->models, catalog->cpu.model);
}

static inline bool catalog_has_metric(const struct catalog *catalog,
				      const struct list_metric *metric)
{
	return ranges_have(metric->families, catalog->cpu.family) &&
	       ranges_have(metric->models, catalog->cpu.model);
}

/* The first metric of a list that has the name and is for this CPU, or NULL. */
const struct list_metric *catalog_find_metric(const struct catalog *catalog,
					      const struct list *list, const char *name);

/* 0 if this machine has counters, or can count the event; else the reason and the remedy. */
int catalog_pmu_available(const struct catalog *catalog, struct err *err);
int catalog_can_count(const struct catalog *catalog, const struct event *event, struct err *err);

#endif
