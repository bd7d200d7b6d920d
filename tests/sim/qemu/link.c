// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The simulator as QEMU sees it. Time is the guest's clock, so counts agree with the guest's own
 * idea of time however busy the host is. $OPKI_SIM names the part. Violations are appended to the
 * file $OPKI_SIM_LOG, or go to standard error.
 */
#include "link.h"

#include <pthread.h>

#include "base/util.h"
#include "tests/sim/sim.h"

#define SMI_COUNT 0x34
#define MPERF 0xe7
#define APERF 0xe8
#define MISC_ENABLE 0x1a0
#define MISC_ENABLE_PERFMON 0x80

#define MOST_REPORTS 20

_Static_assert(LINK_MAX_CPUS == SIM_CPUS, "both sides have the same CPUs");

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static const struct link_emulator *emulator;
static struct sim sim;

static struct {
	enum sim_mode mode;
	s64 ran_until;
	s64 tick_due; /* 0 if none is asked for */
} cpus[SIM_CPUS];

static void report(const char *violation)
{
	const char *path = getenv("OPKI_SIM_LOG");
	__auto_fclose FILE *log = NULL;

	if (sim_violation_count(&sim) > MOST_REPORTS)
		return;
	log = path ? fopen(path, "ae") : NULL;
	fprintf(log ?: stderr, "%s\n", violation);
}

/* Locks, and brings the CPU's counters up to now. */
static void enter(int cpu)
{
	s64 now;

	pthread_mutex_lock(&lock);
	now = emulator->now_ns();
	if (now > cpus[cpu].ran_until)
		sim_run(&sim, cpu, cpus[cpu].mode, now - cpus[cpu].ran_until);
	cpus[cpu].ran_until = now;
}

/* Asks for a tick at the next overflow, and unlocks. One that comes too early does no harm. */
static void leave(int cpu)
{
	u64 quiet = sim_quiet_ns(&sim, cpu, cpus[cpu].mode);
	s64 due = cpus[cpu].ran_until + quiet;

	if (!quiet) {
		emulator->tick_soon(cpu);
	} else if (quiet != SIM_NEVER && (!cpus[cpu].tick_due || due < cpus[cpu].tick_due)) {
		cpus[cpu].tick_due = due;
		emulator->tick_at(cpu, due);
	}
	pthread_mutex_unlock(&lock);
}

static void link_reset(void)
{
	pthread_mutex_lock(&lock);
	sim_reset(&sim);
	pthread_mutex_unlock(&lock);
}

static void link_cpuid(int cpu, uint32_t leaf, uint32_t subleaf, uint32_t regs[4])
{
	sim_cpuid(&sim, cpu, leaf, subleaf, regs);
}

/* The registers that only tell the time, and QEMU's own, which must admit to a PMU. */
static bool read_outside_pmu(int cpu, u32 msr, u64 *value)
{
	u64 busy_ns = sim.cpus[cpu].busy_ns;

	switch (msr) {
	case SMI_COUNT:
		*value = busy_ns / SIM_SMI_NS;
		return true;
	case MPERF:
		*value = busy_ns * SIM_REFERENCE_CYCLES / 1000;
		return true;
	case APERF:
		*value = busy_ns * SIM_CYCLES / 1000;
		return true;
	case MISC_ENABLE:
		*value |= MISC_ENABLE_PERFMON;
		return true;
	}
	return false;
}

static enum link_answer change_setting(int cpu, enum sim_setting setting, u64 value)
{
	bool done;

	enter(cpu);
	done = sim_set(&sim, setting, value);
	leave(cpu);
	return done ? LINK_DONE : LINK_FAULT;
}

/* QEMU runs with -no-reboot, so it exits where the next kernel would start. */
static __attribute__((destructor)) void check_exit(void)
{
	if (sim.settings.idle_at_exit)
		sim_check_idle(&sim);
}

static enum link_answer link_msr(int cpu, uint32_t msr, uint64_t *value, bool write)
{
	enum link_answer answer;
	u64 data = *value;

	if (write && msr - SIM_SETTINGS_MSR < SIM_SETTINGS)
		return change_setting(cpu, msr - SIM_SETTINGS_MSR, data);
	if (write && !sim_covers(&sim, msr))
		return LINK_NOT_MINE;
	enter(cpu);
	if (!sim_covers(&sim, msr))
		answer = read_outside_pmu(cpu, msr, &data) ? LINK_DONE : LINK_NOT_MINE;
	else if (write ? sim_write(&sim, cpu, msr, data) : sim_read(&sim, cpu, msr, &data))
		answer = LINK_DONE;
	else
		answer = LINK_FAULT;
	leave(cpu);
	*value = data;
	return answer;
}

static enum link_answer link_rdpmc(int cpu, uint32_t counter, uint64_t *value)
{
	u64 data = 0;
	bool exists;

	enter(cpu);
	exists = sim_rdpmc(&sim, cpu, counter, &data);
	leave(cpu);
	*value = data;
	return exists ? LINK_DONE : LINK_FAULT;
}

static enum link_answer link_apic(int cpu, uint32_t offset, uint32_t *value, bool write)
{
	const u32 *entry = sim_lvt(&sim, cpu, offset);

	if (!entry)
		return LINK_NOT_MINE;
	enter(cpu);
	if (write)
		sim_write_lvt(&sim, cpu, offset, *value);
	else
		*value = *entry;
	leave(cpu);
	return LINK_DONE;
}

static void link_set_mode(int cpu, enum link_mode mode)
{
	enter(cpu);
	cpus[cpu].mode = mode == LINK_USER   ? SIM_USER :
			 mode == LINK_KERNEL ? SIM_KERNEL :
					       SIM_HALTED;
	leave(cpu);
}

static bool link_tick(int cpu, uint64_t ip)
{
	bool nmi;

	enter(cpu);
	cpus[cpu].tick_due = 0;
	nmi = sim_take_nmi(&sim, cpu, ip);
	leave(cpu);
	return nmi;
}

const struct link_simulator *link_attach(const struct link_emulator *host)
{
	static const struct link_simulator operations = {
		.reset = link_reset,
		.cpuid = link_cpuid,
		.msr = link_msr,
		.rdpmc = link_rdpmc,
		.apic = link_apic,
		.set_mode = link_set_mode,
		.tick = link_tick,
	};

	if (!sim_init(&sim, getenv("OPKI_SIM") ?: "", false)) {
		fputs("Set OPKI_SIM to one of:", stderr);
		for (const struct sim_part *part = sim_parts; part->name; part++)
			fprintf(stderr, " %s", part->name);
		fputs("\n", stderr);
		return NULL;
	}
	sim.report = report;
	emulator = host;
	return &operations;
}
