// SPDX-License-Identifier: GPL-2.0-or-later
/* Registers are built from the bit numbers in AMD's manuals, family by family. */
#include "recording/ibs.h"

#include "tests/unit/unit.h"

#define BIT(n) (1ULL << (n))
#define LOAD (BIT(0) | BIT(17) | BIT(18))
#define MISS(cycles) (BIT(7) | (u64)(cycles) << 32)
#define L2_MISS BIT(20)
#define REMOTE BIT(4)
#define BRANCH BIT(37)

static const struct cpu {
	struct ibs_part part;
	u64 capabilities;
} barcelona = { { 0x10, 2 }, 0x1f }, llano = { { 0x12, 1 }, 0xff }, bobcat = { { 0x14, 1 }, 0xff },
  bulldozer = { { 0x15, 1 }, 0xff }, carrizo = { { 0x15, 0x60 }, 0x7ff },
  jaguar = { { 0x16, 0 }, 0xff }, zen2 = { { 0x17, 0x31 }, 0x3ff }, milan = { { 0x19, 1 }, 0x3ff },
  vermeer = { { 0x19, 0x21 }, 0x3ff }, zen4 = { { 0x19, 0x11 }, 0xbff },
  zen5 = { { 0x1a, 2 }, 0x81bff };

static struct ibs_facts op(struct cpu cpu, u64 data, u64 data2, u64 data3)
{
	const u64 words[] = { cpu.capabilities, 0,	0x401000, data, data2, data3,
			      0x7000,		0x9000, 0xb0 };
	struct ibs_facts facts;

	REQUIRE(ibs_decode_op(cpu.part, words, 9, &facts));
	return facts;
}

static struct ibs_facts fetch(struct cpu cpu, u64 control)
{
	const u64 words[] = { cpu.capabilities, control, 0x401000, 0x9000, 33 };
	struct ibs_facts facts;

	REQUIRE(ibs_decode_fetch(cpu.part, words, 5, &facts));
	return facts;
}

/* 1, 0, or -1 for unknown. */
static int fact(struct ibs_facts facts, enum ibs_fact which)
{
	return ibs_knows(&facts, which) ? ibs_is(&facts, which) : -1;
}

static enum ibs_source source(struct cpu cpu, u64 data2)
{
	return op(cpu, 0, data2, LOAD | MISS(90) | L2_MISS).source;
}

TEST(families_10h_and_12h)
{
	struct ibs_facts load = op(barcelona, 17 << 16 | 3, 0, LOAD | MISS(90) | BIT(9) | BIT(11));

	EXPECT(load.address == 0x401000 && load.data_address == 0x7000 && load.latency == 90);
	EXPECT(load.physical_address == 0x9000 && load.page_size == 4096);
	EXPECT(load.tag_to_retire == 17 && load.completion_to_retire == 3);
	EXPECT(fact(load, IBS_LOAD_BANK_CONFLICT) == 1 && fact(load, IBS_FORWARDED) == 1);
	EXPECT(fact(load, IBS_L2_MISS) == -1 && load.source == IBS_FROM_UNKNOWN);
	EXPECT_EQ(source(barcelona, 1), IBS_FROM_L3);
	EXPECT_EQ(source(barcelona, 2), IBS_FROM_NEAR_CACHE);
	EXPECT_EQ(source(barcelona, 2 | REMOTE), IBS_FROM_FAR_CACHE);
	EXPECT_EQ(source(barcelona, 3 | REMOTE), IBS_FROM_FAR_DRAM);
	EXPECT_EQ(op(barcelona, 0, 0, LOAD | BIT(2) | BIT(6)).page_size, 2 << 20);
	EXPECT_EQ(fact(op(llano, BIT(32), 0, 0), IBS_RESYNC), 1);
	EXPECT_EQ(fact(op(llano, 0, 0, BIT(1) | BIT(10)), IBS_STORE_BANK_CONFLICT), 1);
	EXPECT_EQ(op(barcelona, BRANCH, 0, 0).branch_target, 0);
	EXPECT_EQ(op(llano, BRANCH, 0, 0).branch_target, 0xb0);
}

TEST(families_14h_to_16h)
{
	EXPECT_EQ(source(bobcat, 3 | REMOTE), IBS_FROM_DRAM);
	EXPECT_EQ(op(jaguar, 0, 0, LOAD | MISS(20)).source, IBS_FROM_L2);
	/* Erratum 718 */
	EXPECT_EQ(fact(op(bulldozer, 0, 0, LOAD | BIT(2) | BIT(3)), IBS_L2_TLB_MISS), -1);
	EXPECT_EQ(fact(op(bulldozer, 0, 0, LOAD | BIT(3)), IBS_L2_TLB_MISS), 0);
	EXPECT_EQ(op(bulldozer, 0, 0, LOAD | BIT(2) | BIT(6)).page_size, 0);
	EXPECT_EQ(fact(op(carrizo, 0, 0, LOAD | BIT(2) | BIT(3)), IBS_L2_TLB_MISS), 1);
	EXPECT_EQ(op(bulldozer, 0, 0, LOAD | 4 << 22).width, 0);
	EXPECT_EQ(op(carrizo, 0, 0, LOAD | 4 << 22).width, 8);
	EXPECT_EQ(fact(fetch(bulldozer, BIT(50) | BIT(58)), IBS_L2_MISS), -1);
	EXPECT_EQ(fact(fetch(carrizo, BIT(50) | BIT(58)), IBS_L2_MISS), 1);
	EXPECT_EQ(fetch(jaguar, BIT(55)).tlb_latency, 0);
	EXPECT_EQ(fetch(carrizo, BIT(55)).tlb_latency, 33);
}

TEST(zen_to_zen_3)
{
	EXPECT_EQ(source(zen2, 2), IBS_FROM_L3);
	EXPECT_EQ(source(zen2, 4 | REMOTE), IBS_FROM_FAR_CACHE);
	EXPECT_EQ(source(zen2, 7), IBS_FROM_IO);
	EXPECT_EQ(op(zen2, 0, 3, LOAD).source, IBS_FROM_L1);
	EXPECT_EQ(op(zen2, 0, 3, LOAD | BIT(14) | MISS(90)).source, IBS_FROM_UNCACHED);
	EXPECT_EQ(op(zen2, 0, 3, BIT(1) | MISS(90)).latency, 0);
	EXPECT_EQ(op(zen2, 0, 0, BIT(0)).data_address, 0);
	EXPECT_EQ(fact(op(zen2, 0, 0, LOAD | BIT(9)), IBS_LOAD_BANK_CONFLICT), -1);
	EXPECT_EQ(fact(op(zen2, BIT(36), 0, 0), IBS_MISPREDICTED), -1);
	EXPECT_EQ(fact(op(zen2, 0, 2 | BIT(5), LOAD | MISS(1) | L2_MISS), IBS_LINE_OWNED), 1);
	EXPECT_EQ(fact(op(vermeer, 0, 2 | BIT(5), LOAD | MISS(1) | L2_MISS), IBS_LINE_OWNED), -1);
}

TEST(errata_of_milan)
{
	u64 filling = LOAD | MISS(90) | L2_MISS | BIT(16), page = BIT(50) | BIT(52) | 1ULL << 53;
	const u64 void_fetch[] = { milan.capabilities, BIT(50), 0, 0, 0 };
	struct ibs_facts facts;

	EXPECT(!ibs_decode_fetch(milan.part, void_fetch, 5, &facts));
	EXPECT(ibs_decode_fetch(vermeer.part, void_fetch, 5, &facts));
	EXPECT_EQ(fact(fetch(milan, BIT(50) | BIT(51)), IBS_L1_MISS), -1);
	EXPECT_EQ(fact(fetch(vermeer, BIT(50) | BIT(51)), IBS_L1_MISS), 1);
	EXPECT_EQ(op(milan, 0, 3, filling).source, IBS_FROM_FILL_BUFFER);
	EXPECT_EQ(fact(op(milan, 0, 3, filling), IBS_L2_MISS), -1);
	EXPECT_EQ(op(milan, 0, 3, LOAD | MISS(90) | L2_MISS | BIT(21)).source, IBS_FROM_UNKNOWN);
	EXPECT_EQ(op(vermeer, 0, 3, filling).source, IBS_FROM_DRAM);
	EXPECT_EQ(fetch(milan, page).page_size, 16 << 10);
	EXPECT_EQ(fetch(vermeer, page).page_size, 2 << 20);
}

TEST(zen_4_and_5)
{
	u64 walked_to_2m = LOAD | BIT(2) | BIT(3) | BIT(4) | 70ULL << 48;

	EXPECT_EQ(source(zen4, 1), IBS_FROM_L3);
	EXPECT_EQ(source(zen4, 2), IBS_FROM_NEAR_CACHE);
	EXPECT_EQ(source(zen4, 5), IBS_FROM_FAR_CACHE);
	EXPECT_EQ(source(zen4, 6), IBS_FROM_PERSISTENT);
	EXPECT_EQ(source(zen4, BIT(6)), IBS_FROM_EXTENSION);
	EXPECT_EQ(source(zen5, BIT(6) | 4), IBS_FROM_PEER);
	EXPECT_EQ(fact(fetch(zen4, BIT(50) | BIT(60)), IBS_OP_CACHE_MISS), 1);
	EXPECT_EQ(fact(fetch(zen2, BIT(50) | BIT(61)), IBS_L3_MISS), -1);
	EXPECT_EQ(op(zen4, 0, 0, walked_to_2m).page_size, 0);
	EXPECT_EQ(op(zen5, 0, 0, walked_to_2m).page_size, 2 << 20);
	EXPECT_EQ(op(zen5, 0, 0, walked_to_2m).tlb_latency, 70);
	EXPECT_EQ(fact(op(zen5, 0, 0, walked_to_2m & ~BIT(18)), IBS_L1_TLB_MISS), -1);
}

TEST(newer_parts_void_more_fields_without_an_address)
{
	const struct cpu zen6 = { { 0x1a, 0x50 }, 0x81bff };
	u64 walked = LOAD | BIT(2) | 70ULL << 48, missed = BIT(51) | BIT(55) | 90ULL << 32;

	EXPECT_EQ(op(zen2, 0, 0, walked & ~BIT(18)).tlb_latency, 70);
	EXPECT_EQ(op(zen4, 0, 0, walked & ~BIT(18)).tlb_latency, 0);
	EXPECT_EQ(op(zen2, 0, 0, walked & ~BIT(17)).physical_address, 0x9000);
	EXPECT_EQ(op(zen4, 0, 0, walked & ~BIT(17)).physical_address, 0);
	EXPECT_EQ(fact(op(zen5, 0, 0, walked & ~BIT(17)), IBS_L1_TLB_MISS), -1);
	EXPECT_EQ(fetch(zen5, missed).latency, 90);
	EXPECT_EQ(fetch(zen6, missed).latency, 0);
	EXPECT_EQ(fact(fetch(zen6, missed), IBS_L1_MISS), -1);
	EXPECT_EQ(fetch(zen6, missed | BIT(52)).latency, 90);
}

TEST(capabilities_decide_which_registers_follow)
{
	u64 words[] = { BIT(10), 1, 2, BIT(38), 4, 5, 6, 7, 8, 9 };
	struct ibs_op_registers registers;
	struct ibs_facts facts;

	REQUIRE(ibs_op_registers(words, 9, &registers));
	EXPECT(registers.branch_target == 0 && registers.data4 == 8);
	EXPECT(ibs_decode_op(zen2.part, words, 9, &facts));
	words[0] |= BIT(5) | BIT(7);
	REQUIRE(ibs_op_registers(words, 10, &registers));
	EXPECT(registers.branch_target == 8 && registers.data4 == 9);
	EXPECT(!ibs_decode_op(zen2.part, words, 10, &facts));
	EXPECT(!ibs_op_registers(words, 7, &registers));
}

/* A bit for each code from `first` on that selects the sample. */
static u64 selecting(u32 first, const u64 *words, u32 count)
{
	u64 codes = 0;

	for (u32 i = 0; i < 32; i++)
		codes |= (u64)ibs_selects(barcelona.part, first + i, words, count) << i;
	return codes;
}

TEST(derived_events_select_as_in_oprofile)
{
	const u64 load[] = { 0x1f, 0, 1, 0, 3 | REMOTE, LOAD | MISS(90) | BIT(2), 2, 3 };
	const u64 wrong_return[] = { 0x1f, 0, 1, BRANCH | BIT(34) | BIT(35) | BIT(36), 0, 0, 0, 0 };
	const u64 hit[] = { 0x1f, BIT(50) | BIT(52) | 4ULL << 32, 1, 2 },
		  killed[] = { 0x1f, 0, 1, 2 };

	EXPECT_EQ(selecting(0xf100, load, 8), BIT(0));
	EXPECT_EQ(selecting(0xf200, load, 8),
		  BIT(0) | BIT(1) | BIT(4) | BIT(6) | BIT(0x15) | BIT(0x19));
	EXPECT_EQ(selecting(0xf240, load, 8), BIT(1) | BIT(6) | BIT(0xc));
	EXPECT_EQ(selecting(0xf100, wrong_return, 8), 0x1f9);
	EXPECT_EQ(selecting(0xf200, wrong_return, 8), 0);
	EXPECT_EQ(selecting(0xf000, hit, 4),
		  BIT(0) | BIT(2) | BIT(3) | BIT(5) | BIT(9) | BIT(10) | BIT(14));
	EXPECT_EQ(selecting(0xf000, killed, 4), BIT(0) | BIT(1));
}
