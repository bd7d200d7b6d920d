// SPDX-License-Identifier: GPL-2.0-or-later
/* Encoding, assignment to counters, and random periods. */
#include "base/util.h"
#include "tests/support/pmu_rig.h"
#include "tests/unit/unit.h"

static struct pmu_plan plan;
static struct pmu_conflict conflict;

static const struct pmu_info *info_of(const char *part)
{
	static struct rig rig;

	rig_init(&rig, part);
	return &rig.cpus->info;
}

#define EVENT(...)                     \
	{                              \
		.user = 1, __VA_ARGS__ \
	}
#define ASSIGN(part, ...)                                                              \
	({                                                                             \
		const struct pmu_event list_[] = { __VA_ARGS__ };                      \
		pmu_assign(info_of(part), list_, ARRAY_SIZE(list_), &plan, &conflict); \
	})

TEST(perf_configs_go_both_ways)
{
	static const struct {
		const char *part;
		struct pmu_event event;
		u64 config;
	} cases[] = {
		{ "ppro", EVENT(.code = 0x2e, .umask = 0x0f), 0x0f2e },
		{ "skylake", EVENT(.code = 0x0e, .umask = 1, .cmask = 0x81, .invert = 1),
		  0x8180010e },
		{ "skylake", EVENT(.code = 0x3c, .edge = 1, .any_thread = 1), 0x24003c },
		{ "skylake", EVENT(.umask = 3), 0x0300 },
		{ "zen", EVENT(.code = 0x28f, .umask = 7), 0x20000078f },
		{ "p4", EVENT(.code = 0x13, .umask = 1, .p4_escr = PMU_P4_FSB),
		  0x3000020000000000 },
		{ "p4",
		  EVENT(.code = 0x02, .umask = 5, .cmask = 15, .invert = 1, .p4_escr = PMU_P4_CRU0),
		  0x4c000a0000fc0000 },
	};

	for (u32 i = 0; i < ARRAY_SIZE(cases); i++) {
		const struct pmu_info *info = info_of(cases[i].part);
		struct pmu_event decoded = EVENT();

		EXPECT_EQ(pmu_check_event(info, &cases[i].event), PMU_OK);
		EXPECT_EQ(pmu_perf_config(info, &cases[i].event), cases[i].config);
		EXPECT_EQ(pmu_decode_config(info, cases[i].config, &decoded), PMU_OK);
		EXPECT(!__builtin_memcmp(&decoded, &cases[i].event, sizeof(decoded)));
	}
}

TEST(the_lists_fixed_events_become_perfs)
{
	EXPECT_EQ(pmu_perf_config(info_of("skylake"), &(struct pmu_event)EVENT(.umask = 1)), 0xc0);
	EXPECT_EQ(pmu_perf_config(info_of("skylake"), &(struct pmu_event)EVENT(.umask = 2)), 0x3c);
}

TEST(raw_codes_with_foreign_bits_are_refused)
{
	struct pmu_event event = EVENT();

	EXPECT_EQ(pmu_decode_config(info_of("ppro"), 1ULL << 32, &event), PMU_BAD_FIELD);
	EXPECT_EQ(pmu_decode_config(info_of("skylake"), 1ULL << 40, &event), PMU_BAD_FIELD);
	EXPECT_EQ(pmu_decode_config(info_of("athlon"), 1ULL << 32, &event), PMU_BAD_FIELD);
	EXPECT_EQ(pmu_decode_config(info_of("zen"), 1ULL << 36, &event), PMU_BAD_FIELD);
	EXPECT_EQ(pmu_decode_config(info_of("p4"), 63ULL << 57, &event), PMU_BAD_FIELD);
}

TEST(bad_events_are_refused)
{
	static const struct {
		const char *part;
		struct pmu_event event;
		enum pmu_status status;
	} cases[] = {
		{ "ppro", { .code = 0x79 }, PMU_BAD_FIELD },
		{ "ppro", EVENT(.code = 0x179), PMU_BAD_FIELD },
		{ "ppro", EVENT(.code = 0x79, .edge = 4), PMU_BAD_FIELD },
		{ "ppro", EVENT(.code = 0x79, .reserved = 1), PMU_BAD_FIELD },
		{ "ppro", EVENT(.code = 0x79, .period = 1), PMU_BAD_PERIOD },
		{ "ppro", EVENT(.code = 0x79, .period = ~0ULL), PMU_BAD_PERIOD },
		{ "ppro", EVENT(.code = 0x12, .counters = 1), PMU_NO_COUNTER },
		{ "p4", EVENT(.code = 0x13), PMU_BAD_FIELD },
		{ "p4", EVENT(.code = 0x13, .p4_escr = 200), PMU_BAD_FIELD },
		{ "p4", EVENT(.code = 0x13, .p4_escr = PMU_P4_FSB, .cmask = 16), PMU_BAD_FIELD },
		{ "p4-ht", EVENT(.code = 0x1a, .p4_escr = PMU_P4_FSB), PMU_NO_COUNTER },
		{ "yonah", EVENT(.umask = 3), PMU_NO_COUNTER },
		{ "core2", EVENT(.code = 0x3c, .any_thread = 1), PMU_BAD_FIELD },
		{ "icelake", EVENT(.code = 0x3c, .any_thread = 1), PMU_BAD_FIELD },
		{ "haswell", EVENT(.code = 0x3c, .period = 31), PMU_BAD_PERIOD },
		{ "haswell", EVENT(.code = 0xc0, .umask = 1, .period = 127), PMU_BAD_PERIOD },
		{ "skylake", EVENT(.umask = 4), PMU_NO_COUNTER },
		{ "skylake", EVENT(.umask = 3, .cmask = 1), PMU_NO_COUNTER },
		{ "bulldozer", EVENT(.code = 0xe0), PMU_NO_COUNTER },
		{ "zen", EVENT(.code = 0x76, .extra = 1), PMU_BAD_FIELD },
		{ "zen", EVENT(.code = 0xfff), PMU_NO_COUNTER },
	};

	for (u32 i = 0; i < ARRAY_SIZE(cases); i++)
		EXPECT_EQ(pmu_check_event(info_of(cases[i].part), &cases[i].event),
			  cases[i].status);
}

/* The driver passes on whatever an ioctl brings. */
TEST(no_accepted_event_upsets_a_register)
{
	static struct rig rig;

	srand48(1);
	for_each_part(part) {
		u32 accepted = 0;

		for (u32 round = 0; round < 3000 && !part->hybrid; round++) {
			u64 bits = (u64)lrand48() << 31 | lrand48();
			struct pmu_event event = {
				.period = 1000 + (1ULL << lrand48() % 50),
				.code = lrand48() & (round & 1 ? 0xfff :
						     round & 2 ? 0xff :
								 0xf),
				.umask = lrand48() & (round & 4 ? 0xffff : 0xff),
				.cmask = lrand48() & (round & 8 ? 0xff : 0xf),
				.invert = bits & 1,
				.edge = bits >> 1 & 1,
				.any_thread = !(bits >> 2 & 7),
				.user = bits >> 5 & 1,
				.kernel = bits >> 6 & 1,
				.counters = bits >> 7 & 1 ? bits >> 16 : 0,
				.p4_escr = part->family == 15 ? lrand48() % 20 : 0,
			};

			rig_init(&rig, part->name);
			if (rig_setup(&rig, &event, 1) != PMU_OK)
				continue;
			accepted++;
			rig_start(&rig);
			rig_run(&rig, 1, SIM_USER, 20 * NS_PER_US);
			rig_stop(&rig);
			rig_shutdown(&rig);
			EXPECT_STR(rig.sim.first_violation, "");
		}
		EXPECT(accepted > 10 || part->hybrid);
	}
}

TEST(an_event_moves_aside_for_a_fussier_one)
{
	EXPECT_EQ(ASSIGN("ppro", EVENT(.code = 0x79), EVENT(.code = 0xc1)), PMU_OK);
	EXPECT_EQ(plan.counter[0], 1);
	EXPECT_EQ(plan.counter[1], 0);
	/* Family 15h's overlapping masks, which defeat any greedy order. */
	EXPECT_EQ(ASSIGN("bulldozer", EVENT(.code = 0x2e), EVENT(.code = 0x76), EVENT(.code = 0x80),
			 EVENT(.code = 0x81)),
		  PMU_OK);
	EXPECT_EQ(plan.counter[0], 3);
}

TEST(fixed_counters_are_used_first)
{
	EXPECT_EQ(ASSIGN("core2", EVENT(.code = 0x3c), EVENT(.code = 0xc0), EVENT(.code = 0x3c)),
		  PMU_OK);
	EXPECT_EQ(plan.counter[0], PMU_FIXED(1));
	EXPECT_EQ(plan.counter[1], PMU_FIXED(0));
	EXPECT_EQ(plan.counter[2], 0);
}

TEST(a_conflict_names_only_those_that_collide)
{
	EXPECT_EQ(ASSIGN("haswell", EVENT(.code = 0x48, .umask = 1), EVENT(.code = 0xc4),
			 EVENT(.code = 0xa3, .umask = 8)),
		  PMU_COUNTER_CONFLICT);
	EXPECT_EQ(conflict.events, 0x5);
	EXPECT_EQ(conflict.counters, 0x4);

	EXPECT_EQ(ASSIGN("zen", EVENT(.code = 3), EVENT(.code = 0x76), EVENT(.code = 3),
			 EVENT(.code = 3)),
		  PMU_COUNTER_CONFLICT);
	EXPECT_EQ(conflict.events, 0xf);
	EXPECT_EQ(conflict.counters, 0x3f);

	EXPECT_EQ(ASSIGN("skylake", EVENT(.code = 0xb7, .extra = 1),
			 EVENT(.code = 0xb7, .extra = 2), EVENT(.code = 0x3c),
			 EVENT(.code = 0xbb, .extra = 3)),
		  PMU_EXTRA_CONFLICT);
	EXPECT_EQ(conflict.events, 0xb);

	EXPECT_EQ(ASSIGN("ppro", EVENT(.code = 0x79), EVENT(.code = 0x100)), PMU_BAD_FIELD);
	EXPECT_EQ(conflict.events, 0x2);
	EXPECT_EQ(pmu_assign(info_of("zen"), plan.events, PMU_MAX_EVENTS + 1, &plan, &conflict),
		  PMU_TOO_MANY);
}

static u32 counters_taken(const struct pmu_event *event, u32 counter)
{
	return (event->code == 3 ? 3U : 1U) << counter;
}

static bool fits_by_search(const struct pmu_info *info, const struct pmu_event *events, u32 set,
			   u32 taken)
{
	const struct pmu_event *event;

	if (!set)
		return true;
	event = &events[__builtin_ctz(set)];
	for (u32 counter = 0; counter < 6; counter++)
		if (pmu_event_counters(info, event) >> counter & 1 &&
		    !(taken & counters_taken(event, counter)) &&
		    fits_by_search(info, events, set & (set - 1),
				   taken | counters_taken(event, counter)))
			return true;
	return false;
}

TEST(assignment_agrees_with_an_exhaustive_search)
{
	const struct pmu_info *info = info_of("zen");
	u32 fitted = 0;

	srand48(2);
	for (u32 round = 0; round < 5000; round++) {
		u32 count = 1 + round % 7, taken = 0;
		struct pmu_event events[7];

		for (u32 i = 0; i < count; i++) {
			events[i] = rig_event(lrand48() % 6 ? 0x76 : 3, 0, 0);
			events[i].counters = (lrand48() % 64 & round / 7) | 1 << lrand48() % 3 * 2;
		}
		if (pmu_assign(info, events, count, &plan, &conflict) != PMU_OK) {
			EXPECT(!fits_by_search(info, events, conflict.events, 0));
			for (u32 i = 0; i < count; i++)
				if (conflict.events >> i & 1)
					EXPECT(fits_by_search(info, events,
							      conflict.events & ~(1U << i), 0));
			continue;
		}
		fitted++;
		for (u32 i = 0; i < count; i++) {
			EXPECT(pmu_event_counters(info, &events[i]) >> plan.counter[i] & 1);
			EXPECT(!(taken & counters_taken(&events[i], plan.counter[i])));
			taken |= counters_taken(&events[i], plan.counter[i]);
		}
	}
	EXPECT(fitted > 1000 && fitted < 4000);
}

TEST(some_plans_need_a_lease)
{
	static const struct {
		const char *part;
		struct pmu_event event;
		const char *reason;
	} cases[] = {
		{ "alderlake", EVENT(.code = 0x3c), "two kinds" },
		{ "haswell", EVENT(.code = 0xd1, .umask = 1), "sibling" },
		{ "nehalem", EVENT(.code = 0xb7, .umask = 1, .extra = 1), "off-core" },
		{ "skylake", EVENT(.code = 0xc6, .umask = 1, .extra = 0x11), "PEBS" },
		{ "skylake", EVENT(.code = 0xd1, .umask = 1), "none" },
	};

	for (u32 i = 0; i < ARRAY_SIZE(cases); i++) {
		EXPECT_EQ(ASSIGN(cases[i].part, cases[i].event), PMU_OK);
		EXPECT_HAS(pmu_needs_lease(info_of(cases[i].part), &plan) ?: "none",
			   cases[i].reason);
	}
}

TEST(random_periods_have_the_mean_asked_for)
{
	static const u64 means[] = { 2, 7, 8, 1000, 4096, 100003, 1ULL << 40 };
	const u32 draws = 200000;
	u64 state = 0;

	for (u32 i = 0; i < ARRAY_SIZE(means); i++) {
		u64 mean = means[i], sum = 0, low = ~0ULL, high = 0;

		for (u32 draw = 0; draw < draws; draw++) {
			u64 period = pmu_random_period(&state, mean);

			sum += period;
			low = min(low, period);
			high = max(high, period);
		}
		/* The standard error is mean / 6200. */
		EXPECT(llabs((s64)(sum - mean * draws)) <= (s64)(mean * draws / 1500));
		EXPECT(low >= mean - mean / 8 && low <= mean - mean / 9);
		EXPECT(high <= mean + mean / 8 && high >= mean + mean / 9);
	}
}

TEST(golden_cove_keeps_its_limits_on_client_parts)
{
	static const u8 models[] = { 0x8f, 0x97, 0x9a, 0xb7, 0xba, 0xbf, 0xd7 };
	static const struct {
		struct pmu_event event;
		u32 counters;
	} cases[] = {
		{ EVENT(.code = 0xa3, .umask = 0x04), 0xff },
		{ EVENT(.code = 0xa3, .umask = 0x05), 0x0f },
		{ EVENT(.code = 0xa3, .umask = 0x06), 0x0f },
		{ EVENT(.code = 0xa3, .umask = 0x0c), 0x0f },
		{ EVENT(.code = 0xcd, .umask = 0x01), 0xfe },
		{ EVENT(.code = 0xd1, .umask = 0x20), 0x0f },
	};
	struct pmu_info info = *info_of("sapphirerapids");

	for (u32 i = 0; i < ARRAY_SIZE(models); i++) {
		info.cpu_model = models[i];
		for (u32 j = 0; j < ARRAY_SIZE(cases); j++)
			EXPECT_EQ(pmu_event_counters(&info, &cases[j].event), cases[j].counters);
	}
	/* The small cores of a hybrid part have no such limits. */
	EXPECT_EQ(pmu_event_counters(info_of("alderlake"), &cases[1].event), 0x3f);
}

TEST(p4_events_are_bound_as_linux_binds_them)
{
	const struct pmu_event completed = EVENT(.code = 0x07, .p4_escr = PMU_P4_CRU0);
	const struct pmu_event ioq_allocation = EVENT(.code = 0x03, .p4_escr = PMU_P4_FSB);

	EXPECT_EQ(pmu_check_event(info_of("p4"), &completed), PMU_NO_COUNTER);
	EXPECT_EQ(pmu_check_event(info_of("p4-ht"), &completed), PMU_OK);
	EXPECT_EQ(pmu_event_counters(info_of("p4"), &ioq_allocation), 0x11);
	EXPECT_EQ(ASSIGN("p4", EVENT(.code = 0x06, .p4_escr = PMU_P4_FSB)), PMU_OK);
	EXPECT_HAS(pmu_needs_lease(info_of("p4"), &plan), "bus event");
}
