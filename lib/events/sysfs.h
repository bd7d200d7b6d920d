/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_EVENTS_SYSFS_H
#define OPKI_EVENTS_SYSFS_H

/* The PMUs and events that the kernel publishes. root is the folder of PMUs. */
#include "base/units.h"
#include "events/event.h"

#define SYSFS_PMUS "/sys/bus/event_source/devices"

/* False if there is no such PMU. */
bool sysfs_pmu_type(const char *root, const char *pmu, u32 *type);
/* The most p's that an event of the PMU may have. It is 0 where a hypervisor hides PEBS. */
u32 sysfs_max_precise(const char *root, const char *pmu);
/* Adds the CPUs on which to open the PMU's events, or nothing if any will do. */
int sysfs_pmu_cpus(const char *root, const char *pmu, id_list *cpus, struct err *err);

/* Calls visit for each event, in order of PMU and name, until it returns other than 0. */
typedef int sysfs_visitor(void *context, const char *pmu, const char *name, const char *terms);
int sysfs_for_each(const char *root, sysfs_visitor *visit, void *context);

/*
 * Encodes terms such as "event=0x3c,edge" into config. A term may also name one of the PMU's
 * events, whose scale and unit go to *event. A core PMU that is absent has the usual fields.
 */
int sysfs_encode(const char *root, const char *pmu, const char *terms, u64 config[3],
		 struct event *event, struct err *err);

#endif
