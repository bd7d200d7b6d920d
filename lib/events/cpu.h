/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_EVENTS_CPU_H
#define OPKI_EVENTS_CPU_H

/* Which CPU this is, or is taken to be, and whether a list describes it. */
#include "events/list.h"

struct cpu_identity {
	char vendor[16];
	u32 family, model, stepping;
	bool only_stepping; /* a CPU type gave one */
	enum core_kind core; /* of the CPU that was asked; CORE_ANY if it does not say */
	bool hybrid;
	bool hypervisor;
	bool has_ibs;
	struct pmu_info pmu; /* its model is NULL unless CPUID describes a PMU that we know */
};

void cpu_identify_self(struct cpu_identity *cpu);
/* From a dump in libcpuid's format, as `cpuid_tool --save` writes it. */
int cpu_identify_dump(struct cpu_identity *cpu, const char *path, struct err *err);
/* VENDOR-FAMILY-MODEL[-STEPPING], the family in decimal and the rest in hex. */
bool cpu_parse_type(struct cpu_identity *cpu, const char *text);
/* One of the CPUs that a list describes: that with the first number of each range. */
void cpu_from_list(struct cpu_identity *cpu, const struct list_cpu *described);

/* The kind of core is not compared. */
bool cpu_matches(const struct cpu_identity *cpu, const struct list_cpu *described);
bool cpu_is_amd(const struct cpu_identity *cpu);
/* The PMU as a list describes it, for where CPUID cannot be asked. */
struct pmu_info cpu_listed_pmu(const struct cpu_identity *cpu, const struct list_cpu *described);

#endif
