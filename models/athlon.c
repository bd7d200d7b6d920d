// SPDX-License-Identifier: GPL-2.0-or-later
/* AMD's four legacy counters: K7 to family 14h, and any later part that hides PERFCTR_CORE. */
#include "common.h"

#define CODE_HIGH_SHIFT 32
#define NORTHBRIDGE_CODES 0xe0

static const struct pmu_bank bank = {
	.select = 0xc0010000,
	.count = 0xc0010004,
	.stride = 1,
	.width = 48,
};

static bool leads_node(const struct pmu_info *info, pmu_cpuid_fn *cpuid, void *context)
{
	u32 sizes = pmu_leaf(cpuid, context, 0x80000008, 0).ecx;
	u32 apic_id = pmu_leaf(cpuid, context, 1, 0).ebx >> 24;
	u32 cores = (sizes & 0xff) + 1, bits = sizes >> 12 & 0xf;

	while (1U << bits < cores)
		bits++;
	/* Magny-Cours has two nodes in a package. */
	if (info->family == 0x10 && info->cpu_model == 9 && cores > 1)
		cores /= 2;
	return (apic_id & ((1U << bits) - 1)) % cores == 0;
}

static bool athlon_probe(struct pmu_info *info, pmu_cpuid_fn *cpuid, void *context)
{
	if (info->vendor != PMU_VENDOR_AMD || info->family < 6)
		return false;
	info->general = 0xf;
	info->width = bank.width;
	info->follows_node = !leads_node(info, cpuid, context);
	return true;
}

bool pmu_amd_encode(const struct pmu_info *info, const struct pmu_event *event, u64 *config)
{
	u32 highest = info->family && info->family < 0x10 ? 0xff : 0xfff;

	*config = pmu_select_encode(event) | (u64)(event->code >> 8) << CODE_HIGH_SHIFT;
	return event->code <= highest && event->umask <= 0xff && !event->any_thread &&
	       !event->p4_escr;
}

bool pmu_amd_decode(u64 config, struct pmu_event *event)
{
	pmu_select_decode(config, event);
	event->code |= (config >> CODE_HIGH_SHIFT & 0xf) << 8;
	return !(config >> (CODE_HIGH_SHIFT + 4));
}

static void athlon_constrain(const struct pmu_info *info, const struct pmu_event *event,
			     struct pmu_constraint *constraint)
{
	if ((event->code & NORTHBRIDGE_CODES) != NORTHBRIDGE_CODES)
		return;
	if (info->family >= 0xf && info->family <= 0x14)
		constraint->per_node = true;
	else if (info->family == 0x15 || info->family == 0x16)
		constraint->counters = 0; /* the northbridge has counters of its own */
}

static void athlon_fill_in_addresses(const struct pmu_info *info, struct pmu_addresses *addresses)
{
	pmu_bank_addresses(&bank, info->general, addresses);
}

static enum pmu_status athlon_setup(struct pmu_cpu *cpu)
{
	if (pmu_bank_enabled(cpu, &bank))
		return PMU_IN_USE;
	pmu_for_each_slot(slot, cpu)
		if (!pmu_bank_program(cpu, slot, &bank, pmu_perf_config(&cpu->info, &slot->event)))
			return PMU_NO_RESPONSE;
	return PMU_OK;
}

const struct pmu_model pmu_athlon_model = {
	.name = "athlon",
	.late_nmis = true,
	.probe = athlon_probe,
	.encode = pmu_amd_encode,
	.decode = pmu_amd_decode,
	.cycles_config = 0x76,
	.constrain = athlon_constrain,
	.fill_in_addresses = athlon_fill_in_addresses,
	.setup = athlon_setup,
	.check = pmu_bank_check,
	.start = pmu_bank_start,
	.stop = pmu_bank_stop,
	.shutdown = pmu_restore,
};
