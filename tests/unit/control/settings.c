// SPDX-License-Identifier: GPL-2.0-or-later
#include <opki/ki.h>

#include "control/daemonrc.h"
#include "tests/unit/unit.h"

static struct err err;

TEST(awkward_values_survive_the_file)
{
	static const char *const values[] = { "/a b",	  "/a #b", "/it's", "\"",
					      "/$(x)`y`", " /a ",  "/a=b" };

	for (size_t i = 0; i < ARRAY_SIZE(values); i++) {
		__cleanup(settings_free) struct settings out = { 0 };
		__cleanup(settings_free) struct settings in = { 0 };
		__auto_free char *text = NULL;

		EXPECT_EQ(settings_set(&out, SET_SESSION_DIR, values[i], &err), 0);
		text = daemonrc_format(&out, REMEMBERED_KEYS);
		REQUIRE(text);
		EXPECT_EQ(daemonrc_parse(&in, "rc", text, REMEMBERED_KEYS, &err), 0);
		EXPECT_STR(in.values[SET_SESSION_DIR], values[i]);
	}
}

TEST(a_file_cannot_choose_the_tasks)
{
	__cleanup(settings_free) struct settings settings = { 0 };
	char text[] = "PID=1\nCHOSEN_EVENTS_1=b\nCHOSEN_EVENTS_0=a\nNR_CHOSEN=1\n";

	EXPECT_EQ(daemonrc_parse(&settings, "rc", text, REMEMBERED_KEYS, &err), 0);
	EXPECT(!settings.values[SET_PID]);
	REQUIRE(settings.events.count == 1);
	EXPECT_STR(settings.events.items[0], "a");
}

TEST(the_terms_of_an_event_are_not_a_list)
{
	__auto_names name_list specs = { 0 };

	EXPECT_EQ(split_events("a, cpu/event=1,umask=2/:9 ,,cpu/edge,event=1/,b", &specs, &err), 0);
	REQUIRE(specs.count == 4);
	EXPECT_STR(specs.items[0], "a");
	EXPECT_STR(specs.items[1], "cpu/event=1,umask=2/:9");
	EXPECT_STR(specs.items[2], "cpu/edge,event=1/");
	EXPECT_STR(specs.items[3], "b");
}

TEST(a_path_is_not_an_event)
{
	__auto_names name_list words = { 0 };

	EXPECT_EQ(split_words("/opt/a=1, /bin/b", &words, &err), 0);
	REQUIRE(words.count == 2);
	EXPECT_STR(words.items[1], "/bin/b");
}

TEST(filters_become_numbers)
{
	__cleanup(collect_config_free) struct collect_config config = { 0 };
	__cleanup(settings_free) struct settings settings = { 0 };

	settings_type(&settings, SET_IGNORE_SYSCALLS, "READ", &err);
	settings_type(&settings, SET_IGNORE_SYSCALLS, "39", &err);
	settings_type(&settings, SET_DEV, "4000:17", &err);
	settings_type(&settings, SET_TRACE, "block,listen_overflow", &err);
	settings_type(&settings, SET_CPU, "all", &err);
	EXPECT_EQ(settings_to_config(&settings, &config, &err), 0);
	EXPECT(id_list_has(&config.filter.ignored_syscalls64, 0));
	EXPECT(id_list_has(&config.filter.ignored_syscalls32, 3));
	EXPECT(id_list_has(&config.filter.ignored_syscalls32, 20)); /* getpid */
	EXPECT(id_list_has(&config.filter.devs, KI_DEV(4000, 17)));
	EXPECT_EQ(config.trace_named, KI_BIT(KI_LISTEN_OVERFLOW));
	EXPECT_EQ(config.filter.cpus.count, 0);
}
