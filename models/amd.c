// SPDX-License-Identifier: GPL-2.0-or-later
/* AMD family 15h and Zen: interleaved counters, and from Zen 4 a global control (PerfMonV2). */
#include "common.h"

#define CPUID_PERFCTR_CORE (1U << 23)

#define GLOBAL_STATUS 0xc0000300
#define GLOBAL_CONTROL 0xc0000301
#define GLOBAL_CLEAR 0xc0000302

/* Zen counts floating-point operations on two counters; the odd one adds 16 bits at the top. */
#define PAIR_CODE 0x003
#define MERGE_CODE 0xfff
#define MERGE_SELECT 0xf000000ffULL
#define MERGE_COUNT 0xffff

static const struct pmu_bank bank = {
	.select = 0xc0010200,
	.count = 0xc0010201,
	.stride = 2,
	.width = 48,
};

static bool amd_probe(struct pmu_info *info, pmu_cpuid_fn *cpuid, void *context)
{
	struct pmu_cpuid perfmon = pmu_leaf(cpuid, context, 0x80000022, 0);

	if (info->vendor != PMU_VENDOR_AMD ||
	    !(pmu_leaf(cpuid, context, 0x80000001, 0).ecx & CPUID_PERFCTR_CORE))
		return false;
	info->general = 0x3f;
	info->width = bank.width;
	if (perfmon.eax & 1 && perfmon.ebx & 0xf) {
		info->version = 2;
		info->general = PMU_ONES(perfmon.ebx & 0xf);
	}
	return true;
}

/* The events of family 15h that depart from the rule for their unit; 0 for the others. */
static u32 bulldozer_exception(const struct pmu_event *event)
{
	switch (event->code) {
	case 0x000:
		return event->umask & 0xf0 && event->umask & 0x0f ? 0x08 : 0;
	case 0x004:
		return event->umask & (event->umask - 1) ? 0x08 : 0;
	case 0x003:
	case 0x00b:
	case 0x00d:
	case 0x02d:
		return 0x08;
	case 0x023:
	case 0x031:
	case 0x043:
	case 0x045 ... 0x046:
	case 0x054 ... 0x055:
		return 0x07;
	case 0x02e:
		return 0x09;
	case 0x1c0:
		return 0x38;
	case 0x08f:
	case 0x187 ... 0x188:
		return 0x01;
	case 0x0db ... 0x0df:
	case 0x1d6:
	case 0x1d8:
		return 0x3f;
	}
	return 0;
}

static u32 bulldozer_counters(const struct pmu_event *event)
{
	/* By bits 7:4 of the code. The northbridge, at E and F, has counters of its own. */
	static const u8 by_unit[16] = {
		[0x0 ... 0x1] = 0x38, [0x2 ... 0x5] = 0x3f, [0x6 ... 0x9] = 0x07,
		[0xc] = 0x3f,	      [0xd] = 0x07,
	};

	if (event->code == 0x031 && event->umask & (event->umask - 1))
		return 0;
	return bulldozer_exception(event) ?: by_unit[event->code >> 4 & 0xf];
}

static void amd_constrain(const struct pmu_info *info, const struct pmu_event *event,
			  struct pmu_constraint *constraint)
{
	if (info->family == 0x15) {
		constraint->counters = bulldozer_counters(event);
	} else if (event->code == MERGE_CODE) {
		constraint->counters = 0;
	} else if (event->code == PAIR_CODE && info->family >= 0x17) {
		constraint->counters = 0x5555;
		constraint->pair = true;
	}
}

static void amd_fill_in_addresses(const struct pmu_info *info, struct pmu_addresses *addresses)
{
	pmu_bank_addresses(&bank, info->general, addresses);
}

static bool has_global_control(const struct pmu_cpu *cpu)
{
	return cpu->info.version >= 2;
}

static void enable_selects(struct pmu_cpu *cpu)
{
	pmu_for_each_slot(slot, cpu)
		if (slot->pair)
			pmu_put(cpu, slot->control_msr + bank.stride,
				MERGE_SELECT | PMU_SELECT_ENABLE);
	pmu_bank_start(cpu);
}

static enum pmu_status amd_setup(struct pmu_cpu *cpu)
{
	if (pmu_bank_enabled(cpu, &bank))
		return PMU_IN_USE;
	if (has_global_control(cpu)) {
		pmu_save(cpu, GLOBAL_CONTROL);
		pmu_put(cpu, GLOBAL_CONTROL, 0);
	}

	pmu_for_each_slot(slot, cpu) {
		if (!pmu_bank_program(cpu, slot, &bank, pmu_perf_config(&cpu->info, &slot->event)))
			return PMU_NO_RESPONSE;
		cpu->global_bits |= (slot->pair ? 3ULL : 1ULL) << slot->counter;
		if (slot->pair) {
			pmu_save(cpu, slot->control_msr + bank.stride);
			pmu_save(cpu, slot->count_msr + bank.stride);
			pmu_put(cpu, slot->count_msr + bank.stride, MERGE_COUNT);
		}
	}

	if (has_global_control(cpu)) {
		pmu_put(cpu, GLOBAL_CLEAR, cpu->global_bits);
		enable_selects(cpu);
	}
	return PMU_OK;
}

static void amd_start(struct pmu_cpu *cpu)
{
	if (has_global_control(cpu))
		pmu_put(cpu, GLOBAL_CONTROL, cpu->global_bits);
	else
		enable_selects(cpu);
}

static void amd_stop(struct pmu_cpu *cpu)
{
	if (has_global_control(cpu)) {
		pmu_put(cpu, GLOBAL_CONTROL, 0);
		return;
	}
	pmu_bank_stop(cpu);
	pmu_for_each_slot(slot, cpu)
		if (slot->pair)
			pmu_put(cpu, slot->control_msr + bank.stride, 0);
}

static u32 amd_check(struct pmu_cpu *cpu, u64 periods[PMU_MAX_EVENTS])
{
	u32 overflows = has_global_control(cpu) ?
				pmu_global_check(cpu, GLOBAL_STATUS, GLOBAL_CLEAR, periods) :
				pmu_bank_check(cpu, periods);

	/* The upper half of a pair wraps with the lower. */
	pmu_for_each_slot(slot, cpu)
		if (overflows && slot->pair)
			pmu_put(cpu, slot->count_msr + bank.stride, MERGE_COUNT);
	return overflows;
}

const struct pmu_model pmu_amd_model = {
	.name = "amd",
	.late_nmis = true,
	.probe = amd_probe,
	.encode = pmu_amd_encode,
	.decode = pmu_amd_decode,
	.cycles_config = 0x76,
	.constrain = amd_constrain,
	.fill_in_addresses = amd_fill_in_addresses,
	.setup = amd_setup,
	.check = amd_check,
	.start = amd_start,
	.stop = amd_stop,
	.shutdown = pmu_restore,
};
