// SPDX-License-Identifier: GPL-2.0-or-later
#include "recording/manifest.h"

#include "tests/unit/unit.h"

/* The wall clock was set forward by 9,000 between the two runs. */
static const char two_runs[] =
	"{\"version\": 1, \"runs\": ["
	"{\"start_ns\": 100, \"end_ns\": 200, \"wall_start_ns\": 1100, \"wall_end_ns\": 1200},"
	"{\"start_ns\": 300, \"end_ns\": 400, \"wall_start_ns\": 10300, \"wall_end_ns\": 10400,"
	" \"has_cpu_time\": true, \"user_ns\": 7, \"system_ns\": 5}]}";

static u64 monotonic(const struct manifest *manifest, u64 wall)
{
	u64 time = 0;

	EXPECT(manifest_monotonic_time(manifest, wall, &time));
	return time;
}

TEST(a_wall_time_goes_by_the_nearest_reading_of_both_clocks)
{
	struct manifest manifest;
	struct err err;

	REQUIRE(!manifest_parse(&manifest, two_runs, strlen(two_runs), "manifest", &err));
	EXPECT_EQ(monotonic(&manifest, 1150), 150);
	EXPECT_EQ(monotonic(&manifest, 10250), 250);
	EXPECT_EQ(monotonic(&manifest, 20000), 10000);
	EXPECT_EQ(monotonic(&manifest, 5), 0);
	manifest_free(&manifest);
}

TEST(cpu_time_is_known_only_if_every_kept_run_has_it)
{
	struct manifest manifest;
	struct cpu_time time;
	struct err err;

	REQUIRE(!manifest_parse(&manifest, two_runs, strlen(two_runs), "manifest", &err));
	EXPECT(!manifest_cpu_time(&manifest, &time));
	manifest.samples_kept_since = 300;
	EXPECT(manifest_cpu_time(&manifest, &time) && time.user_ns == 7 && time.system_ns == 5);
	manifest_free(&manifest);
}
