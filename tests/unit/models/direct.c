// SPDX-License-Identifier: GPL-2.0-or-later
/* Direct mode: the real models, run on every part of the strict simulator. */
#include <string.h>

#include "base/util.h"
#include "tests/support/pmu_rig.h"
#include "tests/unit/unit.h"

#define EXPECT_CLEAN() EXPECT_STR(rig.sim.first_violation, "")
#define EXPECT_NEAR(got, want, slack) EXPECT((got) + (slack) >= (want) && (got) <= (want) + (slack))

static struct rig rig;
static struct sim_registers before[RIG_CPUS];

/* Every part but the hybrid, which is never driven directly. */
static bool load_part(const struct sim_part *part)
{
	rig_init(&rig, part->name);
	return !part->hybrid;
}

static void start(const struct pmu_event *events, u32 count)
{
	REQUIRE(rig_setup(&rig, events, count) == PMU_OK);
	rig_start(&rig);
}

static void start_both(u64 cycles_period, u64 instructions_period)
{
	struct pmu_event events[] = { rig_cycles(&rig, cycles_period),
				      rig_instructions(&rig, instructions_period) };

	start(events, 2);
}

static void finish(void)
{
	rig_stop(&rig);
	rig_shutdown(&rig);
	EXPECT_CLEAN();
	EXPECT_EQ(rig.sim.reserved_count, 0);
	EXPECT_EQ(rig.cpus[0].unclaimed_nmis + rig.cpus[1].unclaimed_nmis, 0);
}

/* Leaves values, all disabled, as an earlier user might have. */
static void litter(void)
{
	for (u32 cpu = 0; cpu < RIG_CPUS; cpu++) {
		struct sim_registers *registers = &rig.sim.cpus[cpu].registers;

		for (u32 i = 0; i < SIM_COUNTERS; i++) {
			registers->count[i] = 1000 + i;
			registers->select[i] = rig.sim.part->family == 15 ? 0x32000 : 0x1234;
		}
		for (u32 i = 0; i < ARRAY_SIZE(registers->escr); i++)
			registers->escr[i] = 0x200 + i;
		registers->offcore[0] = registers->offcore[1] = 0x77;
		before[cpu] = *registers;
	}
}

static void expect_restored(void)
{
	for (u32 cpu = 0; cpu < RIG_CPUS; cpu++)
		EXPECT(!memcmp(&before[cpu], &rig.sim.cpus[cpu].registers, sizeof(before[cpu])));
}

TEST(each_part_samples_at_the_right_rate)
{
	for_each_part(part) {
		if (!load_part(part))
			continue;
		litter();
		rig.skid_ns = 301;
		start_both(100000, 70000);
		rig_run(&rig, 0, SIM_USER, 100 * NS_PER_MS);
		rig_run(&rig, 1, SIM_KERNEL, 50 * NS_PER_MS);
		rig_run(&rig, 1, SIM_HALTED, 50 * NS_PER_MS);

		EXPECT_NEAR(rig.cpus[0].samples[0], 2000, 10);
		EXPECT_NEAR(rig.cpus[0].samples[1], 4285, 15);
		EXPECT_NEAR(rig.cpus[1].samples[0], 1000, 8);
		EXPECT_EQ(pmu_read(&rig.cpus[0].pmu, 0), 100000 * SIM_CYCLES);
		EXPECT_EQ(pmu_read(&rig.cpus[1].pmu, 1), 50000 * SIM_INSTRUCTIONS);
		EXPECT_NEAR(rig.cpus[0].period_sum[0], 100000ULL * SIM_CYCLES, 113000);
		EXPECT_NEAR(rig.cpus[0].shortest[0], 87500, 1000);
		EXPECT_NEAR(rig.cpus[0].longest[0], 112500, 1000);
		finish();
		expect_restored();
	}
}

TEST(every_counter_of_each_part_works_alone)
{
	for_each_part(part) {
		for (u32 counter = 0; counter < PMU_FIXED(PMU_MAX_FIXED) && load_part(part);
		     counter++) {
			struct pmu_event event = rig_instructions(&rig, 30000);

			if (!(pmu_event_counters(&rig.cpus->info, &event) >> counter & 1))
				continue;
			event.counters = 1U << counter;
			event.fixed = 1U << counter >> PMU_FIXED(0);
			start(&event, 1);
			EXPECT_EQ(rig.plan.counter[0], counter);
			rig_run(&rig, 1, SIM_USER, NS_PER_MS);
			EXPECT_NEAR(rig.cpus[1].samples[0], 100, 3);
			finish();
		}
	}
}

TEST(user_and_kernel_are_told_apart)
{
	for_each_part(part) {
		struct pmu_event events[2];

		if (!load_part(part))
			continue;
		events[0] = rig_cycles(&rig, 0);
		events[0].kernel = 0;
		events[1] = rig_instructions(&rig, 0);
		events[1].user = 0;
		start(events, 2);
		for (u32 cpu = 0; cpu < RIG_CPUS; cpu++) {
			rig_run(&rig, cpu, SIM_USER, 7 * NS_PER_US);
			rig_run(&rig, cpu, SIM_KERNEL, 5 * NS_PER_US);
			EXPECT_EQ(pmu_read(&rig.cpus[cpu].pmu, 0), 7 * SIM_CYCLES);
			EXPECT_EQ(pmu_read(&rig.cpus[cpu].pmu, 1), 5 * SIM_INSTRUCTIONS);
		}
		finish();
	}
}

TEST(periods_and_counts_outgrow_the_counter)
{
	const u64 seconds = 2000, period = 600000000000ULL;

	for_each_part(part) {
		if (!load_part(part))
			continue;
		start_both(period, 0);
		rig_run(&rig, 0, SIM_USER, seconds * NS_PER_S);
		EXPECT_NEAR(rig.cpus[0].samples[0], 6, 1);
		EXPECT(rig.cpus[0].shortest[0] >= period / 8 * 7);
		EXPECT_EQ(rig.cpus[0].samples[1], 0);
		EXPECT_EQ(pmu_read(&rig.cpus[0].pmu, 1), seconds * 1000000 * SIM_INSTRUCTIONS);
		finish();
	}
}

/* Time passes at each register access, so overflows and NMIs fall between any two of them. */
TEST(nmis_may_land_anywhere)
{
	for_each_part(part) {
		u64 last = 0;

		if (!load_part(part))
			continue;
		litter();
		rig.access_ns = 37;
		rig.skid_ns = 90;
		start_both(5000, 7000);
		for (u32 round = 0; round < 3000; round++) {
			u64 count;

			rig_run(&rig, 0, SIM_USER, 1 + round % 1009);
			count = pmu_read(&rig.cpus[0].pmu, 0);
			EXPECT(count >= last && count < last + 10000);
			last = count;
			rig_stop(&rig);
			rig_start(&rig);
		}
		EXPECT_NEAR(rig.cpus[0].period_sum[0], last, 10000);
		EXPECT_NEAR(rig.cpus[0].samples[0] * 5000, last, last / 20);
		finish();
		expect_restored();
	}
}

static bool has_late_nmis(void)
{
	return rig.cpus->info.vendor == PMU_VENDOR_AMD;
}

static void outwait_late_nmis(void)
{
	if (has_late_nmis())
		rig_run(&rig, 0, SIM_HALTED, 101 * NS_PER_MS);
}

TEST(foreign_nmis_pass_through)
{
	for_each_part(part) {
		if (!load_part(part))
			continue;
		EXPECT_EQ(rig_nmi(&rig, 0), 0);
		start_both(100000, 0);
		for (u32 i = 0; i < 100; i++) {
			rig_run(&rig, 0, SIM_USER, 33 * NS_PER_US);
			outwait_late_nmis();
			EXPECT_EQ(rig_nmi(&rig, 0), 0);
		}
		finish();
		EXPECT_EQ(rig_nmi(&rig, 0), 0);
	}
}

TEST(a_shared_nmi_is_owed_one_spare_for_a_while)
{
	for_each_part(part) {
		if (!load_part(part))
			continue;
		start_both(1000, 1000);
		sim_run(&rig.sim, 0, SIM_USER, NS_PER_US);
		EXPECT_EQ(rig_nmi(&rig, 0), 2);
		EXPECT_EQ(rig_nmi(&rig, 0), 1);
		EXPECT_EQ(rig_nmi(&rig, 0), has_late_nmis());

		sim_run(&rig.sim, 0, SIM_USER, NS_PER_US);
		EXPECT_EQ(rig_nmi(&rig, 0), 2);
		rig_run(&rig, 0, SIM_HALTED, NS_PER_S);
		EXPECT_EQ(rig_nmi(&rig, 0), 0);
		finish();
	}
}

TEST(a_late_nmi_is_absorbed_after_shutdown)
{
	for_each_part(part) {
		if (!load_part(part))
			continue;
		litter();
		start_both(1000, 0);
		sim_run(&rig.sim, 0, SIM_USER, NS_PER_US);
		pmu_stop(&rig.cpus[0].pmu, rig.now_ns);
		pmu_stop(&rig.cpus[1].pmu, rig.now_ns);
		rig_shutdown(&rig);
		EXPECT_EQ(rig_nmi(&rig, 0), 1);
		EXPECT_EQ(rig_nmi(&rig, 0), 0);
		EXPECT_CLEAN();
		expect_restored();
	}
}

TEST(amds_late_nmi_is_claimed_after_a_foreign_one_served_its_overflow)
{
	for_each_part(part) {
		if (!load_part(part) || !has_late_nmis())
			continue;
		sim_set(&rig.sim, SIM_SET_NMI_DELAY, 20 * NS_PER_US);
		start_both(100000, 0);
		for (u32 i = 0; i < 100; i++) {
			rig_run(&rig, 0, SIM_USER, sim_quiet_ns(&rig.sim, 0, SIM_USER));
			EXPECT_EQ(rig_nmi(&rig, 0), 1);
			rig_run(&rig, 0, SIM_USER, 20 * NS_PER_US);
		}
		EXPECT_EQ(rig.cpus[0].samples[0], 100);
		finish();
	}
}

/* Each sample takes longer than a period, so counters that ran meanwhile would never let go. */
TEST(the_work_of_taking_a_sample_is_not_counted)
{
	for_each_part(part) {
		if (!load_part(part))
			continue;
		rig.sample_ns = 60 * NS_PER_US;
		start_both(100000, 0);
		rig_run(&rig, 0, SIM_USER, 10 * NS_PER_MS);
		EXPECT_NEAR(rig.cpus[0].samples[0], 200, 4);
		EXPECT_EQ(pmu_read(&rig.cpus[0].pmu, 0), 10000 * SIM_CYCLES);
		EXPECT_EQ(pmu_read(&rig.cpus[0].pmu, 1), 10000 * SIM_INSTRUCTIONS);
		finish();
	}
}

TEST(sampling_survives_a_handler_that_clears_the_status)
{
	for_each_part(part) {
		if (!load_part(part) || part->version < 2)
			continue;
		sim_set(&rig.sim, SIM_SET_STATUS_CLEARED, 1);
		start_both(100000, 70000);
		rig_run(&rig, 0, SIM_USER, 10 * NS_PER_MS);
		EXPECT_NEAR(rig.cpus[0].samples[0], 200, 4);
		EXPECT_NEAR(rig.cpus[0].samples[1], 428, 6);
		finish();
	}
}

TEST(a_long_delay_starts_no_burst)
{
	rig_init(&rig, "zen");
	start_both(100000, 0);
	sim_run(&rig.sim, 0, SIM_USER, 10 * NS_PER_MS);
	rig_run(&rig, 0, SIM_USER, 40 * NS_PER_US);
	EXPECT_EQ(rig.cpus[0].samples[0], 1);
	EXPECT_EQ(rig.cpus[0].period_sum[0], 10000 * SIM_CYCLES);
	finish();
}

TEST(the_period_can_be_changed)
{
	rig_init(&rig, "haswell");
	start_both(100000, 0);
	pmu_set_period(&rig.cpus[0].pmu, 0, 1000000);
	pmu_set_period(&rig.cpus[0].pmu, 1, 1000);
	pmu_set_period(&rig.cpus[1].pmu, 0, 0);
	rig_run(&rig, 0, SIM_USER, 100 * NS_PER_MS);
	rig_run(&rig, 1, SIM_USER, NS_PER_MS);
	EXPECT_NEAR(rig.cpus[0].samples[0], 200, 4);
	EXPECT_EQ(rig.cpus[0].samples[1], 0);
	EXPECT_EQ(rig.cpus[1].shortest[0], 32);
	finish();
}

TEST(all_registers_are_reserved_or_none)
{
	for_each_part(part) {
		struct pmu_addresses all;
		struct pmu_event event;

		load_part(part);
		event = rig_cycles(&rig, 1000);
		REQUIRE(pmu_reserve(&all, &rig.cpus->info, &rig_io, rig.cpus) == PMU_OK);
		EXPECT_EQ(all.count, part->family != 15 ? 2 * part->counters :
				     part->model < 3	? 81 :
							  79);
		for (u32 i = 0; i < all.count; i++) {
			load_part(part);
			sim_reserve(&rig.sim, all.registers[i].msr);
			EXPECT_EQ(rig_setup(&rig, &event, 1), PMU_RESERVED);
			EXPECT_EQ(rig.sim.reserved_count, 1);
			EXPECT_EQ(rig.accesses, 0);
			EXPECT_CLEAN();
		}
	}
}

static void expect_refusal(enum pmu_status status)
{
	struct pmu_event events[] = { rig_cycles(&rig, 1000), rig_instructions(&rig, 1000) };

	for (u32 cpu = 0; cpu < RIG_CPUS; cpu++)
		before[cpu] = rig.sim.cpus[cpu].registers;
	EXPECT_EQ(rig_setup(&rig, events, 2), status);
	EXPECT_EQ(rig.sim.reserved_count, 0);
	EXPECT_CLEAN();
	expect_restored();
}

TEST(firmwares_counters_are_left_alone)
{
	for_each_part(part) {
		bool p6 = part->family == 6 && part->width == 40 && !part->version;

		for (u32 counter = 0; counter < (p6 ? 1 : part->counters) && load_part(part);
		     counter++) {
			u32 cpu = part->threads ? 0 : 1;

			rig.sim.cpus[cpu].registers.select[counter] =
				part->family == 15 ? 0x31000 : 0x4300c0;
			rig.sim.cpus[cpu].registers.global_control = 0;
			rig.sim.cpus[cpu].primed = true;
			expect_refusal(PMU_IN_USE);
		}
		if (part->fixed && load_part(part)) {
			rig.sim.cpus[1].registers.fixed_control = 0x300;
			expect_refusal(PMU_IN_USE);
		}
	}
}

TEST(perfs_leftover_enable_bit_on_p6_is_not_a_user)
{
	rig_init(&rig, "ppro");
	rig.sim.cpus[0].registers.select[0] = 0x40002e;
	start_both(1000, 0);
	finish();
	EXPECT_EQ(rig.sim.cpus[0].registers.select[0], 0x40002e);
}

TEST(a_pmu_that_reads_back_zero_is_refused)
{
	for_each_part(part) {
		load_part(part);
		rig.deaf = true;
		expect_refusal(PMU_NO_RESPONSE);
	}
}

TEST(a_fault_at_any_step_of_setup_is_undone)
{
	for_each_part(part) {
		u32 steps;

		if (!load_part(part))
			continue;
		REQUIRE(rig_setup(&rig,
				  (struct pmu_event[]){ rig_cycles(&rig, 1000),
							rig_instructions(&rig, 1000) },
				  2) == PMU_OK);
		steps = rig.accesses;
		for (u32 step = 1; step <= steps; step++) {
			load_part(part);
			litter();
			rig.faulty_access = step;
			expect_refusal(PMU_NO_RESPONSE);
		}
	}
}

static void expect_rates(const struct pmu_event *events, const u32 *rates, u32 count)
{
	litter();
	start(events, count);
	for (u32 cpu = 0; cpu < RIG_CPUS; cpu++)
		rig_run(&rig, cpu, SIM_USER, NS_PER_MS);
	for (u32 i = 0; i < count; i++) {
		EXPECT_EQ(pmu_read(&rig.cpus[0].pmu, i), rates[i] * 1000);
		EXPECT_NEAR(rig.cpus[0].samples[i], rates[i] * 1000 / events[i].period,
			    rates[i] / 20 + 3);
	}
	finish();
	expect_restored();
}

TEST(p4_binds_each_event_to_its_escr)
{
	static const char *const parts[] = { "p4", "p4-ht" };

	for (u32 i = 0; i < ARRAY_SIZE(parts); i++) {
		u32 counted = 0;

		for (u64 number = 0; number < 47; number++) {
			struct pmu_event event = rig_event(0, 0, 5000);
			u32 rate;

			rig_init(&rig, parts[i]);
			REQUIRE(pmu_decode_config(&rig.cpus->info, (number << 25 | 1 << 9) << 32,
						  &event) == PMU_OK);
			if (pmu_check_event(&rig.cpus->info, &event) == PMU_NO_COUNTER)
				continue;
			rate = number == 24 ? SIM_CYCLES :
			       number == 38 ? SIM_INSTRUCTIONS :
			       number == 41 ? SIM_BRANCHES :
			       number == 42 ? SIM_MISPREDICTS :
					      SIM_OTHER + event.code;
			expect_rates(&event, &rate, 1);
			counted++;
		}
		EXPECT_EQ(counted, i ? 44 : 46);
	}
}

TEST(p4_fills_all_eight_counters)
{
	static const u8 bindings[8][2] = {
		{ PMU_P4_FSB, 0x1a },  { PMU_P4_FSB, 0x03 },  { PMU_P4_MS, 0x05 },
		{ PMU_P4_MS, 0x09 },   { PMU_P4_FIRM, 0x08 }, { PMU_P4_DAC, 0x02 },
		{ PMU_P4_CRU2, 0x03 }, { PMU_P4_CRU2, 0x0c },
	};
	struct pmu_event events[8];
	u32 rates[8];

	for (u32 i = 0; i < 8; i++) {
		events[i] = rig_event(bindings[i][1], 1, 5000);
		events[i].p4_escr = bindings[i][0];
		rates[i] = SIM_OTHER + bindings[i][1];
	}
	rig_init(&rig, "p4");
	expect_rates(events, rates, 8);
}

TEST(one_p4_thread_stops_and_the_other_goes_on)
{
	rig_init(&rig, "p4-ht");
	start_both(20000, 0);
	pmu_stop(&rig.cpus[0].pmu, 0);
	pmu_shutdown(&rig.cpus[0].pmu);
	rig_run(&rig, 0, SIM_USER, NS_PER_MS);
	rig_run(&rig, 1, SIM_USER, NS_PER_MS);
	EXPECT_EQ(rig.cpus[0].samples[0], 0);
	EXPECT_NEAR(rig.cpus[1].samples[0], 100, 3);

	EXPECT_EQ(pmu_setup(&rig.cpus[0].pmu, &rig.cpus[0].info, &rig.plan, &rig_io, rig.cpus, 7),
		  PMU_OK);
	finish();
}

TEST(intel_fills_every_general_and_fixed_counter)
{
	struct pmu_event events[12];
	u32 rates[12] = { [8] = SIM_INSTRUCTIONS, SIM_CYCLES, SIM_REFERENCE_CYCLES, SIM_SLOTS };

	for (u32 i = 0; i < 8; i++) {
		events[i] = rig_event(0x90 + i, 1, 5000);
		rates[i] = SIM_OTHER + 0x90 + i;
	}
	for (u32 i = 0; i < 4; i++)
		events[8 + i] = rig_event(0, i + 1, 50000);
	rig_init(&rig, "icelake");
	expect_rates(events, rates, 12);
}

TEST(offcore_events_share_two_registers)
{
	static const char *const parts[] = { "skylake", "gracemont" };
	const u32 rates[] = { 0x51, 0x62, 0x51 };
	struct pmu_event events[3];

	for (u32 i = 0; i < 3; i++) {
		events[i] = rig_event(0xb7, 1, 5000);
		events[i].extra = 0x10000 | rates[i];
	}
	for (u32 i = 0; i < ARRAY_SIZE(parts); i++) {
		rig_init(&rig, parts[i]);
		expect_rates(events, rates, 3);
	}
}

TEST(broadwell_loads_multiples_of_64)
{
	rig_init(&rig, "broadwell");
	expect_rates((struct pmu_event[]){ rig_event(0xc0, 1, 30011) }, (u32[]){ SIM_INSTRUCTIONS },
		     1);
}

TEST(zen_merges_a_pair_of_counters)
{
	static const char *const parts[] = { "zen", "zen4" };
	const struct pmu_event events[] = {
		rig_event(0x76, 0, 50000),
		rig_event(0x003, 0xff, 5000),
		rig_event(0x1d1, 0, 5000),
		rig_event(0x003, 0x01, 5000),
	};
	const u32 rates[] = { SIM_CYCLES, SIM_OTHER + 3, SIM_OTHER + 0xd1, SIM_OTHER + 3 };

	for (u32 i = 0; i < ARRAY_SIZE(parts); i++) {
		rig_init(&rig, parts[i]);
		expect_rates(events, rates, 4);
	}
}

TEST(one_core_counts_for_the_northbridge)
{
	const struct pmu_event events[] = { rig_event(0xe0, 7, 5000), rig_event(0x76, 0, 50000) };

	rig_init(&rig, "barcelona");
	expect_rates(events, (u32[]){ SIM_OTHER + 0xe0, SIM_CYCLES }, 2);
	EXPECT_EQ(rig.cpus[1].samples[0], 0);
	EXPECT_NEAR(rig.cpus[1].samples[1], 40, 2);
}
