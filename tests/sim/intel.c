// SPDX-License-Identifier: GPL-2.0-or-later
/* Intel's P6, which is version 0 here, and the architectural perfmon that grew out of it. */
#include "design.h"

#define SELECT_ENABLE BIT(22)
#define NEHALEM 0x1a
#define BROADWELL 0x3d
#define GRACEMONT 0xbe
#define SAPPHIRE_RAPIDS 0x8f
/* perf's spelling of the first top-down metric. The next seven follow in the unit mask. */
#define FIRST_METRIC 0x8000
#define SLOTS 0x0400

static const u32 ranges[][2] = {
	{ 0xc1, 0xc8 },	  { 0x186, 0x18d }, { 0x1a6, 0x1a7 },
	{ 0x309, 0x30c }, { 0x329, 0x329 }, { 0x345, 0x345 },
	{ 0x38d, 0x390 }, { 0x4c1, 0x4c8 }, { 0 },
};

static bool is_big_core(const struct sim_part *part, u32 cpu)
{
	return part->hybrid && cpu % 2 == 0;
}

static bool is_golden_cove(const struct sim_part *part, u32 cpu)
{
	return part->model == SAPPHIRE_RAPIDS || is_big_core(part, cpu);
}

static bool has_metrics(const struct sim_part *part, u32 cpu)
{
	return part->metrics || is_big_core(part, cpu);
}

static bool is_atom(const struct sim_part *part, u32 cpu)
{
	return part->model == GRACEMONT || (part->hybrid && cpu % 2);
}

static u32 general_counters(const struct sim_part *part, u32 cpu)
{
	return part->counters + 2 * is_big_core(part, cpu);
}

static u32 fixed_counters(const struct sim_part *part, u32 cpu)
{
	return part->fixed + is_big_core(part, cpu);
}

static bool has_any_thread(const struct sim_part *part)
{
	return part->version == 3 || part->version == 4;
}

static void intel_cpuid(const struct sim_part *part, u32 cpu, u32 leaf, u32 subleaf, u32 regs[4])
{
	switch (leaf) {
	case 0:
		regs[EAX] = part->hybrid ? 0x1a : part->version ? 0xb : 2;
		break;
	case 1:
		regs[ECX] |= part->version >= 2 ? BIT(15) : 0;
		break;
	case 6:
		regs[ECX] |= 1;
		break;
	case 7:
		regs[EDX] |= part->hybrid && !subleaf ? BIT(15) : 0;
		break;
	case 0xa:
		regs[EAX] = part->version | part->counters << 8 | part->width << 16 | 7 << 24;
		regs[EBX] = 0;
		regs[ECX] = part->version >= 5 ? BIT(part->fixed) - 1 : 0;
		regs[EDX] = part->fixed ? part->fixed | part->width << 5 : 0;
		regs[EDX] |= part->version >= 5 ? BIT(15) : 0;
		break;
	case 0x1a:
		regs[EAX] = is_big_core(part, cpu) ? 0x40000001 : 0x20000001;
		break;
	}
}

static void intel_reset(struct sim *sim, u32 cpu)
{
	if (sim->part->version >= 2)
		sim_registers(sim, cpu)->global_control = BIT(general_counters(sim->part, cpu)) - 1;
}

static bool find_general(struct sim *sim, u32 cpu, u32 msr, struct sim_register *found)
{
	struct sim_registers *registers = sim_registers(sim, cpu);
	const struct sim_part *part = sim->part;
	u32 counters = general_counters(part, cpu);

	if (msr - 0x186 < counters) {
		u64 writable = BITS(31, 0);

		if (!has_any_thread(part))
			writable &= ~BIT(21);
		if (!part->version && msr == 0x187)
			writable &= ~SELECT_ENABLE;
		return sim_found_plain(found, &registers->select[msr - 0x186], writable, msr);
	}
	if (msr - 0xc1 < counters) {
		sim_found_count(found, registers, msr - 0xc1, part->width, msr);
		found->access = SIM_NARROW_COUNT;
		return true;
	}
	return part->wide_writes && msr - 0x4c1 < counters &&
	       sim_found_count(found, registers, msr - 0x4c1, part->width, msr - 0x400);
}

/* These belong to whoever holds the general counters. */
static bool find_global(struct sim *sim, u32 cpu, u32 msr, struct sim_register *found)
{
	struct sim_registers *registers = sim_registers(sim, cpu);
	const struct sim_part *part = sim->part;
	u32 fixed = fixed_counters(part, cpu);
	u64 nibbles = (BIT(4 * fixed) - 1) & (has_any_thread(part) ? ~0ULL : 0xbbbb);
	u64 bits = (BIT(general_counters(part, cpu)) - 1) | (BIT(fixed) - 1) << 32;

	if (has_metrics(part, cpu))
		bits |= BIT(48);

	switch (msr) {
	case 0x1a6:
	case 0x1a7:
		return part->version >= 3 && (msr == 0x1a6 || part->model != NEHALEM) &&
		       sim_found_plain(found, &registers->offcore[msr - 0x1a6], BITS(37, 0), 0x186);
	case 0x309 ... 0x30c:
		return msr - 0x309 < fixed &&
		       sim_found_count(found, registers, SIM_FIRST_FIXED + msr - 0x309, part->width,
				       0x186);
	case 0x329:
		return has_metrics(part, cpu) &&
		       sim_found_plain(found, &registers->metrics, ~0ULL, 0x186);
	case 0x345:
		return sim_found_constant(found, (part->wide_writes ? BIT(13) : 0) |
							 (part->metrics ? BIT(15) : 0));
	case 0x38d:
		return sim_found_plain(found, &registers->fixed_control, nibbles, 0x186);
	case 0x38e:
		sim_found_plain(found, &registers->status, 0, 0x186);
		found->access = SIM_READ_ONLY;
		return true;
	case 0x38f:
		return sim_found_plain(found, &registers->global_control, bits, 0x186);
	case 0x390:
		sim_found_plain(found, &registers->status, bits | BITS(63, 62), 0x186);
		found->access = SIM_CLEARS;
		return true;
	}
	return false;
}

static bool intel_find(struct sim *sim, u32 cpu, u32 msr, struct sim_register *found)
{
	return find_general(sim, cpu, msr, found) ||
	       (sim->part->version >= 2 && find_global(sim, cpu, msr, found));
}

static bool intel_writing(struct sim *sim, u32 cpu, u32 msr, u64 value)
{
	const u64 *select = sim_registers(sim, cpu)->select;

	if (msr == 0x38f && value == 0xf && select[0] == 0x4300b5 && select[1] == 0x4300d2 &&
	    select[2] == 0x4300b1 && select[3] == 0x4300b1)
		sim->cpus[cpu].primed = true;

	if (sim->strict && sim->part->model == BROADWELL && msr - 0x4c1 < 4 &&
	    select[msr - 0x4c1] % 0x10000 == 0x01c0 && value >> 47 &&
	    (value % 64 || BIT(48) - value < 128))
		sim_violate(sim, SIM_ERRATUM, cpu, "BDM11 and BDM55 forbid a count of %#llx",
			    value);
	return true;
}

static u32 instructions(const struct sim_part *part, u32 cpu)
{
	return part->hybrid && is_atom(part, cpu) ? SIM_SMALL_CORE_INSTRUCTIONS : SIM_INSTRUCTIONS;
}

static u32 event_rate(struct sim *sim, u32 cpu, u32 event)
{
	const struct sim_part *part = sim->part;
	const u64 *offcore = sim_registers(sim, cpu)->offcore;

	if (event == (part->version ? 0x003c : 0x0079))
		return SIM_CYCLES;
	if (event == (part->version ? 0x4f2e : 0x0f2e))
		return SIM_CACHE_REFERENCES;
	if (event == (part->version ? 0x412e : 0x012e))
		return SIM_CACHE_MISSES;
	if (part->version >= 3 && event == (is_golden_cove(part, cpu) ? 0x012a : 0x01b7))
		return offcore[0] & 0xff;
	if (part->version >= 3 && event == (is_golden_cove(part, cpu) ? 0x012b :
					    is_atom(part, cpu)	      ? 0x02b7 :
									0x01bb))
		return offcore[1] & 0xff;

	switch (event) {
	case 0x00c0:
	case 0x01c0:
		return instructions(part, cpu);
	case 0x013c:
		return SIM_REFERENCE_CYCLES;
	case 0x00c4:
		return SIM_BRANCHES;
	case 0x00c5:
		return SIM_MISPREDICTS;
	}
	return SIM_OTHER + (event & 0xff);
}

/* Unless a test sets them, each share of level 1 is a quarter and each of level 2 an eighth. */
u64 sim_intel_metrics(const struct sim *sim)
{
	u32 slots = sim_rate(sim, SLOTS, SIM_SLOTS) ?: 1;
	u64 metrics = 0;

	for (u32 i = 0; i < 8; i++) {
		u64 rate = sim_rate(sim, FIRST_METRIC + (i << 8), slots / (i < 4 ? 4 : 8));

		metrics |= min((rate * 0xff + slots / 2) / slots, 0xffULL) << 8 * i;
	}
	return metrics;
}

static u32 global_bit(u32 counter)
{
	return counter < SIM_FIRST_FIXED ? counter : 32 + counter - SIM_FIRST_FIXED;
}

static bool fixed_counting(struct sim *sim, u32 cpu, u32 number, struct sim_counting *how)
{
	const u32 rates[] = { instructions(sim->part, cpu), SIM_CYCLES, SIM_REFERENCE_CYCLES,
			      SIM_SLOTS };
	static const u16 events[] = { 0x00c0, 0x003c, 0x0300, SLOTS };
	u32 nibble = sim_registers(sim, cpu)->fixed_control >> 4 * number;

	*how = (struct sim_counting){
		.rate = sim_rate(sim, events[number], rates[number]),
		.width = sim->part->width,
		.kernel = nibble & 1,
		.user = nibble & 2,
		.interrupt = nibble & 8,
	};
	return true;
}

static bool p6_can_count(u32 counter, u32 code)
{
	if (code == 0x10 || code == 0x14 || code == 0xc1)
		return counter == 0;
	return code < 0x11 || code > 0x13 || counter == 1;
}

static bool intel_counting(struct sim *sim, u32 cpu, u32 counter, struct sim_counting *how)
{
	const struct sim_registers *registers = sim_registers(sim, cpu);
	const struct sim_part *part = sim->part;
	u64 select = registers->select[counter];

	if (part->version >= 2 && !(registers->global_control & BIT(global_bit(counter))))
		return false;
	if (counter >= SIM_FIRST_FIXED)
		return fixed_counting(sim, cpu, counter - SIM_FIRST_FIXED, how);
	if (!select || !(registers->select[part->version ? counter : 0] & SELECT_ENABLE))
		return false;

	if (!part->version && !p6_can_count(counter, select & 0xff))
		sim_violate(sim, SIM_WRONG_COUNTER, cpu, "counter %u cannot count %#llx", counter,
			    select);
	if (sim->strict && part->model == NEHALEM && !sim->cpus[cpu].primed)
		sim_violate(sim, SIM_ERRATUM, cpu, "AAK100: the counters were not primed");
	*how = sim_select_counting(
		select, sim_rate(sim, select, event_rate(sim, cpu, select & 0xffff)), part->width);
	return true;
}

static void intel_overflow(struct sim *sim, u32 cpu, u32 counter)
{
	if (sim->part->version >= 2)
		sim_registers(sim, cpu)->status |= BIT(global_bit(counter));
}

const struct sim_design sim_intel = {
	.vendor = "GenuineIntel",
	.ranges = ranges,
	.cpuid = intel_cpuid,
	.reset = intel_reset,
	.find = intel_find,
	.writing = intel_writing,
	.counting = intel_counting,
	.overflow = intel_overflow,
};
