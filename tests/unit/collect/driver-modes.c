// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The choice of the driver's mode, on kernels that no guest has: with the buddy watchdog, and with
 * a KVM that is built in or mediates the PMU. The functions below replace the library's own.
 */
#include <stdarg.h>
#include <string.h>

#include "collect/driver/counting.h"
#include "collect/driver/kvm.h"
#include "collect/driver/watchdog.h"
#include "tests/unit/unit.h"

static struct machine {
	bool watchdog_on, has_guests, mediates_pmu;
	int lease_error;
	u32 rearms;
	char warnings[1024];
} machine;

static struct collect_config config;
static struct event cycles;
static struct device device;
static struct driver_counting counting;
static struct err err;

bool watchdog_is_on(void)
{
	return machine.watchdog_on;
}

int watchdog_rearm(void)
{
	machine.rearms++;
	return 0;
}

bool kvm_has_guests(void)
{
	return machine.has_guests;
}

bool kvm_mediates_pmu(void)
{
	return machine.mediates_pmu;
}

int ioctl(int fd, unsigned long request, ...)
{
	struct opki_set_mode *mode;
	va_list arguments;

	va_start(arguments, request);
	mode = va_arg(arguments, struct opki_set_mode *);
	va_end(arguments);
	if (request != OPKI_SET_MODE || mode->mode != OPKI_MODE_LEASE || !machine.lease_error)
		return 0;
	mode->event = 0;
	errno = machine.lease_error;
	return -1;
}

static void warn(struct sink *sink, const char *message)
{
	size_t used = strlen(machine.warnings);

	snprintf(machine.warnings + used, sizeof(machine.warnings) - used, "%s\n", message);
}

static void reset(bool watchdog_counts)
{
	machine = (struct machine){ 0 };
	config = (struct collect_config){ 0 };
	device = (struct device){ .info.watchdog_counts = watchdog_counts };
	cycles = (struct event){ .name = "cycles", .kind = EVENT_COUNTER, .nr_codes = 1 };
}

static int begin(void)
{
	static const u16 ids[1][EVENT_MAX_CORE_KINDS];
	static struct sink sink = { .warn = warn };
	static const struct source_setup setup = {
		.config = &config,
		.sink = &sink,
		.events = &cycles,
		.event_ids = ids,
		.event_count = 1,
	};

	return driver_counting_describe(&counting, &setup, 2000000, &err) ?:
		       driver_counting_begin(&counting, &device, &err);
}

TEST(only_a_watchdog_that_counts_ends_direct_mode)
{
	for (int counts = 0; counts < 2; counts++) {
		reset(counts);
		machine.watchdog_on = true;
		REQUIRE(!begin());
		driver_counting_watch(&counting, false);
		driver_counting_end(&counting);
		EXPECT_STR(counting.mode, counts ? "lease" : "direct");
		EXPECT_EQ(machine.rearms, counts);
		EXPECT_EQ(*machine.warnings != 0, counts);
	}
}

TEST(only_a_watchdog_that_counts_is_left_a_counter)
{
	for (int counts = 0; counts < 2; counts++) {
		reset(counts);
		config.pmu = COLLECT_PMU_LEASE;
		REQUIRE(!begin());
		EXPECT_EQ(device.mode.spare_counter, counts);
	}
}

TEST(a_sample_in_a_guest_gives_a_built_in_kvm_away)
{
	reset(true);
	REQUIRE(!begin());
	driver_counting_watch(&counting, false);
	EXPECT_STR(counting.mode, "direct");
	driver_counting_watch(&counting, true);
	EXPECT_STR(counting.mode, "lease");
	EXPECT_HAS(counting.reason, "made way for KVM's guests");
	EXPECT_STR(machine.warnings, "");
}

TEST(direct_mode_that_cannot_make_way_for_guests_says_so)
{
	for (int asked = 0; asked < 2; asked++) {
		reset(true);
		config.pmu = asked ? COLLECT_PMU_DIRECT : COLLECT_PMU_AUTO;
		machine.lease_error = asked ? 0 : ENOSPC;
		REQUIRE(!begin());
		machine.has_guests = true;
		driver_counting_watch(&counting, false);
		EXPECT_EQ(device.mode.mode, OPKI_MODE_DIRECT);
		EXPECT_HAS(machine.warnings, "keeps the counters from KVM's guests");
	}
}

TEST(leases_stay_out_of_guests_that_have_the_whole_pmu)
{
	for (int mediated = 0; mediated < 2; mediated++) {
		reset(true);
		machine.has_guests = true;
		machine.mediates_pmu = mediated;
		REQUIRE(!begin());
		EXPECT_STR(counting.mode, "lease");
		EXPECT_EQ(counting.config.host_only, mediated);
		EXPECT_EQ(!!strstr(machine.warnings, "their time is not sampled"), mediated);
	}
}

TEST(precision_reaches_the_driver_and_its_refusal_names_the_remedy)
{
	reset(true);
	config.pmu = COLLECT_PMU_LEASE;
	cycles.precise = 3;
	machine.lease_error = EOPNOTSUPP;
	EXPECT_EQ(begin(), -EOPNOTSUPP);
	EXPECT_EQ(counting.config.events[0].precise, 3);
	EXPECT_HAS(err.message, "fewer p's");
}
