// SPDX-License-Identifier: GPL-2.0-or-later
/* The Pentium 4: eighteen counters, whose CCCRs choose among ESCRs, all shared by two threads. */
#include "design.h"

#define COUNTER 0x300
#define CCCR 0x360
#define ESCR 0x3a0
#define CCCR_ENABLE BIT(12)
#define CCCR_OVERFLOW BIT(31)

static const u32 ranges[][2] = { { 0x300, 0x311 }, { 0x360, 0x371 }, { 0x3a0, 0x3e1 }, { 0 } };

/* For each group of counters and each ESCR select, the even ESCR, less 0x300. */
static const u8 escr_of[4][8] = {
	{ 0xb2, 0xb4, 0xaa, 0xb6, 0xac, 0xc8, 0xa2, 0xa0 }, /* BPU */
	{ 0xc0, 0xc4, 0xc2 }, /* MS */
	{ 0xa6, 0xa4, 0xae, 0xb0, 0, 0xa8 }, /* FLAME */
	{ 0xba, 0xca, 0xbc, 0xbe, 0xb8, 0xcc, 0xe0 }, /* IQ */
};

static bool takes_odd_escr(u32 counter)
{
	return counter < 16 ? counter & 2 : counter & 1;
}

static u32 thread_of(const struct sim *sim, u32 cpu)
{
	return sim->part->threads ? cpu & 1 : 0;
}

static void p4_cpuid(const struct sim_part *part, u32 cpu, u32 leaf, u32 subleaf, u32 regs[4])
{
	if (leaf == 0) {
		regs[EAX] = part->threads ? 5 : 2;
	} else if (leaf == 1 && part->threads) {
		regs[EBX] = (regs[EBX] & ~BITS(23, 16)) | part->threads << 16;
		regs[EDX] |= BIT(28);
	}
}

static bool escr_exists(const struct sim_part *part, u32 msr)
{
	if (msr == 0x3ba || msr == 0x3bb)
		return part->model < 3;
	return (msr >= ESCR && msr <= 0x3be) || (msr >= 0x3c0 && msr <= 0x3c5) ||
	       (msr >= 0x3c8 && msr <= 0x3cd) || msr == 0x3e0 || msr == 0x3e1;
}

static bool p4_find(struct sim *sim, u32 cpu, u32 msr, struct sim_register *found)
{
	struct sim_registers *registers = sim_registers(sim, cpu);

	if (msr == 0x1a0)
		return sim_found_constant(found, BIT(7));
	if (msr - COUNTER < sim->part->counters)
		return sim_found_count(found, registers, msr - COUNTER, sim->part->width, msr);
	if (msr - CCCR < sim->part->counters)
		return sim_found_plain(found, &registers->select[msr - CCCR],
				       BITS(27, 12) | BITS(31, 30), msr);
	return escr_exists(sim->part, msr) &&
	       sim_found_plain(found, &registers->escr[msr - ESCR], BITS(30, 0), msr);
}

static bool p4_writing(struct sim *sim, u32 cpu, u32 msr, u64 value)
{
	bool odd = msr >= ESCR ? msr & 1 : takes_odd_escr(msr & 0x1f);

	if (!sim->strict)
		return true;
	if (sim->part->threads && odd != thread_of(sim, cpu))
		sim_violate(sim, SIM_SIBLINGS_REGISTER, cpu, "%#x is the other thread's", msr);
	/* Erratum N15 at its worst: only a repeated write to a counter takes effect. */
	return msr >= CCCR || sim->cpus[cpu].last_write == msr;
}

static u32 event_rate(u32 even_escr, u32 code)
{
	switch (even_escr << 8 | code) {
	case 0xa213:
		return SIM_CYCLES;
	case 0xb802:
		return SIM_INSTRUCTIONS;
	case 0xcc06:
		return SIM_BRANCHES;
	case 0xb803:
		return SIM_MISPREDICTS;
	}
	return SIM_OTHER + code;
}

static bool p4_counting(struct sim *sim, u32 cpu, u32 counter, struct sim_counting *how)
{
	const struct sim_registers *registers = sim_registers(sim, cpu);
	u64 cccr = registers->select[counter], escr;
	u32 even = escr_of[min(counter / 4, 3U)][cccr >> 13 & 7], thread = thread_of(sim, cpu);

	if (!(cccr & CCCR_ENABLE))
		return false;
	if (!even) {
		sim_violate(sim, SIM_WRONG_COUNTER, cpu, "CCCR %u selects no ESCR", counter);
		return false;
	}
	/* Without hyper-threading the active-thread field must be 3, and with it 0 counts halts. */
	if ((cccr >> 16 & 3) != 3)
		return false;

	escr = registers->escr[0x300 + even + takes_odd_escr(counter) - ESCR];
	*how = (struct sim_counting){
		.rate = escr & BITS(24, 9) ? event_rate(even, escr >> 25) : 0,
		.width = sim->part->width,
		.user = escr & (thread ? 1 : 4),
		.kernel = escr & (thread ? 2 : 8),
		.interrupt = cccr & BIT(26 + thread),
	};
	return true;
}

static void p4_overflow(struct sim *sim, u32 cpu, u32 counter)
{
	/* Real parts sometimes leave the flag clear. */
	if (!sim->strict || sim->cpus[cpu].busy_ns % 4)
		sim_registers(sim, cpu)->select[counter] |= CCCR_OVERFLOW;
}

static u64 p4_status(struct sim *sim, u32 cpu)
{
	const u64 *cccr = sim_registers(sim, cpu)->select;
	u64 status = 0;

	for (u32 counter = 0; counter < sim->part->counters; counter++)
		if (cccr[counter] & CCCR_OVERFLOW && cccr[counter] & BIT(26 + thread_of(sim, cpu)))
			status |= BIT(counter);
	return status;
}

const struct sim_design sim_p4 = {
	.vendor = "GenuineIntel",
	.ranges = ranges,
	.cpuid = p4_cpuid,
	.find = p4_find,
	.writing = p4_writing,
	.counting = p4_counting,
	.overflow = p4_overflow,
	.status = p4_status,
};
