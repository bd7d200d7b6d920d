// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * AMD's instruction-based sampling. The instruction address is the guest's real one. All else is
 * planted: each CPU goes round the two tables below, a row a sample.
 */
#include "design.h"

#define FIRST_MSR 0xc0011030
#define LVT_OFFSET 0

enum {
	FETCH,
	OP
};

enum {
	FETCH_CONTROL,
	FETCH_LINEAR,
	FETCH_PHYSICAL,
	OP_CONTROL,
	OP_RIP,
	OP_DATA,
	OP_DATA2,
	OP_DATA3,
	DATA_LINEAR,
	DATA_PHYSICAL,
	CONTROL,
	BRANCH_TARGET,
	FETCH_EXTENDED,
	OP_DATA4,
};

#define CAP_BRANCH_TARGET BIT(5)
#define CAP_WIDE_COUNT BIT(6)
#define CAP_FETCH_EXTENDED BIT(9)
#define CAP_DATA4 BIT(10)
#define CAP_ZEN4 BIT(11)

#define FETCH_ENABLE BIT(48)
#define FETCH_VALID BIT(49)
#define FETCH_SETTINGS (BITS(15, 0) | FETCH_ENABLE | BIT(57))
#define FETCH_DONE (BIT(50) | BIT(52)) /* completed, with a physical address */
#define FETCH_MISSES (BIT(51) | BIT(55) | BIT(56)) /* the cache and both TLBs */
#define OP_ENABLE BIT(17)
#define OP_VALID BIT(18)
#define OP_COUNTS_OPS BIT(19)

#define TAKEN_BRANCH (BIT(37) | BIT(35))
#define MISPREDICTED BIT(36)
#define ADDRESSED (BIT(17) | BIT(18) | 4ULL << 22) /* both addresses, and eight bytes */
#define LOAD (BIT(0) | ADDRESSED)
#define STORE (BIT(1) | ADDRESSED)
#define TLB_MISSES (BIT(2) | BIT(3))
#define CACHE_MISS(latency) (BIT(7) | (u64)(latency) << 32)
#define L2_MISS BIT(20)
#define DRAM 3
#define LOCAL_CACHE 2 /* 1 from Zen 4 on */

/* Every op takes 30 cycles from tag to retirement, and 4 from completion. */
#define OP_CYCLES (30 << 16 | 4)
/* A physical address is the linear one's low 28 bits. */
#define PHYSICAL_BITS BITS(27, 0)
#define ITLB_REFILL_CYCLES 25

static const struct planted_op {
	u64 data, source, data3, address;
} planted_ops[] = {
	{ 0, DRAM, LOAD | CACHE_MISS(200) | L2_MISS | TLB_MISSES, 0x70001000 },
	{ 0, DRAM, LOAD | CACHE_MISS(200) | L2_MISS | TLB_MISSES, 0x70001000 },
	{ 0, LOCAL_CACHE, LOAD | CACHE_MISS(40) | L2_MISS, 0x70002000 },
	{ 0, 0, LOAD, 0x70003000 },
	{ 0, 0, STORE, 0x70004000 },
	{ TAKEN_BRANCH | MISPREDICTED, 0, 0, 0x70005000 }, /* the address is the target */
	{ TAKEN_BRANCH, 0, 0, 0x70006000 },
	{ 0 },
};

static const u64 planted_fetches[] = {
	FETCH_DONE | FETCH_MISSES | 100ULL << 32,
	FETCH_DONE | 5ULL << 32,
	FETCH_DONE | 5ULL << 32,
	FETCH_DONE | 5ULL << 32,
};

bool sim_ibs_find(struct sim *sim, u32 cpu, u32 msr, struct sim_register *found)
{
	u32 caps = sim->part->ibs, number = msr - FIRST_MSR;
	u64 writable = ~0ULL;

	if (!caps || number > OP_DATA4)
		return false;
	if (number == CONTROL)
		return sim_found_constant(found, BIT(8) | LVT_OFFSET);
	if ((number == BRANCH_TARGET && !(caps & CAP_BRANCH_TARGET)) ||
	    (number == FETCH_EXTENDED && !(caps & CAP_FETCH_EXTENDED)) ||
	    (number == OP_DATA4 && !(caps & CAP_DATA4)))
		return false;

	/* The filters for L3 misses, bits 59 and 16, are not simulated, and so are refused. */
	if (number == FETCH_CONTROL)
		writable = BITS(58, 0);
	else if (number == OP_CONTROL)
		writable = BITS(15, 0) | BITS(19, 17) | BITS(58, 32) |
			   (caps & CAP_WIDE_COUNT ? BITS(26, 20) : 0);
	return sim_found_plain(found, &sim->cpus[cpu].ibs.registers[number], writable, 0);
}

void sim_ibs_writing(struct sim *sim, u32 cpu, u32 msr, u64 value)
{
	struct sim_ibs *ibs = &sim->cpus[cpu].ibs;

	if (msr == FIRST_MSR + FETCH_CONTROL)
		ibs->progress[FETCH] = (value >> 16 & 0xffff) * 16 * 1000;
	else if (msr == FIRST_MSR + OP_CONTROL)
		ibs->progress[OP] = (value >> 32) * 1000;
}

/* The engine's rate and its period in thousandths. False if it is off, or holds a sample. */
static bool is_armed(const struct sim_ibs *ibs, u32 engine, u32 *rate, u64 *period)
{
	u64 control = ibs->registers[engine == OP ? OP_CONTROL : FETCH_CONTROL];

	*period = (control & 0xffff) * 16 * 1000;
	if (engine == FETCH) {
		*rate = SIM_FETCHES;
		return *period && (control & (FETCH_ENABLE | FETCH_VALID)) == FETCH_ENABLE;
	}
	*period += (control & BITS(26, 20)) * 1000;
	*rate = control & OP_COUNTS_OPS ? SIM_INSTRUCTIONS : SIM_CYCLES;
	return *period && (control & (OP_ENABLE | OP_VALID)) == OP_ENABLE;
}

void sim_ibs_run(struct sim *sim, u32 cpu, u64 ns)
{
	struct sim_ibs *ibs = &sim->cpus[cpu].ibs;
	u64 *fetch = &ibs->registers[FETCH_CONTROL], *op = &ibs->registers[OP_CONTROL], period;
	u32 rate;

	if (is_armed(ibs, FETCH, &rate, &period)) {
		ibs->progress[FETCH] = min(ibs->progress[FETCH] + ns * rate, period);
		*fetch = (*fetch & ~BITS(31, 16)) | ibs->progress[FETCH] / 1000 / 16 << 16;
	}
	if (is_armed(ibs, OP, &rate, &period)) {
		ibs->progress[OP] = min(ibs->progress[OP] + ns * rate, period);
		*op = (*op & BITS(31, 0)) | ibs->progress[OP] / 1000 << 32;
	}
}

u64 sim_ibs_quiet_ns(struct sim *sim, u32 cpu, enum sim_mode mode)
{
	const struct sim_ibs *ibs = &sim->cpus[cpu].ibs;
	u64 quiet = SIM_NEVER, period;
	u32 rate;

	for (u32 engine = FETCH; engine <= OP; engine++) {
		if (!is_armed(ibs, engine, &rate, &period))
			continue;
		if (ibs->progress[engine] >= period)
			return 0;
		if (mode != SIM_HALTED)
			quiet = min(quiet, (period - ibs->progress[engine] + rate - 1) / rate);
	}
	return quiet;
}

static void tag_fetch(struct sim_ibs *ibs, u64 ip)
{
	u64 planted = planted_fetches[ibs->taken[FETCH]++ % ARRAY_SIZE(planted_fetches)];
	u64 *registers = ibs->registers;

	registers[FETCH_CONTROL] &= FETCH_SETTINGS | BITS(31, 16);
	registers[FETCH_CONTROL] |= FETCH_VALID | planted;
	registers[FETCH_LINEAR] = ip;
	registers[FETCH_PHYSICAL] = ip & PHYSICAL_BITS;
	registers[FETCH_EXTENDED] = planted & FETCH_MISSES ? ITLB_REFILL_CYCLES : 0;
}

static void tag_op(struct sim_ibs *ibs, u32 caps, u64 ip)
{
	const struct planted_op *op = &planted_ops[ibs->taken[OP]++ % ARRAY_SIZE(planted_ops)];
	u64 *registers = ibs->registers;

	registers[OP_CONTROL] = (registers[OP_CONTROL] & BITS(31, 0)) | OP_VALID;
	registers[OP_RIP] = ip;
	registers[OP_DATA] = op->data | OP_CYCLES;
	registers[OP_DATA2] = op->source == LOCAL_CACHE && caps & CAP_ZEN4 ? 1 : op->source;
	registers[OP_DATA3] = op->data3;
	registers[DATA_LINEAR] = op->data3 ? op->address : 0;
	registers[DATA_PHYSICAL] = registers[DATA_LINEAR] & PHYSICAL_BITS;
	registers[BRANCH_TARGET] = op->data ? op->address : 0;
}

bool sim_ibs_tag(struct sim *sim, u32 cpu, u64 ip)
{
	struct sim_ibs *ibs = &sim->cpus[cpu].ibs;
	bool tagged = false;
	u64 period;
	u32 rate;

	if (is_armed(ibs, FETCH, &rate, &period) && ibs->progress[FETCH] >= period) {
		tag_fetch(ibs, ip);
		tagged = true;
	}
	if (is_armed(ibs, OP, &rate, &period) && ibs->progress[OP] >= period) {
		tag_op(ibs, sim->part->ibs, ip);
		tagged = true;
	}
	return tagged && sim_lvt_gives_nmi(sim->cpus[cpu].extended_lvt[LVT_OFFSET]);
}
