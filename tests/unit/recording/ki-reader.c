/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <glib.h>
#include <zstd.h>

#include "base/file.h"
#include "base/map.h"
#include "recording/ki/check.h"
#include "recording/ki/reader.h"
#include "recording/ki/writer.h"
#include "tests/support/inputs.h"
#include "tests/support/ki_builder.h"
#include "tests/unit/unit.h"

#define CPU0 "t/ki.bin.000." KI_BUILDER_TAG
#define START (10 * NS_PER_S)
#define ENTER_SIZE sizeof(struct ki_syscall_enter)
#define PER_CHUNK (KI_CHUNK_PAYLOAD / ENTER_SIZE)
#define RECORDS (2 * PER_CHUNK + 100)

struct outcome {
	u64 records, lost, gaps, hash, last_time;
	bool complete;
	struct ki_gap first_gap;
	u64 before_first_gap;
	char warnings[4096];
};

static void take(struct outcome *outcome, const struct ki_header *record)
{
	REQUIRE(record->time >= outcome->last_time);
	outcome->last_time = record->time;
	for (size_t i = 0; i < record->length / sizeof(u64); i++)
		outcome->hash = hash_mix(outcome->hash, ((const u64 *)record)[i]);
	if (record->type != KI_GAP) {
		REQUIRE(!ki_record_fault(record));
		outcome->records++;
	} else if (!outcome->gaps++) {
		outcome->first_gap = *(const struct ki_gap *)record;
		outcome->before_first_gap = outcome->records;
	}
}

static struct outcome read_with(const char *path, bool ahead)
{
	__cleanup(cleanup_ki_reader) struct ki_reader *reader = NULL;
	struct outcome outcome = { 0 };
	const struct ki_batch *batch;
	struct err err;

	REQUIRE(!ki_reader_open(&reader, test_recording(path), &err));
	if (ahead)
		ki_reader_run_ahead(reader, NULL, NULL);
	while ((batch = ki_reader_next(reader)))
		for (size_t i = 0; i < batch->count; i++)
			take(&outcome, batch->records[i]);

	const struct trust *trust = &ki_reader_finish(reader)->trust;

	EXPECT_EQ(trust->records, outcome.records);
	outcome.lost = trust->lost_records;
	outcome.complete = !trust->incomplete;
	for (size_t i = 0; i < trust->warnings.count; i++)
		g_strlcat(outcome.warnings, trust->warnings.items[i], sizeof(outcome.warnings));
	return outcome;
}

static struct outcome read_trace(const char *path)
{
	return read_with(path, false);
}

static void merge(const char *from, const char *to)
{
	__cleanup(cleanup_ki_reader) struct ki_reader *reader = NULL;
	__cleanup(ki_writer_free) struct ki_writer writer = { 0 };
	struct ki_compressor plain = { KI_FORMAT_PLAIN };
	const struct ki_batch *batch;
	struct err err;

	REQUIRE(!ki_reader_open_to_copy(&reader, test_recording(from), &err));
	REQUIRE(!ki_writer_init(&writer, &plain));
	writer.fd = creat(to, 0600);
	while ((batch = ki_reader_next(reader)))
		for (size_t i = 0; i < batch->count; i++)
			REQUIRE(batch->records[i]->type == KI_GAP ||
				!ki_writer_add(&writer, batch->records[i],
					       batch->records[i]->seqno));
	REQUIRE(!ki_writer_sync(&writer, writer.time + 1) && !close(writer.fd));
}

static void build_one_cpu(void)
{
	struct ki_builder *builder = ki_builder_new("t");

	for (u64 i = 0; i < RECORDS; i++)
		ki_build_enter(builder, KI_AT(START + i * 1000, 0, 7), 0, NULL, 0);
	ki_builder_finish(builder);
}

static u64 offset_of(u64 record)
{
	return record / PER_CHUNK * KI_CHUNK_SIZE + sizeof(struct ki_chunk) +
	       record % PER_CHUNK * ENTER_SIZE;
}

static void overwrite(const char *path, u64 offset, u64 value, size_t size)
{
	__auto_close int fd = open(path, O_WRONLY);

	REQUIRE(pwrite(fd, &value, size, offset) == (ssize_t)size);
}

static void expect_damage_at(const struct outcome *outcome, u64 offset)
{
	char place[128];

	snprintf(place, sizeof(place), CPU0 ": offset %llu:", offset);
	EXPECT_HAS(outcome->warnings, place);
	EXPECT(!outcome->complete);
	EXPECT_EQ(outcome->lost, 0);
}

/* Returns the records that were lost. */
static u64 build_random(GRand *random, int cpus, u64 records)
{
	static const u64 stack[] = { KI_STACK_KERNEL, 1, 2, KI_STACK_USER, 3, 0 };
	struct ki_builder *builder = ki_builder_new("t");
	u64 time = START, lost = 0;

	for (u64 i = 0; i < records; i++) {
		/* Low CPUs are busy and high ones nearly silent. */
		s32 cpu = g_rand_int_range(random, 0, g_rand_int_range(random, 0, cpus) + 1);

		time += g_rand_int_range(random, 0, 100) ? g_rand_int_range(random, 2, 50) :
							   5000000;
		if (!g_rand_int_range(random, 0, 500)) {
			ki_build_loss(builder, cpu, i + 1);
			lost += i + 1;
		}
		if (g_rand_boolean(random))
			ki_build_exit(builder, KI_AT(time, cpu, 7), 1, i, NULL, 0);
		else
			ki_build_switch(builder, KI_AT(time, cpu, 7), "x", 0, 8, stack + i % 6);
	}
	ki_builder_finish(builder);
	return lost;
}

TEST(every_form_of_a_trace_gives_the_same_stream)
{
	static const int cpu_counts[] = { 1, 2, 3, 40 };
	g_autoptr(GRand) random = g_rand_new_with_seed(1);

	for (size_t i = 0; i < ARRAY_SIZE(cpu_counts); i++) {
		u64 lost = build_random(random, cpu_counts[i], 60000);
		struct outcome split = read_trace("t");

		EXPECT_EQ(split.records, 60000);
		EXPECT_EQ(split.lost, lost);
		EXPECT(split.complete);
		EXPECT_EQ(read_with("t", true).hash, split.hash);
		merge("t", "t/ki.bin." KI_BUILDER_TAG);
		EXPECT_EQ(read_trace("t/ki.bin." KI_BUILDER_TAG).hash, split.hash);
		EXPECT_EQ(read_trace("t").hash, split.hash);
	}
}

TEST(a_gap_comes_where_it_begins)
{
	struct ki_builder *builder = ki_builder_new("t");

	ki_build_enter(builder, KI_AT(START, 1, 7), 0, NULL, 0);
	for (u64 i = 1; i <= 100000; i++)
		ki_build_enter(builder, KI_AT(START + i, 0, 8), 0, NULL, 0);
	ki_build_loss(builder, 1, 5);
	ki_build(builder, KI_AT(START + NS_PER_S, 1), KI_GAP_END, sizeof(struct ki_header));
	ki_builder_finish(builder);
	merge("t", "merged");
	for (int merged = 0; merged <= 1; merged++) {
		struct outcome outcome = read_trace(merged ? "merged" : "t");

		EXPECT_EQ(outcome.records, 100001);
		EXPECT_EQ(outcome.gaps, 1);
		EXPECT_EQ(outcome.before_first_gap, 1);
		EXPECT_EQ(outcome.first_gap.h.cpu, 1);
		EXPECT_EQ(outcome.first_gap.h.time, START);
		EXPECT_EQ(outcome.first_gap.until, START + NS_PER_S);
		EXPECT_EQ(outcome.first_gap.lost, 5);
		EXPECT_HAS(outcome.warnings, "5 on CPU 1 in 1 gap");
	}
}

TEST(gaps_between_the_same_two_records_keep_time_order)
{
	struct ki_builder *builder = ki_builder_new("t");

	ki_build_enter(builder, KI_AT(START, 0, 7), 0, NULL, 0);
	ki_build_loss(builder, 1, 5);
	ki_build_enter(builder, KI_AT(START + 10, 1, 8), 0, NULL, 0);
	ki_build_loss(builder, 0, 3);
	ki_build_enter(builder, KI_AT(START + 20, 0, 7), 0, NULL, 0);
	ki_builder_finish(builder);
	merge("t", "merged");

	struct outcome outcome = read_trace("merged");

	EXPECT_EQ(outcome.gaps, 2);
	EXPECT_EQ(outcome.lost, 8);
	EXPECT_EQ(outcome.hash, read_trace("t").hash);
}

static bool is_near_an_edge(u64 size, u64 whole)
{
	u64 in_chunk = size % KI_CHUNK_SIZE;

	return in_chunk < 230 || in_chunk > KI_CHUNK_SIZE - 230 || size > whole - 200;
}

TEST(a_file_cut_at_any_byte_gives_what_is_whole)
{
	const u64 whole = offset_of(RECORDS);

	build_one_cpu();
	EXPECT(read_trace("t").complete);
	for (u64 size = whole, kept = RECORDS; size--;) {
		if (!is_near_an_edge(size, whole) && size % 9973)
			continue;
		while (kept && offset_of(kept - 1) + ENTER_SIZE > size)
			kept--;
		REQUIRE(!truncate(CPU0, size));

		struct outcome outcome = read_trace("t");

		EXPECT_EQ(outcome.records, kept);
		expect_damage_at(&outcome, size);
		EXPECT(!kept || outcome.first_gap.until == KI_FOREVER);
	}
}

#define FIELD(name) \
	offsetof(struct ki_syscall_enter, name), sizeof(((struct ki_syscall_enter *)0)->name)

TEST(a_wild_field_costs_one_record)
{
	static const struct {
		size_t offset, size;
		u64 value;
	} faults[] = {
		{ FIELD(h.time), 0 },
		{ FIELD(h.time), 5 },
		{ FIELD(h.time), ~0ULL },
		{ FIELD(h.time), 1ULL << 55 },
		{ FIELD(h.type), 0 },
		{ FIELD(h.type), 70000 },
		{ FIELD(h.type), KI_SCHED_SWITCH },
		{ FIELD(h.cpu), 1 },
		{ FIELD(h.cpu), 100000 },
		{ FIELD(h.cpu), -1 },
		{ FIELD(h.tid), -2 },
		{ FIELD(h.pid), 1 << 30 },
		{ FIELD(nr), 5000 },
		{ FIELD(nr), -2 },
	};
	static const u64 places[] = { 0, 50, PER_CHUNK - 1, PER_CHUNK, RECORDS - 1 };

	for (size_t i = 0; i < ARRAY_SIZE(faults); i++) {
		for (size_t j = 0; j < ARRAY_SIZE(places); j++) {
			build_one_cpu();
			overwrite(CPU0, offset_of(places[j]) + faults[i].offset, faults[i].value,
				  faults[i].size);

			struct outcome outcome = read_trace("t");

			EXPECT_EQ(outcome.records, RECORDS - 1);
			EXPECT_EQ(outcome.gaps, 1);
			EXPECT(outcome.last_time < START + RECORDS * 1000);
			expect_damage_at(&outcome, offset_of(places[j]));
		}
	}
}

TEST(a_time_a_little_ahead_costs_one_record)
{
	static const u64 places[] = { 50, PER_CHUNK - 2, PER_CHUNK - 1, RECORDS - 1 };

	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		build_one_cpu();
		overwrite(CPU0, offset_of(places[i]), START + 60 * NS_PER_S, 8);

		struct outcome outcome = read_trace("t");

		EXPECT_EQ(outcome.records, RECORDS - 1);
		expect_damage_at(&outcome, offset_of(places[i]));
	}
}

TEST(a_wild_cpu_in_a_merged_file_is_not_loss)
{
	build_one_cpu();
	overwrite(CPU0, offset_of(50) + offsetof(struct ki_header, cpu), 77, 4);
	REQUIRE(!rename(CPU0, "merged"));

	struct outcome outcome = read_trace("merged");

	EXPECT_EQ(outcome.records, RECORDS - 1);
	EXPECT_EQ(outcome.lost, 0);
	EXPECT_HAS(outcome.warnings, "wrong CPU number");
}

TEST(a_wild_length_costs_the_rest_of_its_chunk)
{
	static const u32 lengths[] = { 0, 8, 100, KI_MAX_RECORD + 8, ~7U };

	for (size_t i = 0; i < ARRAY_SIZE(lengths); i++) {
		build_one_cpu();
		overwrite(CPU0, offset_of(50) + offsetof(struct ki_header, length), lengths[i], 4);

		struct outcome outcome = read_trace("t");

		EXPECT_EQ(outcome.records, RECORDS - PER_CHUNK + 50);
		EXPECT_EQ(outcome.first_gap.until, START + PER_CHUNK * 1000);
		expect_damage_at(&outcome, offset_of(50));
	}
}

TEST(a_wild_chunk_header_costs_its_chunk)
{
	for (u64 chunk = 0; chunk < 2; chunk++) {
		for (size_t field = 8; field <= 12; field += 4) {
			build_one_cpu();
			overwrite(CPU0, chunk * KI_CHUNK_SIZE + field, 1 << 20, 4);

			struct outcome outcome = read_trace("t");

			EXPECT_EQ(outcome.records, RECORDS - PER_CHUNK);
			expect_damage_at(&outcome, chunk * KI_CHUNK_SIZE);
		}
	}
}

TEST(a_wild_sequence_number_is_not_loss)
{
	static const u64 numbers[] = { 0, 3, 5000, 1ULL << 60 };

	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
		build_one_cpu();
		overwrite(CPU0, offset_of(50) + offsetof(struct ki_header, seqno), numbers[i], 8);

		struct outcome outcome = read_trace("t");

		EXPECT_EQ(outcome.records, RECORDS);
		expect_damage_at(&outcome, offset_of(50));
	}
}

TEST(a_wild_stack_depth_is_refused)
{
	struct ki_builder *builder = ki_builder_new("t");

	ki_build_hardclock(builder, KI_AT(START, 0, 7), 0, NULL)->depth = 1;
	ki_build_switch(builder, KI_AT(START, 0, 7), "x", 0, 8, NULL)->depth = 1ULL << 61;
	ki_build_wakeup(builder, KI_AT(START, 0, 7), 8, KI_MAX_CPUS);
	ki_build_wakeup(builder, KI_AT(START, 0, 7), 8, 1);
	ki_builder_finish(builder);

	struct outcome outcome = read_trace("t");

	EXPECT_EQ(outcome.records, 1);
	EXPECT_HAS(outcome.warnings, "offset 24: a record has an impossible stack depth");
}

TEST(what_other_writers_may_do_is_no_damage)
{
	struct ki_builder *builder = ki_builder_new("t");
	struct ki_chunk empty = { .version = KI_VERSION };
	g_autofree char *bytes = NULL;
	size_t size;

	for (u64 i = 0; i < 10; i++)
		((struct ki_header *)ki_build(builder, KI_AT(START + i * NS_PER_S, 0, 7), 100, 48))
			->seqno = 0;
	ki_builder_finish(builder);
	REQUIRE(g_file_get_contents(CPU0, &bytes, &size, NULL));

	/* No numbering, a type of its own, an empty first chunk and a padded last one. */
	__auto_close int fd = creat(CPU0, 0600);

	REQUIRE(!write_all(fd, &empty, sizeof(empty)) &&
		pwrite(fd, bytes, size, KI_CHUNK_SIZE) > 0 && !ftruncate(fd, 2L * KI_CHUNK_SIZE));

	struct outcome outcome = read_trace("t");

	EXPECT_EQ(outcome.records, 10);
	EXPECT_STR(outcome.warnings, "");
}

TEST(compressed_frames_may_end_anywhere)
{
	g_autofree char *bytes = NULL, *packed = g_malloc(1 << 20);
	size_t size, used = 0;

	build_one_cpu();

	struct outcome plain = read_trace("t");

	REQUIRE(g_file_get_contents(CPU0, &bytes, &size, NULL));
	for (size_t done = 0; done < size; done += 10007)
		used += ZSTD_compress(packed + used, (1 << 20) - used, bytes + done,
				      min(size - done, 10007UL), 1);
	REQUIRE(g_file_set_contents(CPU0 ".zst", packed, used, NULL));
	EXPECT_EQ(read_trace("t").hash, plain.hash);
	REQUIRE(!unlink(CPU0));
	EXPECT_EQ(read_trace("t").hash, plain.hash);
	EXPECT(read_trace("t").complete);

	REQUIRE(!truncate(CPU0 ".zst", used / 2));

	struct outcome cut = read_trace("t");

	EXPECT(cut.records > RECORDS / 3 && !cut.complete);
	EXPECT_HAS(cut.warnings, "the compressed data is cut short");
}
