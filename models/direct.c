// SPDX-License-Identifier: GPL-2.0-or-later
/* Direct mode's life cycle, around each model's operations. */
#include "common.h"

/* How long an NMI that is owed may take, as Linux allows on AMD. */
#define SPARE_NMI_NS 100000000
#define ANY_NUMBER (~0U)

u64 pmu_get(struct pmu_cpu *cpu, u32 msr)
{
	u64 value;

	if (cpu->io->read(cpu->context, msr, &value))
		return value;
	cpu->faulted = true;
	return 0;
}

void pmu_put(struct pmu_cpu *cpu, u32 msr, u64 value)
{
	/* After a fault in setup, this register may be one whose value could not be saved. */
	if (cpu->faulted && !cpu->ready)
		return;
	if (!cpu->io->write(cpu->context, msr, value))
		cpu->faulted = true;
}

void pmu_remember(struct pmu_cpu *cpu, u32 msr, u64 value)
{
	for (u32 i = 0; i < cpu->saved_count; i++)
		if (cpu->saved[i].msr == msr)
			return;
	if (cpu->saved_count == PMU_MAX_SAVED)
		cpu->faulted = true;
	if (!cpu->faulted)
		cpu->saved[cpu->saved_count++] = (struct pmu_saved){ .msr = msr, .value = value };
}

void pmu_save(struct pmu_cpu *cpu, u32 msr)
{
	pmu_remember(cpu, msr, pmu_get(cpu, msr));
}

void pmu_restore(struct pmu_cpu *cpu)
{
	while (cpu->saved_count) {
		const struct pmu_saved *saved = &cpu->saved[--cpu->saved_count];

		/* Twice, for the Pentium 4, which can lose a write (erratum N15). */
		cpu->io->write(cpu->context, saved->msr, saved->value);
		cpu->io->write(cpu->context, saved->msr, saved->value);
	}
}

void pmu_add_address(struct pmu_addresses *addresses, enum pmu_register_kind kind, u32 msr)
{
	addresses->registers[addresses->count].kind = kind;
	addresses->registers[addresses->count++].msr = msr;
}

enum pmu_status pmu_reserve(struct pmu_addresses *held, const struct pmu_info *info,
			    const struct pmu_io *io, void *context)
{
	held->count = 0;
	if (!info->model)
		return PMU_NO_MODEL;
	info->model->fill_in_addresses(info, held);

	for (u32 i = 0; i < held->count; i++) {
		if (!io->reserve(context, held->registers[i].kind, held->registers[i].msr)) {
			held->count = i;
			pmu_release(held, io, context);
			return PMU_RESERVED;
		}
	}
	return PMU_OK;
}

void pmu_release(struct pmu_addresses *held, const struct pmu_io *io, void *context)
{
	while (held->count) {
		held->count--;
		io->release(context, held->registers[held->count].kind,
			    held->registers[held->count].msr);
	}
}

/* The plan was made for another CPU, which may have had other counters than this one. */
static enum pmu_status fill_slots(struct pmu_cpu *cpu, const struct pmu_plan *plan)
{
	for (u32 i = 0; i < plan->count; i++) {
		const struct pmu_event *event = &plan->events[i];
		enum pmu_status status = pmu_check_event(&cpu->info, event);
		struct pmu_constraint constraint;

		if (status != PMU_OK)
			return status;
		constraint = pmu_constraint_of(&cpu->info, event);
		if (!(constraint.counters >> plan->counter[i] & 1))
			return PMU_NO_COUNTER;
		if (!pmu_counts_here(&cpu->info, event))
			continue;
		cpu->slots[cpu->count++] = (struct pmu_slot){
			.event = *event,
			.index = i,
			.counter = plan->counter[i],
			.shortest = constraint.shortest_period,
			.multiple = constraint.period_multiple,
			.pair = constraint.pair,
		};
	}
	return PMU_OK;
}

enum pmu_status pmu_setup(struct pmu_cpu *cpu, const struct pmu_info *info,
			  const struct pmu_plan *plan, const struct pmu_io *io, void *context,
			  u64 seed)
{
	enum pmu_status status;

	__builtin_memset(cpu, 0, sizeof(*cpu));
	if (!info->model)
		return PMU_NO_MODEL;
	cpu->info = *info;
	cpu->io = io;
	cpu->context = context;
	cpu->random = seed;

	status = fill_slots(cpu, plan);
	if (status == PMU_OK)
		status = info->model->setup(cpu);
	if (cpu->faulted)
		status = PMU_NO_RESPONSE;
	if (status != PMU_OK) {
		pmu_restore(cpu);
		cpu->count = 0;
	}
	cpu->ready = status == PMU_OK;
	return status;
}

void pmu_start(struct pmu_cpu *cpu)
{
	if (!cpu->ready || cpu->running)
		return;
	/* The first NMI can come before the last counter is enabled. */
	cpu->running = true;
	pmu_barrier();
	cpu->io->unmask(cpu->context);
	cpu->info.model->start(cpu);
}

static void owe_nmis(struct pmu_cpu *cpu, u32 count, u64 now_ns)
{
	if (now_ns > cpu->spare_until_ns)
		cpu->spare_nmis = 0;
	/* Most overflows that share an NMI never send their own, so the debt must not pile up. */
	if (cpu->spare_nmis < count)
		cpu->spare_nmis = count;
	cpu->spare_until_ns = now_ns + SPARE_NMI_NS;
}

void pmu_stop(struct pmu_cpu *cpu, u64 now_ns)
{
	u32 overflows;

	if (!cpu->running)
		return;
	/* From here an NMI leaves the registers alone. It is taken to be ours, and counted. */
	cpu->stopping_nmis = 0;
	cpu->stopping = true;
	pmu_barrier();
	cpu->running = false;
	pmu_barrier();

	cpu->info.model->stop(cpu);
	overflows = cpu->info.model->check(cpu, NULL);
	if (overflows > cpu->stopping_nmis)
		owe_nmis(cpu, overflows - cpu->stopping_nmis, now_ns);
	pmu_barrier();
	cpu->stopping = false;
}

void pmu_shutdown(struct pmu_cpu *cpu)
{
	if (!cpu->ready)
		return;
	cpu->info.model->shutdown(cpu);
	cpu->count = 0;
	cpu->ready = false;
}

static void unmask_at(struct pmu_cpu *cpu, enum pmu_unmask moment)
{
	if (cpu->unmask == moment)
		cpu->io->unmask(cpu->context);
}

u32 pmu_check(struct pmu_cpu *cpu, u64 now_ns, u64 periods[PMU_MAX_EVENTS])
{
	u32 overflows = 0;

	for (u32 i = 0; i < PMU_MAX_EVENTS; i++)
		periods[i] = 0;
	if (cpu->running) {
		unmask_at(cpu, PMU_UNMASK_FIRST);
		cpu->info.model->stop(cpu);
		overflows = cpu->info.model->check(cpu, periods);
	}
	/* Nothing says whether this NMI is the overflow's own, so that one may still come. */
	if (overflows && cpu->info.model->late_nmis)
		owe_nmis(cpu, ANY_NUMBER, now_ns);
	else if (overflows > 1)
		owe_nmis(cpu, overflows - 1, now_ns);
	if (overflows)
		return overflows;

	if (cpu->stopping) {
		cpu->stopping_nmis++;
		return 1;
	}
	if (cpu->spare_nmis && now_ns <= cpu->spare_until_ns) {
		cpu->spare_nmis--;
		return 1;
	}
	return 0;
}

void pmu_resume(struct pmu_cpu *cpu)
{
	if (!cpu->running)
		return;
	unmask_at(cpu, PMU_UNMASK_BEFORE_START);
	cpu->info.model->start(cpu);
	unmask_at(cpu, PMU_UNMASK_LAST);
}
