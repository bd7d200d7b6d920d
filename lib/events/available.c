// SPDX-License-Identifier: GPL-2.0-or-later
/* Whether the kernel offers counters and IBS, and why not. */
#include "events/catalog.h"
#include "events/sysfs.h"

static int no_sysfs(struct err *err)
{
	return fail(err, -ENODEV,
		    "the kernel publishes no PMUs; mount /sys, or use a kernel with perf events");
}

static int explain_pmu(const char *sysfs, const struct cpu_identity *cpu, struct err *err)
{
	u32 type;

	if (sysfs_pmu_type(sysfs, "cpu", &type) || sysfs_pmu_type(sysfs, "cpu_core", &type) ||
	    sysfs_pmu_type(sysfs, "cpu_atom", &type))
		return 0;
	if (!sysfs_pmu_type(sysfs, "software", &type))
		return no_sysfs(err);
	if (cpu->hypervisor)
		return fail(
			err, -ENODEV,
			"there is no PMU, because the hypervisor hides it from this virtual "
			"machine; enable its virtual PMU, or use a software event such as cpu-clock");
	return fail(
		err, -ENODEV,
		"there is no PMU that the kernel can use on this CPU (%s-%u-%X); see 'Performance "
		"Events' in dmesg, or use a software event such as cpu-clock",
		cpu->vendor, cpu->family, cpu->model);
}

static int explain_ibs(const char *sysfs, const struct cpu_identity *cpu, struct err *err)
{
	u32 type;

	if (sysfs_pmu_type(sysfs, "ibs_op", &type))
		return 0;
	if (!cpu_is_amd(cpu) || cpu->family < 0x10 || cpu->family == 0x11)
		return fail(err, -ENODEV,
			    "this CPU has no IBS, which is in AMD families 10h, 12h and later; "
			    "use another event");
	if (!cpu->has_ibs && cpu->hypervisor)
		return fail(err, -ENODEV,
			    "IBS is switched off by the hypervisor; record on the host instead");
	if (!cpu->has_ibs)
		return fail(err, -ENODEV,
			    "IBS is switched off by the firmware; enable it in the BIOS set-up, "
			    "often under AMD CBS");
	if (!sysfs_pmu_type(sysfs, "software", &type))
		return no_sysfs(err);
	return fail(
		err, -EIO,
		"the CPU has IBS, but the kernel could not set it up, usually because the firmware "
		"gave it no interrupt; see 'IBS' in dmesg");
}

int pmu_available(struct err *err)
{
	struct cpu_identity cpu;

	cpu_identify_self(&cpu);
	return explain_pmu(SYSFS_PMUS, &cpu, err);
}

int ibs_available(struct err *err)
{
	struct cpu_identity cpu;

	cpu_identify_self(&cpu);
	return explain_ibs(SYSFS_PMUS, &cpu, err);
}

int catalog_pmu_available(const struct catalog *catalog, struct err *err)
{
	return explain_pmu(catalog->sysfs, &catalog->cpu, err);
}

int catalog_can_count(const struct catalog *catalog, const struct event *event, struct err *err)
{
	if (event->kind == EVENT_COUNTER)
		return catalog_pmu_available(catalog, err);
	return event_is_ibs(event) ? explain_ibs(catalog->sysfs, &catalog->cpu, err) : 0;
}

const char *event_caveat(const struct event *event)
{
	struct cpu_identity cpu;

	if (event->kind != EVENT_COUNTER)
		return NULL;
	cpu_identify_self(&cpu);
	if (strcmp(cpu.vendor, "GenuineIntel") || cpu.family != 15)
		return NULL;
	return "Linux loads a Pentium 4's counters with stale periods, so hardware counts may be wrong; sample with the driver, which corrects it";
}
