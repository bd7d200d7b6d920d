// SPDX-License-Identifier: GPL-2.0-or-later
/* From CPUID to a model. */
#include "common.h"

#define ROW(name) &pmu_##name##_model,
static const struct pmu_model *const models[] = { PMU_MODELS(ROW) };

struct pmu_cpuid pmu_leaf(pmu_cpuid_fn *cpuid, void *context, u32 leaf, u32 subleaf)
{
	u32 first = leaf & 0x80000000;
	u32 last = cpuid(context, first, 0).eax;

	/* A CPU with no extended leaves answers with the data of some basic one. */
	if ((last & 0xffff0000) != first || leaf > last)
		return (struct pmu_cpuid){ 0 };
	return cpuid(context, leaf, subleaf);
}

static bool is_vendor(struct pmu_cpuid leaf, const char name[12])
{
	u32 words[] = { leaf.ebx, leaf.edx, leaf.ecx };

	for (u32 i = 0; i < 12; i++)
		if ((char)(words[i / 4] >> i % 4 * 8) != name[i])
			return false;
	return true;
}

static void read_identity(struct pmu_info *info, pmu_cpuid_fn *cpuid, void *context)
{
	struct pmu_cpuid vendor = cpuid(context, 0, 0);
	u32 signature = pmu_leaf(cpuid, context, 1, 0).eax;

	if (is_vendor(vendor, "GenuineIntel"))
		info->vendor = PMU_VENDOR_INTEL;
	else if (is_vendor(vendor, "AuthenticAMD") || is_vendor(vendor, "HygonGenuine"))
		info->vendor = PMU_VENDOR_AMD;

	info->stepping = signature & 0xf;
	info->cpu_model = signature >> 4 & 0xf;
	info->family = signature >> 8 & 0xf;
	if (info->family == 0xf)
		info->family += signature >> 20 & 0xff;
	if (info->family >= 6)
		info->cpu_model |= signature >> 12 & 0xf0;
}

enum pmu_status pmu_identify(struct pmu_info *info, pmu_cpuid_fn *cpuid, void *context)
{
	*info = (struct pmu_info){ 0 };
	read_identity(info, cpuid, context);

	for (u32 i = 0; i < PMU_LENGTH(models); i++) {
		struct pmu_info found = *info;

		if (models[i]->probe(&found, cpuid, context)) {
			found.model = models[i];
			*info = found;
			return PMU_OK;
		}
	}
	return PMU_NO_MODEL;
}

const struct pmu_model *pmu_model_named(const char *name)
{
	for (u32 i = 0; i < PMU_LENGTH(models); i++)
		if (!__builtin_strcmp(models[i]->name, name))
			return models[i];
	return NULL;
}

const char *pmu_strerror(enum pmu_status status)
{
	switch (status) {
	case PMU_OK:
		return "no error";
	case PMU_NO_MODEL:
		return "this CPU has no performance counters of a known kind";
	case PMU_BAD_FIELD:
		return "the event has a code, mask or modifier that this CPU lacks";
	case PMU_BAD_PERIOD:
		return "the event's period is out of range";
	case PMU_NO_COUNTER:
		return "no counter of this CPU can count the event";
	case PMU_TOO_MANY:
		return "there are more events than can be counted at once";
	case PMU_COUNTER_CONFLICT:
		return "the events need the same counters";
	case PMU_EXTRA_CONFLICT:
		return "the events need different values in the same extra register";
	case PMU_RESERVED:
		return "the NMI watchdog or another perf user holds the counters";
	case PMU_IN_USE:
		return "firmware or another user has a counter enabled";
	case PMU_NO_RESPONSE:
		return "the counters do not read back what is written to them";
	}
	return "unknown error";
}
