// SPDX-License-Identifier: GPL-2.0-or-later
#include <glib.h>

#include "analysis/profile/oprofile_format.h"
#include "tests/unit/unit.h"

static void put(char *data, size_t offset, u64 value, size_t size)
{
	memcpy(data + offset, &value, size);
}

/* The offsets are those of OProfile's struct opd_header, as each compiler laid it out. */
TEST(every_version_and_word_size)
{
	static const struct {
		u32 version, cpu_type, size, speed, mtime, callee_is_kernel;
	} headers[] = {
		{ 0x13, 32, 72, 32, 40, 48 }, { 0x13, 32, 64, 28, 36, 44 },
		{ 0x12, 40, 88, 32, 40, 48 }, { 0x12, 40, 80, 28, 36, 44 },
		{ 0x11, 40, 88, 32, 40, 48 }, { 0x11, 40, 76, 28, 36, 40 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(headers); i++) {
		char data[88 + 32 + 20 * 128] = "DAE\n";
		size_t table = headers[i].size;
		struct trust trust = { 0 };
		struct oprofile_file file;

		put(data, 4, headers[i].version, 4);
		put(data, 8, headers[i].cpu_type, 4);
		memcpy(data + headers[i].speed, &(double){ 2400 }, 8);
		put(data, headers[i].mtime, 1200000000, 4);
		put(data, headers[i].callee_is_kernel, 1, 4);
		put(data, table, 128, 4);
		put(data, table + 4, 2, 4);
		put(data, table + 32 + 16, 0x1234, 8);
		put(data, table + 32 + 24, 77, 4);
		REQUIRE(oprofile_file_parse(&file, data, table + 32 + 20 * 128, "file", &trust));
		EXPECT(!trust.incomplete && file.header.callee_is_kernel && !file.header.is_kernel);
		EXPECT_STR(oprofile_cpu_name(&file.header), "Core 2");
		EXPECT_EQ(file.header.cpu_mhz, 2400);
		EXPECT_EQ(file.header.mtime, 1200000000);
		REQUIRE(file.nr_nodes == 1);
		EXPECT_EQ(oprofile_file_node(&file, 0).key, 0x1234);
		EXPECT_EQ(oprofile_file_node(&file, 0).count, 77);
	}
}

TEST(a_table_grows_and_a_large_count_spills)
{
	struct trust trust = { 0 };
	struct oprofile_file file;
	struct map counts = { 0 };
	g_autofree char *data = NULL;
	size_t size;
	u64 sum = 0;

	for (u64 key = 0; key < 300; key++)
		REQUIRE(!map_set(&counts, key, key ? 1 : 1ULL << 33));
	data = oprofile_file_build(&(struct oprofile_header){ 0 }, &counts, &size);
	EXPECT_EQ(size, 72 + 32 + 20 * 512);
	REQUIRE(oprofile_file_parse(&file, data, size, "file", &trust));
	for (size_t i = 0; i < file.nr_nodes; i++)
		sum += oprofile_file_node(&file, i).count;
	EXPECT_EQ(sum, (1ULL << 33) + 299);
	map_free(&counts);
}

TEST(names)
{
	struct oprofile_name name;

	REQUIRE(oprofile_name_parse(
		&name,
		"{root}/bin/a/{dep}/{anon:[vdso]}/7.0x1000.0x2000/{cg}/{kern}/ext4/EV.100.3.7.8.all"));
	EXPECT_STR(name.program.path, "/bin/a");
	EXPECT_STR(name.image.path, "[vdso]");
	EXPECT_EQ(name.image.start, 0x1000);
	EXPECT(name.callee.kind == IMAGE_MODULE && name.tid == 8 && name.cpu == ~0U);
	oprofile_name_free(&name);
	EXPECT(!oprofile_name_parse(&name,
				    "{root}/bin/a/{dep}/{root}/bin/a/L1.MISS.100.0.all.all.all"));
	EXPECT(!oprofile_name_parse(&name, "{root}/bin/a/EV.100.0.all.all.all"));
}
