// SPDX-License-Identifier: GPL-2.0-or-later
#include "pmu_rig.h"

#include "base/util.h"

#define LVTPC 0x340
#define LVT_NMI 0x400

static void pass_time(struct rig_cpu *cpu, enum sim_mode mode, u64 ns)
{
	sim_run(&cpu->rig->sim, cpu->id, mode, ns);
	cpu->rig->now_ns += ns;
}

static u32 handle_nmi(struct rig_cpu *cpu)
{
	u64 periods[PMU_MAX_EVENTS];
	u32 claimed;

	cpu->in_nmi = true;
	claimed = pmu_check(&cpu->pmu, cpu->rig->now_ns, periods);
	pass_time(cpu, SIM_KERNEL, cpu->rig->sample_ns);
	pmu_resume(&cpu->pmu);
	if (cpu->pmu.running)
		sim_end_nmi(&cpu->rig->sim, cpu->id);
	cpu->in_nmi = false;

	for (u32 i = 0; i < PMU_MAX_EVENTS; i++) {
		if (!periods[i])
			continue;
		cpu->shortest[i] =
			cpu->samples[i]++ ? min(cpu->shortest[i], periods[i]) : periods[i];
		cpu->longest[i] = max(cpu->longest[i], periods[i]);
		cpu->period_sum[i] += periods[i];
	}
	return claimed;
}

static void serve_nmis(struct rig_cpu *cpu)
{
	while (!cpu->in_nmi && sim_take_nmi(&cpu->rig->sim, cpu->id, 0))
		cpu->unclaimed_nmis += !handle_nmi(cpu);
}

static bool access_register(struct rig_cpu *cpu, u32 msr, u64 *value, bool write)
{
	struct rig *rig = cpu->rig;
	bool done = true;

	if (++rig->accesses == rig->faulty_access)
		return false;
	pass_time(cpu, SIM_KERNEL, rig->access_ns);
	if (rig->deaf)
		*value = 0;
	else
		done = write ? sim_write(&rig->sim, cpu->id, msr, *value) :
			       sim_read(&rig->sim, cpu->id, msr, value);
	if (rig->access_ns)
		serve_nmis(cpu);
	return done;
}

static bool io_read(void *cpu, u32 msr, u64 *value)
{
	return access_register(cpu, msr, value, false);
}

static bool io_write(void *cpu, u32 msr, u64 value)
{
	return access_register(cpu, msr, &value, true);
}

static void io_unmask(void *context)
{
	struct rig_cpu *cpu = context;

	sim_write_lvt(&cpu->rig->sim, cpu->id, LVTPC, LVT_NMI);
}

static bool io_reserve(void *cpu, enum pmu_register_kind kind, u32 msr)
{
	return sim_reserve(&((struct rig_cpu *)cpu)->rig->sim, msr);
}

static void io_release(void *cpu, enum pmu_register_kind kind, u32 msr)
{
	sim_release(&((struct rig_cpu *)cpu)->rig->sim, msr);
}

const struct pmu_io rig_io = { io_read, io_write, io_unmask, io_reserve, io_release };

static struct pmu_cpuid cpuid(void *context, u32 leaf, u32 subleaf)
{
	const struct rig_cpu *cpu = context;
	u32 regs[4] = { 0 };

	sim_cpuid(&cpu->rig->sim, cpu->id, leaf, subleaf, regs);
	return (struct pmu_cpuid){ regs[0], regs[1], regs[2], regs[3] };
}

void rig_init(struct rig *rig, const char *part)
{
	*rig = (struct rig){ 0 };
	if (!sim_init(&rig->sim, part, true))
		abort();
	for (u32 id = 0; id < RIG_CPUS; id++) {
		struct rig_cpu *cpu = &rig->cpus[id];

		cpu->rig = rig;
		cpu->id = id;
		if (pmu_identify(&cpu->info, cpuid, cpu) != PMU_OK)
			abort();
	}
}

enum pmu_status rig_setup(struct rig *rig, const struct pmu_event *events, u32 count)
{
	struct pmu_conflict conflict;
	enum pmu_status status = pmu_assign(&rig->cpus->info, events, count, &rig->plan, &conflict);

	if (status == PMU_OK)
		status = pmu_reserve(&rig->held, &rig->cpus->info, &rig_io, rig->cpus);
	for (struct rig_cpu *cpu = rig->cpus; status == PMU_OK && cpu < rig->cpus + RIG_CPUS; cpu++)
		status = pmu_setup(&cpu->pmu, &cpu->info, &rig->plan, &rig_io, cpu, cpu->id);
	if (status != PMU_OK)
		rig_shutdown(rig);
	return status;
}

void rig_start(struct rig *rig)
{
	for (u32 id = 0; id < RIG_CPUS; id++)
		pmu_start(&rig->cpus[id].pmu);
}

void rig_run(struct rig *rig, u32 cpu, enum sim_mode mode, u64 ns)
{
	while (ns) {
		u64 quiet = min(sim_quiet_ns(&rig->sim, cpu, mode), ns);
		u64 step = min(quiet + rig->skid_ns, ns);

		pass_time(&rig->cpus[cpu], mode, step);
		serve_nmis(&rig->cpus[cpu]);
		ns -= step;
	}
}

void rig_stop(struct rig *rig)
{
	for (u32 id = 0; id < RIG_CPUS; id++) {
		pmu_stop(&rig->cpus[id].pmu, rig->now_ns);
		serve_nmis(&rig->cpus[id]);
	}
}

void rig_shutdown(struct rig *rig)
{
	for (u32 id = 0; id < RIG_CPUS; id++)
		pmu_shutdown(&rig->cpus[id].pmu);
	pmu_release(&rig->held, &rig_io, rig->cpus);
}

u32 rig_nmi(struct rig *rig, u32 cpu)
{
	sim_take_nmi(&rig->sim, cpu, 0);
	return handle_nmi(&rig->cpus[cpu]);
}

struct pmu_event rig_event(u16 code, u16 umask, u64 period)
{
	return (struct pmu_event){
		.period = period, .code = code, .umask = umask, .user = 1, .kernel = 1
	};
}

struct pmu_event rig_cycles(const struct rig *rig, u64 period)
{
	struct pmu_event event = rig_event(0, 0, period);

	pmu_cycles_event(&rig->cpus->info, &event);
	return event;
}

struct pmu_event rig_instructions(const struct rig *rig, u64 period)
{
	struct pmu_event event = rig_event(0xc0, 0, period);

	if (rig->sim.part->family == 15) {
		event = rig_event(0x02, 0x1, period);
		event.p4_escr = PMU_P4_CRU0;
	}
	return event;
}
