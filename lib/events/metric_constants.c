// SPDX-License-Identifier: GPL-2.0-or-later
/* The facts about the machine that formulas write as #NAME. The names are those of Linux's perf. */
#include <libcpuid/libcpuid.h>
#include <limits.h>
#include <unistd.h>

#include "base/file.h"
#include "base/units.h"
#include "events/metrics.h"

#define CPU_DIRECTORY "/sys/devices/system/cpu"
#define TSC_MEASUREMENT_NS (20 * NS_PER_MS)

bool smt_is_on(void)
{
	s64 active = 0;

	file_read_number(CPU_DIRECTORY "/smt/active", &active);
	return active;
}

/* Counts cores, dies or packages, as the CPUs that come first in their own list of siblings. */
static double count_units(const char *sibling_list)
{
	long count = 0;

	for (long cpu = sysconf(_SC_NPROCESSORS_CONF); cpu--;) {
		char path[PATH_MAX], line[16];

		snprintf(path, sizeof(path), CPU_DIRECTORY "/cpu%ld/topology/%s", cpu,
			 sibling_list);
		count += !file_read_line(path, line, sizeof(line)) && strtol(line, NULL, 10) == cpu;
	}
	return count;
}

/* The kernel does not publish the rate of the time-stamp counter. */
static double measure_tsc_hz(void)
{
	u64 start_ns = now_ns();
	uint64_t start, end;

	cpu_rdtsc(&start);
	nanosleep(&(struct timespec){ .tv_nsec = TSC_MEASUREMENT_NS }, NULL);
	cpu_rdtsc(&end);
	return (double)(end - start) * NS_PER_S / (now_ns() - start_ns);
}

bool metric_constant(const struct metric_scope *scope, const char *name, double *value)
{
	static double tsc_hz;

	if (!strcasecmp(name, "smt_on"))
		*value = scope->smt_on;
	else if (!strcasecmp(name, "core_wide"))
		*value = scope->core_wide;
	else if (!strcasecmp(name, "target_cpu"))
		*value = scope->of_cpus;
	else if (!strcasecmp(name, "num_cpus"))
		*value = sysconf(_SC_NPROCESSORS_CONF);
	else if (!strcasecmp(name, "num_cpus_online"))
		*value = sysconf(_SC_NPROCESSORS_ONLN);
	else if (!strcasecmp(name, "num_cores"))
		*value = count_units("core_cpus_list");
	else if (!strcasecmp(name, "num_dies"))
		*value = count_units("die_cpus_list");
	else if (!strcasecmp(name, "num_packages"))
		*value = count_units("package_cpus_list");
	else if (!strcasecmp(name, "has_pmem"))
		*value = !access("/sys/firmware/acpi/tables/NFIT", F_OK);
	else if (!strcasecmp(name, "system_tsc_freq"))
		*value = tsc_hz = tsc_hz ?: measure_tsc_hz();
	else
		return false;
	return true;
}
