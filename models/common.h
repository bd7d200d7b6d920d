/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_MODELS_COMMON_H
#define OPKI_MODELS_COMMON_H

/* What the models share. Nothing outside models/ includes this. */
#include "model.h"

#define PMU_BIT(n) (1ULL << (n))
#define PMU_ONES(n) (PMU_BIT(n) - 1)
#define PMU_LENGTH(array) (sizeof(array) / sizeof((array)[0]))

/* Orders memory against an NMI on the same CPU. */
#define pmu_barrier() __asm__ __volatile__("" ::: "memory")

#define pmu_for_each_slot(slot, cpu) \
	for (struct pmu_slot *slot = (cpu)->slots; (slot) < (cpu)->slots + (cpu)->count; (slot)++)

/* The models. Each row's file defines pmu_NAME_model; the first to accept a CPU gets it. */
/* clang-format off */
#define PMU_MODELS(row) \
	row(intel) \
	row(ppro) \
	row(p4_ht) \
	row(p4) \
	row(amd) \
	row(athlon)
/* clang-format on */

#define PMU_DECLARE_MODEL(name) extern const struct pmu_model pmu_##name##_model;
PMU_MODELS(PMU_DECLARE_MODEL)

/* select.c */

/* All zero for a leaf that the CPU lacks. */
struct pmu_cpuid pmu_leaf(pmu_cpuid_fn *cpuid, void *context, u32 leaf, u32 subleaf);

/* event.c */

/* The model's constraint, narrowed to the counters that exist and that the event allows. */
struct pmu_constraint pmu_constraint_of(const struct pmu_info *info, const struct pmu_event *event);

/* direct.c. A fault sets cpu->faulted, which fails pmu_setup(), so models need not check each. */

u64 pmu_get(struct pmu_cpu *cpu, u32 msr);
void pmu_put(struct pmu_cpu *cpu, u32 msr, u64 value);

/* Comes before the first write to a register. pmu_restore() goes through them backwards. */
void pmu_save(struct pmu_cpu *cpu, u32 msr);
void pmu_remember(struct pmu_cpu *cpu, u32 msr, u64 value);
void pmu_restore(struct pmu_cpu *cpu);

void pmu_add_address(struct pmu_addresses *addresses, enum pmu_register_kind kind, u32 msr);

/* period.c */

/* Loads a stopped counter's first period. False if it does not read back, as in many guests. */
bool pmu_load_and_verify(struct pmu_cpu *cpu, struct pmu_slot *slot);
/* Accounts for the count, notes in periods a sample that is due, and returns the value to load. */
u64 pmu_next_count(struct pmu_cpu *cpu, struct pmu_slot *slot, u64 count, u64 *periods);

/* Counters are loaded with a negative number, so a clear top bit is an overflow. */
static inline bool pmu_wrapped(const struct pmu_slot *slot, u64 count)
{
	return (count & slot->mask) <= slot->mask >> 1;
}

/* bank.c: counters that have one event select register each, as on all but the Pentium 4. */

#define PMU_SELECT_USER PMU_BIT(16)
#define PMU_SELECT_KERNEL PMU_BIT(17)
#define PMU_SELECT_INTERRUPT PMU_BIT(20)
#define PMU_SELECT_ENABLE PMU_BIT(22)

struct pmu_bank {
	u32 select, count; /* the registers of counter 0 */
	u32 stride;
	u32 width;
	bool narrow; /* writes take 32 bits and extend the sign */
};

/* The low 32 bits of a select, and back. Decoding drops the privilege and enable bits. */
u64 pmu_select_encode(const struct pmu_event *event);
void pmu_select_decode(u64 config, struct pmu_event *event);

void pmu_bank_addresses(const struct pmu_bank *bank, u32 counters, struct pmu_addresses *addresses);
bool pmu_bank_enabled(struct pmu_cpu *cpu, const struct pmu_bank *bank);
void pmu_bank_save_count(struct pmu_cpu *cpu, const struct pmu_bank *bank, u32 counter);
/* Saves the slot's registers and programs them disabled. False if the count does not read back. */
bool pmu_bank_program(struct pmu_cpu *cpu, struct pmu_slot *slot, const struct pmu_bank *bank,
		      u64 config);

/* Whole operations, for a PMU without a global control. */
void pmu_bank_start(struct pmu_cpu *cpu);
void pmu_bank_stop(struct pmu_cpu *cpu);
u32 pmu_bank_check(struct pmu_cpu *cpu, u64 periods[PMU_MAX_EVENTS]);

/* The check of a PMU that has a global status, and a register that clears its bits. */
u32 pmu_global_check(struct pmu_cpu *cpu, u32 status_msr, u32 clear_msr,
		     u64 periods[PMU_MAX_EVENTS]);

/* athlon.c: AMD's select, which has four more bits of event number. */

bool pmu_amd_encode(const struct pmu_info *info, const struct pmu_event *event, u64 *config);
bool pmu_amd_decode(u64 config, struct pmu_event *event);

#endif
