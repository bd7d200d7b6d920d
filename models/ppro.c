// SPDX-License-Identifier: GPL-2.0-or-later
/* The P6 core: Pentium Pro, II, III and M. */
#include "common.h"

/* Counts nothing: L2 requests, in none of the cache states. */
#define IDLE_EVENT 0x2e

/* The counters have 40 bits, but the top eight only ever repeat the sign that a write gave. */
static const struct pmu_bank bank = {
	.select = 0x186,
	.count = 0xc1,
	.stride = 1,
	.width = 32,
	.narrow = true,
};

static bool ppro_probe(struct pmu_info *info, pmu_cpuid_fn *cpuid, void *context)
{
	const u32 models = 0x2fea; /* 1, 3, 5 to 11 and 13 */

	info->general = 0x3;
	info->width = 40;
	return info->vendor == PMU_VENDOR_INTEL && info->family == 6 && info->cpu_model < 16 &&
	       models >> info->cpu_model & 1;
}

static bool ppro_encode(const struct pmu_info *info, const struct pmu_event *event, u64 *config)
{
	*config = pmu_select_encode(event);
	return event->code <= 0xff && event->umask <= 0xff && !event->any_thread && !event->p4_escr;
}

static bool ppro_decode(u64 config, struct pmu_event *event)
{
	pmu_select_decode(config, event);
	return !(config >> 32);
}

static void ppro_constrain(const struct pmu_info *info, const struct pmu_event *event,
			   struct pmu_constraint *constraint)
{
	switch (event->code) {
	case 0x10:
	case 0x14:
	case 0xc1:
		constraint->counters = 0x1;
		break;
	case 0x11 ... 0x13:
		constraint->counters = 0x2;
		break;
	}
}

static void ppro_fill_in_addresses(const struct pmu_info *info, struct pmu_addresses *addresses)
{
	pmu_bank_addresses(&bank, info->general, addresses);
}

/* Select 0 holds the only enable bit, which runs both counters. */
static u64 first_select(struct pmu_cpu *cpu)
{
	pmu_for_each_slot(slot, cpu)
		if (slot->counter == 0)
			return slot->control;
	return IDLE_EVENT;
}

static enum pmu_status ppro_setup(struct pmu_cpu *cpu)
{
	u64 first = pmu_get(cpu, bank.select), second = pmu_get(cpu, bank.select + 1);

	/* perf leaves the enable bit set for good, over two selects that count nothing. */
	if (first & PMU_SELECT_ENABLE && (first | second) & (PMU_SELECT_USER | PMU_SELECT_KERNEL))
		return PMU_IN_USE;

	for (u32 i = 0; i < 2; i++) {
		pmu_save(cpu, bank.select + i);
		pmu_put(cpu, bank.select + i, IDLE_EVENT);
	}
	pmu_for_each_slot(slot, cpu)
		if (!pmu_bank_program(cpu, slot, &bank, pmu_select_encode(&slot->event)))
			return PMU_NO_RESPONSE;
	return PMU_OK;
}

static void ppro_start(struct pmu_cpu *cpu)
{
	pmu_put(cpu, bank.select, first_select(cpu) | PMU_SELECT_ENABLE);
}

static void ppro_stop(struct pmu_cpu *cpu)
{
	pmu_put(cpu, bank.select, first_select(cpu));
}

const struct pmu_model pmu_ppro_model = {
	.name = "ppro",
	.probe = ppro_probe,
	.encode = ppro_encode,
	.decode = ppro_decode,
	.cycles_config = 0x79,
	.constrain = ppro_constrain,
	.fill_in_addresses = ppro_fill_in_addresses,
	.setup = ppro_setup,
	.check = pmu_bank_check,
	.start = ppro_start,
	.stop = ppro_stop,
	.shutdown = pmu_restore,
};
