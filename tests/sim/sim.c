// SPDX-License-Identifier: GPL-2.0-or-later
/* The simulator's core: register access, the passing of time, and interrupts. */
#include <stdarg.h>
#include <string.h>

#include "design.h"

#define LVTPC 0x340
#define EXTENDED_LVT 0x500
#define LVT_MASKED BIT(16)
#define LVT_DELIVERY (BITS(10, 8) | LVT_MASKED)
#define LVT_NMI 0x400

void sim_violate(struct sim *sim, enum sim_violation kind, u32 cpu, const char *format, ...)
{
	char text[sizeof(sim->first_violation)];
	int length = snprintf(text, sizeof(text), "%s CPU %u: ", sim->part->name, cpu);
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text + length, sizeof(text) - length, format, arguments);
	va_end(arguments);

	if (!sim_violation_count(sim))
		memcpy(sim->first_violation, text, sizeof(text));
	sim->violations[kind]++;
	if (sim->report)
		sim->report(text);
}

u32 sim_violation_count(const struct sim *sim)
{
	u32 count = 0;

	for (u32 kind = 0; kind < SIM_VIOLATIONS; kind++)
		count += sim->violations[kind];
	return count;
}

bool sim_init(struct sim *sim, const char *part, bool strict)
{
	*sim = (struct sim){ .part = sim_parts, .strict = strict };
	while (sim->part->name && strcmp(sim->part->name, part))
		sim->part++;
	if (!sim->part->name)
		return false;
	sim_reset(sim);
	return true;
}

void sim_reset(struct sim *sim)
{
	for (u32 cpu = 0; cpu < SIM_CPUS; cpu++) {
		sim->cpus[cpu] = (struct sim_cpu){
			.lvtpc = LVT_MASKED,
			.extended_lvt = { LVT_MASKED, LVT_MASKED, LVT_MASKED, LVT_MASKED },
		};
		if (sim->part->design->reset)
			sim->part->design->reset(sim, cpu);
	}
}

struct sim_registers *sim_registers(struct sim *sim, u32 cpu)
{
	return &sim->cpus[sim->part->threads ? cpu & ~1 : cpu].registers;
}

static u32 *find_reservation(struct sim *sim, u32 msr)
{
	for (u32 i = 0; i < sim->reserved_count; i++)
		if (sim->reserved[i] == msr)
			return &sim->reserved[i];
	return NULL;
}

bool sim_reserve(struct sim *sim, u32 msr)
{
	struct sim_register found = { 0 };

	if (!sim->part->design->find(sim, 0, msr, &found) || found.reserved_as != msr)
		sim_violate(sim, SIM_NO_SUCH_REGISTER, 0, "%#x is not one to reserve", msr);
	if (find_reservation(sim, msr) || sim->reserved_count == ARRAY_SIZE(sim->reserved))
		return false;
	sim->reserved[sim->reserved_count++] = msr;
	return true;
}

void sim_release(struct sim *sim, u32 msr)
{
	u32 *held = find_reservation(sim, msr);

	if (held)
		*held = sim->reserved[--sim->reserved_count];
	else
		sim_violate(sim, SIM_UNRESERVED, 0, "%#x is released but was not held", msr);
}

bool sim_found_plain(struct sim_register *found, u64 *cell, u64 writable, u32 reserved_as)
{
	*found = (struct sim_register){ .cell = cell,
					.writable = writable,
					.reserved_as = reserved_as };
	return true;
}

bool sim_found_count(struct sim_register *found, struct sim_registers *registers, u32 counter,
		     u32 width, u32 reserved_as)
{
	sim_found_plain(found, &registers->count[counter], BIT(width) - 1, reserved_as);
	found->access = SIM_COUNT;
	found->counter = counter;
	return true;
}

bool sim_found_constant(struct sim_register *found, u64 value)
{
	*found = (struct sim_register){ .access = SIM_CONSTANT, .constant = value };
	return true;
}

bool sim_covers(const struct sim *sim, u32 msr)
{
	for (const u32(*range)[2] = sim->part->design->ranges; (*range)[0]; range++)
		if (msr >= (*range)[0] && msr <= (*range)[1])
			return true;
	return false;
}

static bool find(struct sim *sim, u32 cpu, u32 msr, struct sim_register *found)
{
	if (!sim->part->design->find(sim, cpu, msr, found)) {
		sim_violate(sim, SIM_NO_SUCH_REGISTER, cpu, "there is no MSR %#x", msr);
		return false;
	}
	if (sim->strict && found->reserved_as && !find_reservation(sim, found->reserved_as))
		sim_violate(sim, SIM_UNRESERVED, cpu, "%#x is used without being reserved", msr);
	return true;
}

bool sim_read(struct sim *sim, u32 cpu, u32 msr, u64 *value)
{
	struct sim_register found;

	if (!find(sim, cpu, msr, &found))
		return false;
	sim->cpus[cpu].last_write = 0;
	*value = found.access == SIM_CONSTANT ? found.constant :
		 found.access == SIM_CLEARS   ? 0 :
						*found.cell;
	return true;
}

static bool fits(struct sim *sim, u32 cpu, u32 msr, const struct sim_register *found, u64 *value)
{
	u64 given = *value;

	if (found->access == SIM_NARROW_COUNT) {
		*value = (s32)given & found->writable;
		if (given >> 32 == 0 || given == *value)
			return true;
	} else if (found->access != SIM_CONSTANT && found->access != SIM_READ_ONLY &&
		   !(given & ~found->writable)) {
		return true;
	}

	if (found->access == SIM_COUNT || found->access == SIM_NARROW_COUNT)
		sim_violate(sim, SIM_WRONG_WIDTH, cpu, "counter %#x cannot hold %#llx", msr, given);
	else
		sim_violate(sim, SIM_RESERVED_BIT, cpu, "%#llx sets reserved bits of %#x", given,
			    msr);
	return false;
}

static u64 status_of(struct sim *sim, u32 cpu)
{
	return sim->part->design->status ? sim->part->design->status(sim, cpu) :
					   sim_registers(sim, cpu)->status;
}

bool sim_write(struct sim *sim, u32 cpu, u32 msr, u64 value)
{
	const struct sim_design *design = sim->part->design;
	struct sim_cpu *state = &sim->cpus[cpu];
	struct sim_register found;
	bool lost;

	if (!find(sim, cpu, msr, &found) || !fits(sim, cpu, msr, &found, &value))
		return false;
	lost = design->writing && !design->writing(sim, cpu, msr, value);
	state->last_write = msr;
	if (lost)
		return true;

	*found.cell = found.access == SIM_CLEARS ? *found.cell & ~value : value;
	if (found.access == SIM_COUNT || found.access == SIM_NARROW_COUNT) {
		state->written |= BIT(found.counter);
		state->overflowed &= ~BIT(found.counter);
		state->owed &= ~BIT(found.counter);
	}
	state->owed_status &= status_of(sim, cpu);
	return true;
}

bool sim_rdpmc(struct sim *sim, u32 cpu, u32 counter, u64 *value)
{
	u32 number = counter & 0xffff;

	/* Bit 30 asks for a fixed counter. Bit 29 asks for the top-down metrics. */
	if (counter & BIT(29)) {
		*value = sim_intel_metrics(sim);
		return true;
	}
	if (counter & BIT(30))
		number += SIM_FIRST_FIXED;
	if (number >= SIM_COUNTERS)
		return false;
	*value = sim_registers(sim, cpu)->count[number];
	return true;
}

static u32 *find_lvt(struct sim *sim, u32 cpu, u32 offset)
{
	struct sim_cpu *state = &sim->cpus[cpu];
	u32 extended = (offset - EXTENDED_LVT) / 16;

	if (sim->part->ibs && extended < ARRAY_SIZE(state->extended_lvt))
		return &state->extended_lvt[extended];
	return offset == LVTPC ? &state->lvtpc : NULL;
}

const u32 *sim_lvt(struct sim *sim, u32 cpu, u32 offset)
{
	return find_lvt(sim, cpu, offset);
}

bool sim_lvt_gives_nmi(u32 entry)
{
	return (entry & LVT_DELIVERY) == LVT_NMI;
}

/*
 * Hardware may drop an interrupt that finds LVTPC masked, but there the window is a few cycles.
 * An emulated CPU can lose its host for milliseconds, so here the interrupt waits.
 */
static void deliver(struct sim *sim, u32 cpu)
{
	struct sim_cpu *state = &sim->cpus[cpu];

	state->held = !sim_lvt_gives_nmi(state->lvtpc);
	if (state->held)
		return;
	state->nmi = true;
	if (sim->part->masks_lvtpc)
		state->lvtpc |= LVT_MASKED;
}

void sim_write_lvt(struct sim *sim, u32 cpu, u32 offset, u32 value)
{
	struct sim_cpu *state = &sim->cpus[cpu];
	u32 *entry = find_lvt(sim, cpu, offset);

	if (!entry)
		return;
	*entry = value;
	if (offset != LVTPC)
		return;
	if (sim->strict && sim->part->design == &sim_p4 && state->owed_status)
		sim_violate(sim, SIM_ERRATUM, cpu, "LVTPC is unmasked before the flag is cleared");
	state->held &= state->overflowed != 0;
	if (state->held)
		deliver(sim, cpu);
}

struct sim_counting sim_select_counting(u64 select, u32 rate, u32 width)
{
	return (struct sim_counting){
		.rate = rate,
		.width = width,
		.user = select & BIT(16),
		.kernel = select & BIT(17),
		.interrupt = select & BIT(20),
	};
}

static bool counts(struct sim *sim, u32 cpu, u32 counter, enum sim_mode mode,
		   struct sim_counting *how)
{
	return mode != SIM_HALTED && sim->part->design->counting(sim, cpu, counter, how) &&
	       how->rate && (mode == SIM_USER ? how->user : how->kernel);
}

static void advance(struct sim *sim, u32 cpu, u32 counter, const struct sim_counting *how, u64 ns)
{
	struct sim_cpu *state = &sim->cpus[cpu];
	u64 *count = &sim_registers(sim, cpu)->count[counter];
	u64 thousandths = state->fraction[counter] + ns * how->rate;

	if (sim->strict && how->interrupt && !(state->written & BIT(counter)))
		sim_violate(sim, SIM_NOT_LOADED, cpu, "counter %u runs before it is loaded",
			    counter);
	state->fraction[counter] = thousandths % 1000;
	*count += thousandths / 1000;
	if (!(*count >> how->width))
		return;

	*count &= BIT(how->width) - 1;
	if (sim->part->design->overflow)
		sim->part->design->overflow(sim, cpu, counter);
	if (!how->interrupt)
		return;
	state->overflowed |= BIT(counter);
	if (!sim->settings.nmi_delay_ns)
		deliver(sim, cpu);
	else if (!state->late_ns)
		state->late_ns = sim->settings.nmi_delay_ns;
}

/* An interrupt that is on its way comes even if software has reloaded the counter meanwhile. */
static void deliver_late(struct sim *sim, u32 cpu, u64 ns)
{
	struct sim_cpu *state = &sim->cpus[cpu];

	if (!state->late_ns)
		return;
	state->late_ns -= min(state->late_ns, ns);
	if (!state->late_ns)
		deliver(sim, cpu);
}

void sim_run(struct sim *sim, u32 cpu, enum sim_mode mode, u64 ns)
{
	struct sim_counting how;

	deliver_late(sim, cpu, ns);
	if (mode == SIM_HALTED)
		return;
	sim->cpus[cpu].busy_ns += ns;
	for (u32 counter = 0; counter < SIM_COUNTERS; counter++)
		if (counts(sim, cpu, counter, mode, &how))
			advance(sim, cpu, counter, &how, ns);
	sim_ibs_run(sim, cpu, ns);
}

u64 sim_quiet_ns(struct sim *sim, u32 cpu, enum sim_mode mode)
{
	u64 quiet = sim->cpus[cpu].nmi ? 0 : sim_ibs_quiet_ns(sim, cpu, mode);
	struct sim_counting how;

	quiet = min(quiet, sim->cpus[cpu].late_ns ?: SIM_NEVER);
	for (u32 counter = 0; counter < SIM_COUNTERS; counter++) {
		u64 left;

		if (!counts(sim, cpu, counter, mode, &how) || !how.interrupt)
			continue;
		left = BIT(how.width) - sim_registers(sim, cpu)->count[counter];
		left = left * 1000 - sim->cpus[cpu].fraction[counter];
		quiet = min(quiet, (left + how.rate - 1) / how.rate);
	}
	return quiet;
}

bool sim_take_nmi(struct sim *sim, u32 cpu, u64 ip)
{
	struct sim_cpu *state = &sim->cpus[cpu];
	bool nmi = sim_ibs_tag(sim, cpu, ip) || state->nmi;

	if (state->nmi) {
		if (sim->settings.status_cleared)
			sim_registers(sim, cpu)->status = 0;
		state->owed = state->overflowed;
		state->owed_status = status_of(sim, cpu);
	}
	state->nmi = false;
	return nmi;
}

void sim_end_nmi(struct sim *sim, u32 cpu)
{
	struct sim_cpu *state = &sim->cpus[cpu];

	if (state->owed)
		sim_violate(sim, SIM_MISSED_ACK, cpu, "counters %#x are not reloaded", state->owed);
	else if (state->owed_status)
		sim_violate(sim, SIM_MISSED_ACK, cpu, "flags %#llx are still set",
			    state->owed_status);
	else if (state->lvtpc & LVT_MASKED && !state->nmi)
		sim_violate(sim, SIM_MISSED_ACK, cpu, "LVTPC is still masked");
	state->owed = 0;
	state->owed_status = 0;
}

void sim_check_idle(struct sim *sim)
{
	struct sim_counting how;

	for (u32 cpu = 0; cpu < SIM_CPUS; cpu++)
		for (u32 counter = 0; counter < SIM_COUNTERS; counter++)
			if (counts(sim, cpu, counter, SIM_USER, &how) ||
			    counts(sim, cpu, counter, SIM_KERNEL, &how))
				sim_violate(sim, SIM_LEFT_RUNNING, cpu,
					    "counter %u is left running", counter);
}
