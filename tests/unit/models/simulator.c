// SPDX-License-Identifier: GPL-2.0-or-later
/* The simulator is only worth passing if it catches each kind of mistake. */
#include "base/util.h"
#include "tests/sim/sim.h"
#include "tests/unit/unit.h"

#define LVTPC 0x340
#define CYCLES_SELECT 0x53003c

static struct sim sim;

/* Holds the registers listed, up to a 0, and has LVTPC ready. */
static void begin(const char *part, const u32 *reserved)
{
	REQUIRE(sim_init(&sim, part, true));
	while (*reserved)
		EXPECT(sim_reserve(&sim, *reserved++));
	sim_write_lvt(&sim, 0, LVTPC, 0x400);
}

#define BEGIN(part, ...) begin(part, (const u32[]){ __VA_ARGS__, 0 })
#define PUT(msr, value) EXPECT(sim_write(&sim, 0, msr, value))
#define EXPECT_ONLY(kind)                                                   \
	do {                                                                \
		EXPECT(sim.violations[kind]);                               \
		EXPECT_EQ(sim_violation_count(&sim), sim.violations[kind]); \
	} while (0)

static u64 get(u32 msr)
{
	u64 value = 0;

	EXPECT(sim_read(&sim, 0, msr, &value));
	return value;
}

TEST(bad_writes_fault)
{
	static const struct {
		const char *part;
		u32 held, msr;
		u64 value;
		enum sim_violation kind;
	} cases[] = {
		{ "ppro", 0x187, 0x187, 1 << 22, SIM_RESERVED_BIT },
		{ "ppro", 0xc1, 0xc1, 0xff00000000, SIM_WRONG_WIDTH },
		{ "ppro", 0x186, 0x38f, 0, SIM_NO_SUCH_REGISTER },
		{ "core2", 0x186, 0x186, 1 << 21, SIM_RESERVED_BIT },
		{ "core2", 0xc1, 0x4c1, 0, SIM_NO_SUCH_REGISTER },
		{ "nehalem", 0xc1, 0xc1, 0xffff7fffffff, SIM_WRONG_WIDTH },
		{ "skylake", 0xc1, 0x4c1, -1000ULL, SIM_WRONG_WIDTH },
		{ "skylake", 0x186, 0x38f, 0x10, SIM_RESERVED_BIT },
		{ "skylake", 0x186, 0x38e, 0, SIM_RESERVED_BIT },
		{ "skylake", 0x186, 0x30c, 0, SIM_NO_SUCH_REGISTER },
		{ "icelake", 0x186, 0x38d, 4, SIM_RESERVED_BIT },
		{ "p4", 0x360, 0x360, 1, SIM_RESERVED_BIT },
		{ "p4", 0x300, 0x300, 1ULL << 40, SIM_WRONG_WIDTH },
		{ "p4-ht", 0x3a0, 0x3ba, 0, SIM_NO_SUCH_REGISTER },
		{ "athlon", 0xc0010000, 0xc0010000, 1ULL << 32, SIM_RESERVED_BIT },
		{ "athlon", 0xc0010000, 0xc0010200, 0, SIM_NO_SUCH_REGISTER },
		{ "zen", 0xc0010201, 0xc0010201, 1ULL << 48, SIM_WRONG_WIDTH },
		{ "zen", 0xc0010200, 0xc0000301, 0, SIM_NO_SUCH_REGISTER },
		{ "zen4", 0xc0010200, 0xc0000302, 1ULL << 57, SIM_RESERVED_BIT },
		{ "barcelona", 0xc0010000, 0xc0011033, 1 << 20, SIM_RESERVED_BIT },
		{ "barcelona", 0xc0010000, 0xc001103b, 0, SIM_NO_SUCH_REGISTER },
	};

	for (u32 i = 0; i < ARRAY_SIZE(cases); i++) {
		BEGIN(cases[i].part, cases[i].held);
		EXPECT(!sim_write(&sim, 0, cases[i].msr, cases[i].value));
		EXPECT_ONLY(cases[i].kind);
	}
}

TEST(an_unreserved_register_is_caught)
{
	BEGIN("skylake", 0xc1);
	PUT(0x4c1, 0);
	EXPECT_EQ(sim_violation_count(&sim), 0);
	get(0x187);
	PUT(0x38f, 0);
	sim_release(&sim, 0xc2);
	EXPECT_EQ(sim.violations[SIM_UNRESERVED], 3);
	EXPECT_HAS(sim.first_violation, "0x187");
}

TEST(only_intel_extends_the_sign)
{
	BEGIN("ppro", 0xc1);
	PUT(0xc1, 0xffffff00);
	EXPECT_EQ(get(0xc1), 0xffffffff00);
	BEGIN("athlon", 0xc0010004);
	PUT(0xc0010004, 0xffffff00);
	EXPECT_EQ(get(0xc0010004), 0xffffff00);
}

TEST(each_missed_acknowledgement_is_caught)
{
	static const char *const left_out[] = { "reloaded", "flags", "masked", NULL };

	for (u32 step = 0; step < ARRAY_SIZE(left_out); step++) {
		BEGIN("skylake", 0xc1, 0x186);
		PUT(0xc1, (u32)-2000);
		PUT(0x186, CYCLES_SELECT);
		EXPECT_EQ(sim_quiet_ns(&sim, 0, SIM_USER), 1000);
		sim_run(&sim, 0, SIM_USER, 999);
		EXPECT(!sim_take_nmi(&sim, 0, 0));
		sim_run(&sim, 0, SIM_USER, 1);
		EXPECT(sim_take_nmi(&sim, 0, 0));

		if (step != 0)
			PUT(0xc1, (u32)-2000);
		if (step != 1)
			PUT(0x390, 1);
		if (step != 2)
			sim_write_lvt(&sim, 0, LVTPC, 0x400);
		sim_end_nmi(&sim, 0);
		EXPECT_EQ(sim.violations[SIM_MISSED_ACK], left_out[step] != NULL);
		EXPECT_HAS(sim.first_violation, left_out[step] ?: "");
	}
}

TEST(enabling_before_loading_is_caught)
{
	BEGIN("athlon", 0xc0010000);
	PUT(0xc0010000, 0x530076);
	sim_run(&sim, 0, SIM_KERNEL, 1);
	EXPECT_ONLY(SIM_NOT_LOADED);
}

TEST(an_event_on_the_wrong_counter_is_caught)
{
	static const struct {
		const char *part;
		u32 msr;
		u64 select;
	} cases[] = {
		{ "ppro", 0x186, 0x430012 },
		{ "bulldozer", 0xc0010206, 0x430076 },
		{ "zen", 0xc0010200, 0x43ff03 },
		{ "p4", 0x364, 0x3f000 },
	};

	for (u32 i = 0; i < ARRAY_SIZE(cases); i++) {
		BEGIN(cases[i].part, cases[i].msr);
		PUT(cases[i].msr, cases[i].select);
		sim_run(&sim, 0, SIM_KERNEL, 1);
		EXPECT_ONLY(SIM_WRONG_COUNTER);
	}
}

TEST(p6_counter_1_needs_select_0)
{
	BEGIN("ppro", 0x186, 0x187, 0xc2);
	PUT(0x187, 0x030079);
	sim_run(&sim, 0, SIM_USER, 1000);
	EXPECT_EQ(get(0xc2), 0);
	PUT(0x186, 0x400000);
	sim_run(&sim, 0, SIM_USER, 1000);
	EXPECT_EQ(get(0xc2), SIM_CYCLES);
}

TEST(the_siblings_register_is_caught)
{
	BEGIN("p4-ht", 0x3a2, 0x3a3);
	PUT(0x3a2, 0);
	EXPECT(sim_write(&sim, 1, 0x3a3, 0));
	EXPECT_EQ(sim_violation_count(&sim), 0);
	PUT(0x3a3, 0);
	EXPECT_ONLY(SIM_SIBLINGS_REGISTER);
}

TEST(p4_loses_a_single_write_and_minds_the_order_of_acknowledgement)
{
	BEGIN("p4", 0x300, 0x360, 0x3a2);
	PUT(0x300, 0xffffffffff);
	EXPECT_EQ(get(0x300), 0);
	PUT(0x300, 0xffffffffff);
	PUT(0x300, 0xffffffffff);
	PUT(0x3a2, 0x2600020c);
	PUT(0x360, 0x403d000);
	sim_run(&sim, 0, SIM_USER, 1);
	EXPECT(sim_take_nmi(&sim, 0, 0));
	sim_write_lvt(&sim, 0, LVTPC, 0x400);
	EXPECT_ONLY(SIM_ERRATUM);
}

TEST(intel_errata_are_caught)
{
	BEGIN("nehalem", 0x186);
	PUT(0x186, 0x43003c);
	sim_run(&sim, 0, SIM_USER, 1);
	EXPECT_HAS(sim.first_violation, "AAK100");

	BEGIN("broadwell", 0x186, 0xc1);
	PUT(0x186, 0x1301c0);
	PUT(0x4c1, (1ULL << 48) - 1000);
	EXPECT_HAS(sim.first_violation, "BDM55");
}

TEST(ibs_tags_one_op_and_waits)
{
	BEGIN("zen4", 0xc0010200);
	sim_write_lvt(&sim, 0, 0x500, 0x400);
	PUT(0xc0011033, 1 << 17 | 2000 / 16);
	EXPECT_EQ(sim_quiet_ns(&sim, 0, SIM_USER), 1000);
	sim_run(&sim, 0, SIM_USER, 500);
	EXPECT_EQ(get(0xc0011033) >> 32, 1000);
	sim_run(&sim, 0, SIM_USER, 500);
	EXPECT(sim_take_nmi(&sim, 0, 0x401234));
	EXPECT(get(0xc0011033) & 1 << 18);
	EXPECT_EQ(get(0xc0011034), 0x401234);
	EXPECT_EQ(get(0xc0011038), 0x70001000);
	EXPECT_EQ(sim_quiet_ns(&sim, 0, SIM_USER), SIM_NEVER);
}

TEST(a_rate_is_set_by_the_whole_encoding)
{
	BEGIN("skylake", 0x186, 0x187, 0xc1, 0xc2);
	EXPECT(sim_set(&sim, SIM_SET_RATE, 700ULL << 40 | 0x0400019c));
	EXPECT(sim_set(&sim, SIM_SET_RATE, 900ULL << 40 | 0x00c0));
	PUT(0x186, 0x0463019c);
	PUT(0x187, 0x0043019c);
	PUT(0x38d, 3);
	PUT(0x38f, 1ULL << 32 | 3);
	sim_run(&sim, 0, SIM_USER, NS_PER_US);
	EXPECT_EQ(get(0xc1), 700);
	EXPECT_EQ(get(0xc2), SIM_OTHER + 0x9c);
	EXPECT_EQ(get(0x309), 900);

	BEGIN("zen4", 0xc0010200, 0xc0010201);
	EXPECT(sim_set(&sim, SIM_SET_RATE, 700ULL << 40 | 0x100001ea0));
	PUT(0xc0010200, 0x100431ea0);
	PUT(0xc0000301, 1);
	sim_run(&sim, 0, SIM_USER, NS_PER_US);
	EXPECT_EQ(get(0xc0010201), 700);
	sim_check_idle(&sim);
	EXPECT_ONLY(SIM_LEFT_RUNNING);
}

TEST(the_top_down_register_holds_shares_of_the_slots)
{
	u64 metrics;

	BEGIN("sapphirerapids", 0x186);
	EXPECT(sim_set(&sim, SIM_SET_RATE, SIM_SLOTS / 5ULL << 40 | 0x8100));
	EXPECT(sim_rdpmc(&sim, 0, 1 << 29, &metrics));
	EXPECT_EQ(metrics, 0x2020202040403340);
}
