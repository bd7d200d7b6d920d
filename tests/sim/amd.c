// SPDX-License-Identifier: GPL-2.0-or-later
/* AMD, from the K7's four counters to Zen 4's six with a global control. */
#include "design.h"

#define LEGACY_SELECT 0xc0010000
#define LEGACY_COUNT 0xc0010004
#define INTERLEAVED 0xc0010200
#define SELECT_ENABLE BIT(22)
#define MERGE 0xfff

static const u32 ranges[][2] = {
	{ 0xc0000300, 0xc0000302 },
	{ 0xc0010000, 0xc0010007 },
	{ 0xc0010200, 0xc001020f },
	{ 0xc0011030, 0xc001103d },
	{ 0 },
};

static void amd_cpuid(const struct sim_part *part, u32 cpu, u32 leaf, u32 subleaf, u32 regs[4])
{
	switch (leaf) {
	case 0:
		regs[EAX] = part->family >= 0x15 ? 0xd : 1;
		break;
	case 6:
		regs[ECX] |= 1;
		break;
	case 0x80000000:
		regs[EAX] = part->version ? 0x80000022 : part->ibs ? 0x8000001b : 0x80000008;
		break;
	case 0x80000001:
		regs[ECX] |= (part->interleaved ? BIT(23) : 0) | (part->ibs ? BIT(10) : 0);
		break;
	case 0x80000008:
		if (part->cores)
			regs[ECX] = part->cores - 1;
		break;
	case 0x8000001b:
		regs[EAX] = part->ibs;
		break;
	case 0x80000022:
		regs[EAX] = 1;
		regs[EBX] = part->counters;
		break;
	}
}

static bool find_global(struct sim *sim, u32 cpu, u32 msr, struct sim_register *found)
{
	struct sim_registers *registers = sim_registers(sim, cpu);
	u64 bits = BIT(sim->part->counters) - 1;

	switch (msr) {
	case 0xc0000300:
		/* Some microcode sets reserved bits. */
		sim_found_constant(found, registers->status | (sim->strict ? BIT(57) : 0));
		found->reserved_as = INTERLEAVED;
		return true;
	case 0xc0000301:
		return sim_found_plain(found, &registers->global_control, bits, INTERLEAVED);
	case 0xc0000302:
		/* Linux writes ones to the reserved bits, so real parts must put up with it. */
		sim_found_plain(found, &registers->status, sim->strict ? bits : ~0ULL, INTERLEAVED);
		found->access = SIM_CLEARS;
		return true;
	}
	return false;
}

static bool amd_find(struct sim *sim, u32 cpu, u32 msr, struct sim_register *found)
{
	struct sim_registers *registers = sim_registers(sim, cpu);
	const struct sim_part *part = sim->part;
	u64 writable = BITS(31, 0) & ~BIT(21);
	u32 counter = (msr - INTERLEAVED) / 2;
	bool is_count = msr & 1;

	if (part->family >= 0x10)
		writable |= BITS(35, 32) | BITS(41, 40);
	if (msr - LEGACY_SELECT < 8) {
		counter = msr & 3;
		is_count = msr >= LEGACY_COUNT;
	} else if (!part->interleaved || counter >= part->counters) {
		return (part->version && find_global(sim, cpu, msr, found)) ||
		       sim_ibs_find(sim, cpu, msr, found);
	}
	return is_count ? sim_found_count(found, registers, counter, part->width, msr) :
			  sim_found_plain(found, &registers->select[counter], writable, msr);
}

static bool amd_writing(struct sim *sim, u32 cpu, u32 msr, u64 value)
{
	sim_ibs_writing(sim, cpu, msr, value);
	return true;
}

static u32 code_of(u64 select)
{
	return (select & 0xff) | (select >> 24 & 0xf00);
}

static u32 event_rate(const struct sim_part *part, u32 code)
{
	bool zen = part->family >= 0x17;

	switch (code) {
	case 0x76:
		return SIM_CYCLES;
	case 0xc0:
		return SIM_INSTRUCTIONS;
	case 0xc2:
		return SIM_BRANCHES;
	case 0xc3:
		return SIM_MISPREDICTS;
	}
	if (code == (zen ? 0x60 : 0x7d))
		return SIM_CACHE_REFERENCES;
	if (code == (zen ? 0x64 : 0x7e))
		return SIM_CACHE_MISSES;
	return SIM_OTHER + (code & 0xff);
}

/* Of family 15h's limits, those that hold for whole units without exception. */
static bool can_count(struct sim *sim, u32 cpu, u32 counter, u32 code)
{
	const struct sim_registers *registers = sim_registers(sim, cpu);
	u32 unit = code >> 4 & 0xf;

	if (sim->part->family == 0x15)
		return unit <= 1 ? counter >= 3 : unit >= 6 && unit <= 9 ? counter < 3 : unit < 0xe;
	if (sim->part->family >= 0x17 && code == 0x003)
		return counter % 2 == 0 && code_of(registers->select[counter + 1]) == MERGE &&
		       registers->select[counter + 1] & SELECT_ENABLE &&
		       (!sim->strict || registers->count[counter + 1] == 0xffff);
	return !sim->strict || !sim->part->cores || unit < 0xe || cpu % sim->part->cores == 0;
}

static bool amd_counting(struct sim *sim, u32 cpu, u32 counter, struct sim_counting *how)
{
	const struct sim_registers *registers = sim_registers(sim, cpu);
	u64 select = registers->select[counter];
	u32 code = code_of(select);

	if (!(select & SELECT_ENABLE) || code == MERGE ||
	    (sim->part->version && !(registers->global_control & BIT(counter))))
		return false;
	if (!can_count(sim, cpu, counter, code))
		sim_violate(sim, SIM_WRONG_COUNTER, cpu, "counter %u cannot count %#x", counter,
			    code);
	*how = sim_select_counting(select, sim_rate(sim, select, event_rate(sim->part, code)),
				   sim->part->width);
	return true;
}

static void amd_overflow(struct sim *sim, u32 cpu, u32 counter)
{
	if (sim->part->version)
		sim_registers(sim, cpu)->status |= BIT(counter);
}

const struct sim_design sim_amd = {
	.vendor = "AuthenticAMD",
	.ranges = ranges,
	.cpuid = amd_cpuid,
	.find = amd_find,
	.writing = amd_writing,
	.counting = amd_counting,
	.overflow = amd_overflow,
};
