// SPDX-License-Identifier: GPL-2.0-or-later
/* Counters that have one event select register each. */
#include "common.h"

#define SELECT_EDGE_SHIFT 18
#define SELECT_ANY_THREAD_SHIFT 21
#define SELECT_INVERT_SHIFT 23
#define SELECT_CMASK_SHIFT 24

u64 pmu_select_encode(const struct pmu_event *event)
{
	return (event->code & 0xff) | (event->umask & 0xff) << 8 |
	       event->edge << SELECT_EDGE_SHIFT | event->any_thread << SELECT_ANY_THREAD_SHIFT |
	       event->invert << SELECT_INVERT_SHIFT | (u64)event->cmask << SELECT_CMASK_SHIFT;
}

void pmu_select_decode(u64 config, struct pmu_event *event)
{
	event->code = config & 0xff;
	event->umask = config >> 8 & 0xff;
	event->edge = config >> SELECT_EDGE_SHIFT & 1;
	event->any_thread = config >> SELECT_ANY_THREAD_SHIFT & 1;
	event->invert = config >> SELECT_INVERT_SHIFT & 1;
	event->cmask = config >> SELECT_CMASK_SHIFT & 0xff;
}

void pmu_bank_addresses(const struct pmu_bank *bank, u32 counters, struct pmu_addresses *addresses)
{
	for (u32 i = 0; i < PMU_MAX_GENERAL; i++) {
		if (counters >> i & 1) {
			pmu_add_address(addresses, PMU_COUNTER, bank->count + i * bank->stride);
			pmu_add_address(addresses, PMU_CONTROL, bank->select + i * bank->stride);
		}
	}
}

bool pmu_bank_enabled(struct pmu_cpu *cpu, const struct pmu_bank *bank)
{
	for (u32 i = 0; i < PMU_MAX_GENERAL; i++)
		if (cpu->info.general >> i & 1 &&
		    pmu_get(cpu, bank->select + i * bank->stride) & PMU_SELECT_ENABLE)
			return true;
	return false;
}

void pmu_bank_save_count(struct pmu_cpu *cpu, const struct pmu_bank *bank, u32 counter)
{
	u32 msr = bank->count + counter * bank->stride;
	u64 count = pmu_get(cpu, msr);

	/* No write can put more than 32 bits back into a narrow counter. */
	pmu_remember(cpu, msr, bank->narrow ? (s32)count & PMU_ONES(bank->width) : count);
}

bool pmu_bank_program(struct pmu_cpu *cpu, struct pmu_slot *slot, const struct pmu_bank *bank,
		      u64 config)
{
	slot->control_msr = bank->select + slot->counter * bank->stride;
	slot->count_msr = bank->count + slot->counter * bank->stride;
	slot->mask = PMU_ONES(bank->width);
	slot->longest = bank->narrow ? PMU_ONES(31) : slot->mask >> 1;
	slot->control = config | PMU_SELECT_INTERRUPT | (slot->event.user ? PMU_SELECT_USER : 0) |
			(slot->event.kernel ? PMU_SELECT_KERNEL : 0);

	pmu_save(cpu, slot->control_msr);
	pmu_bank_save_count(cpu, bank, slot->counter);
	pmu_put(cpu, slot->control_msr, slot->control);
	return pmu_load_and_verify(cpu, slot);
}

void pmu_bank_start(struct pmu_cpu *cpu)
{
	pmu_for_each_slot(slot, cpu)
		pmu_put(cpu, slot->control_msr, slot->control | PMU_SELECT_ENABLE);
}

void pmu_bank_stop(struct pmu_cpu *cpu)
{
	pmu_for_each_slot(slot, cpu)
		pmu_put(cpu, slot->control_msr, slot->control);
}

u32 pmu_bank_check(struct pmu_cpu *cpu, u64 periods[PMU_MAX_EVENTS])
{
	u32 overflows = 0;

	pmu_for_each_slot(slot, cpu) {
		u64 count = pmu_get(cpu, slot->count_msr);

		if (pmu_wrapped(slot, count)) {
			pmu_put(cpu, slot->count_msr, pmu_next_count(cpu, slot, count, periods));
			overflows++;
		}
	}
	return overflows;
}

/*
 * The counts decide what is reloaded, because the status may have been cleared: anyone's Intel PT
 * session activates perf's NMI handler, which runs before ours and acknowledges every bit.
 */
u32 pmu_global_check(struct pmu_cpu *cpu, u32 status_msr, u32 clear_msr,
		     u64 periods[PMU_MAX_EVENTS])
{
	u32 overflows = pmu_bank_check(cpu, periods);
	/* Some AMD microcode sets reserved bits here, which must not be written back. */
	u64 status = pmu_get(cpu, status_msr) & cpu->global_bits;

	if (status)
		pmu_put(cpu, clear_msr, status);
	/* A bit alone is that of an overflow which was still in flight when it was served. */
	return overflows ?: status != 0;
}
