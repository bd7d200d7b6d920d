// SPDX-License-Identifier: GPL-2.0-or-later
/* From CPUID to a model. */
#include "base/util.h"
#include "tests/support/pmu_rig.h"
#include "tests/unit/unit.h"

#define INTEL(last)                                              \
	{                                                        \
		0, 0,                                            \
		{                                                \
			last, 0x756e6547, 0x6c65746e, 0x49656e69 \
		}                                                \
	}
#define AMD(last)                                                \
	{                                                        \
		0, 0,                                            \
		{                                                \
			last, 0x68747541, 0x444d4163, 0x69746e65 \
		}                                                \
	}

struct leaf {
	u32 leaf, subleaf;
	struct pmu_cpuid answer;
};

static struct pmu_info info;

/* A list of leaves, up to a second leaf 0. Like Intel's, it has an answer for those it lacks. */
static struct pmu_cpuid look_up(void *context, u32 leaf, u32 subleaf)
{
	const struct leaf *leaves = context, *found = leaves;

	do {
		if (found->leaf == leaf && found->subleaf == subleaf)
			return found->answer;
	} while ((++found)->leaf);
	return leaf > leaves->answer.eax ? (struct pmu_cpuid){ 0x07300404, ~0U, ~0U, ~0U } :
					   (struct pmu_cpuid){ 0 };
}

#define MODEL_OF(...)                                                                   \
	(pmu_identify(&info, look_up, (struct leaf[]){ __VA_ARGS__, { 0 } }) ? "none" : \
									       info.model->name)

TEST(each_simulated_part_gets_its_model)
{
	static const char *const expected[] = {
		"ppro",	  "ppro",   "p4",    "p4-ht", "intel", "intel", "intel",
		"intel",  "intel",  "intel", "intel", "intel", "intel", "intel",
		"athlon", "athlon", "amd",   "amd",   "amd",
	};
	static struct rig rig;

	for_each_part(part) {
		const struct pmu_info *found = &rig.cpus[1].info;

		REQUIRE(part < sim_parts + ARRAY_SIZE(expected));
		rig_init(&rig, part->name);
		EXPECT(found->model == pmu_model_named(expected[part - sim_parts]));
		EXPECT_EQ(found->family, part->family);
		EXPECT_EQ(found->cpu_model, part->model);
		EXPECT_EQ(found->version, part->version);
		EXPECT_EQ(found->width, part->width);
		EXPECT_EQ(found->fixed, (1 << part->fixed) - 1);
		EXPECT_EQ(found->hybrid, part->hybrid);
		EXPECT_EQ(found->stagger, part->threads == 2);
	}
	EXPECT(!pmu_model_named("p5"));
}

TEST(old_and_unknown_cpus)
{
	EXPECT_STR(MODEL_OF(INTEL(2), { 1, 0, { 0x673 } }), "ppro");
	EXPECT_STR(MODEL_OF(INTEL(1), { 1, 0, { 0x543 } }), "none");
	EXPECT_EQ(info.family, 5);
	EXPECT_STR(MODEL_OF(AMD(1), { 1, 0, { 0x58c } }), "none");
	EXPECT_STR(
		MODEL_OF({ 0, 0, { 1, 0x746e6543, 0x736c7561, 0x48727561 } }, { 1, 0, { 0x6f2 } }),
		"none");
	EXPECT_EQ(info.vendor, PMU_VENDOR_OTHER);
}

TEST(guests_that_hide_the_pmu)
{
	EXPECT_STR(MODEL_OF(INTEL(0xd), { 1, 0, { 0x50654, 0, 1U << 31 } }), "none");
	EXPECT_EQ(info.cpu_model, 0x55);
	EXPECT_STR(MODEL_OF(INTEL(0xd), { 1, 0, { 0x6fb, 0, 1U << 31 } }), "none");
	EXPECT_STR(MODEL_OF(INTEL(0xd), { 1, 0, { 0x50654 } }, { 0xa, 0, { 0x07ff0404 } }), "none");
	/* A Zen 5 without PERFCTR_CORE has only the Athlon's registers. */
	EXPECT_STR(MODEL_OF(AMD(0xd), { 1, 0, { 0xb00f21 } }, { 0x80000000, 0, { 0x80000001 } },
			    { 0x80000001, 0, { 0 } }),
		   "athlon");
	EXPECT_EQ(info.family, 0x1a);
}

TEST(core2_firmware_that_hides_the_leaf)
{
	EXPECT_STR(MODEL_OF(INTEL(2), { 1, 0, { 0x6fb } }), "intel");
	EXPECT_EQ(info.version, 2);
	EXPECT_EQ(info.general, 0x3);
	EXPECT_EQ(info.width, 40);
	EXPECT_STR(MODEL_OF(INTEL(0xa), { 1, 0, { 0x6f6 } }, { 0xa, 0, { 0x07280202 } }), "intel");
	EXPECT_EQ(info.fixed, 0x7);
}

TEST(a_pentium_d_has_cores_not_threads)
{
	EXPECT_STR(MODEL_OF(INTEL(5), { 1, 0, { 0xf47, 0x01020000, 0, 1 << 28 } },
			    { 4, 0, { 1 << 26 } }),
		   "p4");
	EXPECT_EQ(info.stagger, 0);
	EXPECT_STR(MODEL_OF(INTEL(5), { 1, 0, { 0xf44, 0x03040000, 0, 1 << 28 } },
			    { 4, 0, { 1 << 26 } }),
		   "p4-ht");
	EXPECT_EQ(info.stagger, 1);
}

TEST(version_6_has_gaps_in_its_counters_and_is_leased)
{
	struct pmu_event event = rig_event(0, 5, 1000);
	struct pmu_conflict conflict;
	struct pmu_plan plan;

	EXPECT_STR(MODEL_OF(INTEL(0x23), { 1, 0, { 0xd06d0 } }, { 7, 1, { 1 << 8 } },
			    { 0xa, 0, { 0x0d300806, 0, 0x7, 0x8603 } }, { 0x23, 0, { 0x3 } },
			    { 0x23, 1, { 0xff, 0x77 } }),
		   "intel");
	EXPECT_EQ(info.fixed, 0x77);
	REQUIRE(pmu_assign(&info, &event, 1, &plan, &conflict) == PMU_OK);
	EXPECT_EQ(plan.counter[0], PMU_FIXED(4));
	EXPECT_HAS(pmu_needs_lease(&info, &plan), "version 6");
}

TEST(counter_3_is_leased_where_transactions_borrow_it)
{
	struct pmu_event events[4];
	struct pmu_conflict conflict;
	struct pmu_plan plan;

	EXPECT_STR(MODEL_OF(INTEL(0x16), { 1, 0, { 0x50654 } }, { 7, 0, { 0, 0, 0, 1 << 13 } },
			    { 0xa, 0, { 0x07300404, 0, 0, 0x603 } }),
		   "intel");
	for (u32 count = 1; count <= 4; count++) {
		events[count - 1] = rig_event(0xc4, count, 0);
		REQUIRE(pmu_assign(&info, events, count, &plan, &conflict) == PMU_OK);
		EXPECT_EQ(pmu_needs_lease(&info, &plan) != NULL, count == 4);
	}
}

TEST(a_withdrawn_event_has_no_counter)
{
	struct pmu_event mispredicts = rig_event(0xc5, 0, 0), branches = rig_event(0xc4, 0, 0);

	EXPECT_STR(MODEL_OF(INTEL(0xb), { 1, 0, { 0x106a5 } },
			    { 0xa, 0, { 0x07300403, 0x44, 0, 0x603 } }),
		   "intel");
	EXPECT_EQ(pmu_check_event(&info, &mispredicts), PMU_NO_COUNTER);
	EXPECT_EQ(pmu_check_event(&info, &branches), PMU_OK);
}

TEST(magny_cours_has_two_nodes)
{
	for (u32 apic_id = 16; apic_id < 28; apic_id++) {
		EXPECT_STR(MODEL_OF(AMD(5), { 1, 0, { 0x100f91, apic_id << 24 } },
				    { 0x80000000, 0, { 0x8000001b } }, { 0x80000001, 0, { 0 } },
				    { 0x80000008, 0, { 0, 0, 0x400b } }),
			   "athlon");
		EXPECT_EQ(info.follows_node, apic_id != 16 && apic_id != 22);
	}
}
