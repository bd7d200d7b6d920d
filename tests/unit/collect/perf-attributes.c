// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/perf/attributes.h"
#include "tests/unit/unit.h"

static struct perf_event_attr attr_of(const char *cpu_type, const char *spec, bool has_ibs)
{
	const struct source_setup setup = { &(struct collect_config){ 0 }, .frequency = 1000 };
	__auto_catalog struct catalog *catalog = NULL;
	struct perf_event_attr attr = { 0 };
	struct event event;
	struct err err;
	int ret = catalog_open(cpu_type, &catalog, &err) ?:
			  event_parse(catalog, spec, 0, &event, &err);

	EXPECT_STR(ret ? err.message : "", "");
	if (!ret)
		perf_sampling_attr(&attr, &event, 0, &setup, has_ibs);
	return attr;
}

TEST(precision_reaches_the_kernel)
{
	struct perf_event_attr attr = attr_of("skylake", "cycles:100003:0:0:1:pp", false);

	EXPECT(attr.precise_ip == 2 && attr.exclude_kernel && attr.sample_period == 100003);
	attr = attr_of("skylake", "cycles:ppp", false);
	EXPECT(attr.precise_ip == 3 && attr.freq && attr.sample_freq == 1000);
	EXPECT_EQ((int)attr_of("skylake", "cycles", false).precise_ip, 0);
}

TEST(a_precise_event_on_amd_is_one_that_ibs_accepts)
{
	struct perf_event_attr attr = attr_of("zen4", "cycles:100003:0:0:1:pp", true);

	EXPECT(attr.precise_ip == 2 && !attr.exclude_kernel && attr.sample_period == 100000);
	EXPECT(!(attr.sample_type & PERF_SAMPLE_RAW));
	attr = attr_of("zen4", "cycles:100003:0:0:1", true);
	EXPECT(attr.exclude_kernel && attr.sample_period == 100003);
}

TEST(only_a_timers_period_is_stretched)
{
	static const char *const timers[] = { "cpu-clock", "task-clock:1000000" };

	for (size_t i = 0; i < ARRAY_SIZE(timers); i++) {
		struct perf_event_attr attr = attr_of("skylake", timers[i], false);

		EXPECT(!attr.freq && attr.sample_period >= 1009999 &&
		       attr.sample_period <= 1015000);
	}
	EXPECT_EQ(attr_of("skylake", "page-faults:1000", false).sample_period, 1000);
}
