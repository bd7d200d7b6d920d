// SPDX-License-Identifier: GPL-2.0-or-later
/* Other machines: a CPUID dump of the leaves that matter, and a folder in place of sysfs. */
#include <limits.h>
#include <sys/stat.h>

#include "events/catalog.h"
#include "events/sysfs.h"
#include "tests/unit/unit.h"

static void publish(const char *file, const char *line)
{
	char path[PATH_MAX];
	FILE *out;

	snprintf(path, sizeof(path), "sys/%s", file);
	for (char *slash = path; (slash = strchr(slash, '/')); *slash++ = '/') {
		*slash = '\0';
		mkdir(path, 0700);
	}
	out = fopen(path, "w");
	REQUIRE(out);
	fprintf(out, "%s\n", line);
	fclose(out);
}

static struct catalog *open_machine(const char *dump, const char *sysfs)
{
	struct catalog *catalog = NULL;
	char path[PATH_MAX];
	struct err err;

	snprintf(path, sizeof(path), "%s/tests/unit/events/cpuid/%s.txt", unit_top(), dump);
	REQUIRE(!catalog_open_source(&(struct catalog_source){ NULL, path, sysfs }, &catalog,
				     &err));
	return catalog;
}

static const char *refusal(const char *dump, const char *spec)
{
	__auto_catalog struct catalog *catalog = open_machine(dump, "sys");
	static struct err err;
	struct event event;

	return event_parse(catalog, spec, EVENT_TO_OPEN, &event, &err) ? err.message : "";
}

TEST(family_and_model_choose_the_list)
{
	static const char *const machines[][3] = {
		{ "pentium-pro", "p6", "ppro" },
		{ "pentium4-ht", "p4", "p4-ht" },
		{ "cascade-lake", "cascadelakex", "intel" },
		{ "alder-lake", "GenuineIntel-6-97", "intel" },
		{ "future-intel", "GenuineIntel-20-0", "intel" },
		{ "athlon", "athlon", "athlon" },
		{ "zen1-no-ibs", "zen1", "amd" },
		{ "zen5", "zen5", "amd" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(machines); i++) {
		__auto_catalog struct catalog *catalog = open_machine(machines[i][0], NULL);
		struct event event;
		struct err err;

		EXPECT_STR(catalog_cpu_type(catalog), machines[i][1]);
		EXPECT(catalog->cores[0].info.model == pmu_model_named(machines[i][2]));
		EXPECT(!event_parse(catalog, "instructions", 0, &event, &err) &&
		       event.codes[0].has_fields);
	}
}

TEST(without_a_pmu_only_the_default_becomes_the_timer)
{
	__auto_catalog struct catalog *catalog = NULL;
	struct event event;
	struct err err;

	publish("software/type", "1");
	catalog = open_machine("zen5-guest", "sys");
	REQUIRE(!event_parse(catalog, "default", EVENT_TO_OPEN, &event, &err));
	EXPECT(event.kind == EVENT_TIMER && event.stands_in);
	EXPECT(!event_parse(catalog, "ex_ret_instr", 0, &event, &err));
	EXPECT_HAS(refusal("zen5-guest", "cycles"), "the hypervisor hides it");
	EXPECT_HAS(refusal("future-intel", "INST_RETIRED"), "(GenuineIntel-20-0)");

	publish("cpu/type", "4");
	REQUIRE(!event_parse(catalog, "default", EVENT_TO_OPEN, &event, &err));
	EXPECT(event.kind == EVENT_COUNTER && !event.stands_in);
}

TEST(why_there_is_no_ibs)
{
	publish("software/type", "1");
	EXPECT_HAS(refusal("zen5-guest", "IBS_OP_ALL"), "switched off by the hypervisor");
	EXPECT_HAS(refusal("zen1-no-ibs", "IBS_OP_ALL"), "switched off by the firmware");
	EXPECT_HAS(refusal("zen5", "IBS_FETCH_ALL"), "the kernel could not set it up");
	publish("ibs_op/type", "11");
	EXPECT_STR(refusal("zen5", "IBS_OP_ALL"), "");
}

TEST(one_name_has_a_code_for_each_kind_of_core)
{
	__auto_catalog struct catalog *catalog = NULL;
	struct event event;
	struct err err;

	publish("cpu_core/type", "4");
	publish("cpu_atom/type", "10");
	catalog = open_machine("alder-lake", "sys");
	REQUIRE(!event_parse(catalog, "LD_BLOCKS.ADDRESS_ALIAS", EVENT_TO_OPEN, &event, &err));
	EXPECT_EQ(event.nr_codes, 2);
	EXPECT_STR(event.codes[1].pmu, "cpu_atom");
	EXPECT_EQ(event.codes[1].type, 10);

	REQUIRE(!event_parse(catalog, "ITLB_MISSES.WALK_COMPLETED", 0, &event, &err));
	EXPECT_EQ(event.codes[0].config[0], 0x0e11);
	EXPECT_EQ(event.codes[1].config[0], 0x0e85);
	REQUIRE(!event_parse(catalog, "cycles", 0, &event, &err));
	EXPECT_EQ(event.codes[1].config[0], 10ULL << 32);
	REQUIRE(!event_parse(catalog, "cpu_atom/cycles/", 0, &event, &err));
	EXPECT(event.nr_codes == 1 && event.codes[0].config[0] == 10ULL << 32);
	REQUIRE(!event_parse(catalog, "L1D.REPLACEMENT", 0, &event, &err));
	EXPECT(event.nr_codes == 1 && !strcmp(event.codes[0].pmu, "cpu_core"));
}

TEST(a_pmu_with_a_cpu_for_each_of_many_cores)
{
	char line[2048] = "0";
	id_list cpus = { 0 };
	struct err err;

	for (int cpu = 2; cpu < 512; cpu += 2)
		sprintf(line + strlen(line), ",%d", cpu);
	publish("cstate_core/cpumask", line);
	EXPECT_EQ(sysfs_pmu_cpus("sys", "cstate_core", &cpus, &err), 0);
	EXPECT_EQ(cpus.count, 256);
	array_free(&cpus);
}

TEST(events_that_the_kernel_publishes)
{
	__auto_catalog struct catalog *catalog = NULL;
	struct event event;
	struct err err;

	publish("cpu/type", "4");
	publish("cpu/format/event", "config:0-7,32-35");
	publish("cpu/events/brand-new", "event=0x1a2");
	publish("power/type", "12");
	publish("power/format/event", "config:0-7");
	publish("power/format/domain", "config1:4-5");
	publish("power/events/energy-pkg", "event=0x02,domain=1");
	publish("power/events/energy-pkg.scale", "0.25");
	publish("power/events/energy-pkg.unit", "Joules");
	catalog = open_machine("zen5", "sys");

	REQUIRE(!event_parse(catalog, "Brand-New", 0, &event, &err));
	EXPECT(event.kind == EVENT_COUNTER && event.codes[0].config[0] == 0x1000000a2);
	EXPECT(event.codes[0].has_fields && event.codes[0].fields.code == 0x1a2);
	REQUIRE(!event_parse(catalog, "power/energy-pkg,domain=2/", 0, &event, &err));
	EXPECT(event.kind == EVENT_SYSFS && event.codes[0].type == 12 && event.scale == 0.25);
	EXPECT(event.codes[0].config[0] == 2 && event.codes[0].config[1] == 0x20);
	EXPECT_STR(event.unit, "Joules");

	EXPECT_HAS(refusal("zen5", "power/domain=4/"), "does not fit");
	EXPECT_HAS(refusal("zen5", "energy-pgk"), "did you mean energy-pkg");
	EXPECT_HAS(refusal("zen5", "../type/"), "no PMU named");
	publish("power2/type", "13");
	publish("power2/events/energy-pkg", "event=0x02");
	EXPECT_HAS(refusal("zen5", "energy-pkg"), "several PMUs");
}
