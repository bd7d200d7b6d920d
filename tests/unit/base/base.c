// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/map.h"
#include "base/options.h"
#include "base/text.h"
#include "base/units.h"
#include "tests/unit/unit.h"

static const char *written(void (*put)(FILE *, const char *), const char *text)
{
	static char buf[256];
	FILE *out = fmemopen(buf, sizeof(buf), "w");

	put(out, text);
	fclose(out);
	return buf;
}

TEST(foreign_text_stays_text)
{
	__auto_free char *utf8 = text_utf8("a\n\xff\xc3\xa9");
	char cut[6];

	EXPECT_STR(written(text_put, "\033[2J\xc3\xa9\xc2\x9b"), "\\x1b[2J\xc3\xa9\\xc2\\x9b");
	EXPECT_STR(written(text_put_markup, "<b a='&'>"), "&lt;b a=&#39;&amp;&#39;&gt;");
	EXPECT_STR(written(text_put_csv, "=1+\"1\""), "\"'=1+\"\"1\"\"\"");
	EXPECT_STR(written(text_put_csv, "plain"), "plain");
	EXPECT_STR(written(text_put_json, "\"\\\n\xff"), "\"\\\"\\\\\\u000a\\\\xff\"");
	EXPECT_STR(utf8, "a\n\\xff\xc3\xa9");
	EXPECT_STR(text_safe(cut, sizeof(cut), "abcd\xc3\xa9"), "abcd");
}

TEST(map_agrees_with_an_array)
{
	u64 model[512] = { 0 }, random = 1;
	struct map map = { 0 };
	size_t used = 0;

	for (int step = 0; step < 100000; step++) {
		u64 key = (random = hash_mix(random, step)) % ARRAY_SIZE(model);

		if (random >> 20 & 1) {
			EXPECT_EQ(map_add(&map, key, 3), 0);
			model[key] += 3;
		} else {
			map_remove(&map, key);
			model[key] = 0;
		}
	}
	for (size_t key = 0; key < ARRAY_SIZE(model); key++) {
		EXPECT_EQ(map_get(&map, key), model[key]);
		used += !!model[key];
	}
	EXPECT_EQ(map.count, used);
	map_free(&map);
}

/* Callers take equal keys for equal things, and make keys of ids, flags and nearby pointers. */
TEST(nearby_pairs_hash_apart)
{
	static const u64 starts[] = { 0, 0x55d0c0de0000 }, steps[] = { 1, 16, 1 << 16 };

	for (size_t i = 0; i < ARRAY_SIZE(starts) * ARRAY_SIZE(steps); i++) {
		u64 start = starts[i / ARRAY_SIZE(steps)], step = steps[i % ARRAY_SIZE(steps)];
		struct map keys = { 0 };

		for (u64 id = 0; id < 256; id++) {
			for (u64 word = start; word < start + 256 * step; word += step)
				EXPECT_EQ(map_add(&keys, hash_mix(id, word), 1), 0);
		}
		EXPECT_EQ(keys.count, 256 * 256);
		map_free(&keys);
	}
}

TEST(units)
{
	id_list ids = { 0 };
	struct err err;
	u64 value = 0;

	EXPECT(!parse_size("size", "1.5k", &value, &err) && value == 1536);
	EXPECT(!parse_duration("time", "250ms", &value, &err) && value == 250 * NS_PER_MS);
	EXPECT(parse_size("size", "-1", &value, &err) < 0);
	EXPECT(parse_duration("time", "1e9s", &value, &err) < 0);
	EXPECT(!parse_id_list("--cpu", "2,4-6,5", 9, &ids, &err) && ids.count == 4);
	EXPECT(parse_id_list("--cpu", "6-4", 9, &ids, &err) < 0);
	EXPECT_HAS(err.message, "--cpu '6-4'");
	EXPECT_STR(format_ns(1250000).text, "1.25 ms");
	array_free(&ids);
}

TEST(options_are_never_abbreviated)
{
	static const struct option_spec table[] = {
		{ OPTION_FIRST, 'l', "symbols", NULL, "" },
		{ OPTION_FIRST + 1, 't', "threshold", "N", "" },
		{ 0 },
	};
	static const struct tool tool = { "tool", "", "", { table } };
	char *argv[] = { "tool", "-lt5", "--threshold", "6", "word", "--sym", NULL };
	struct options options = options_start(&tool, argv);
	struct err err;

	EXPECT_EQ(options_next(&options, &err), OPTION_FIRST);
	EXPECT_EQ(options_next(&options, &err), OPTION_FIRST + 1);
	EXPECT_STR(options.value, "5");
	EXPECT_EQ(options_next(&options, &err), OPTION_FIRST + 1);
	EXPECT_STR(options.value, "6");
	EXPECT_EQ(options_next(&options, &err), OPTION_WORD);
	EXPECT_EQ(options_next(&options, &err), -EINVAL);
	EXPECT_HAS(err.message, "did you mean --symbols?");
}
