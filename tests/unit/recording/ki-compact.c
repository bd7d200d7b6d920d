// SPDX-License-Identifier: GPL-2.0-or-later
/* The compact format: what goes in comes out, and damage is never taken for data. */
#include <glib.h>

#include "base/file.h"
#include "base/map.h"
#include "recording/ki/checksum.h"
#include "recording/ki/reader.h"
#include "recording/ki/store.h"
#include "recording/ki/types.h"
#include "tests/support/inputs.h"
#include "tests/unit/unit.h"

#define START (10 * NS_PER_S)
#define WORDS (KI_MAX_RECORD / sizeof(u64))

static u64 random_word(GRand *random)
{
	u64 word = (u64)g_rand_int(random) << 32 | g_rand_int(random);

	return word >> g_rand_int_range(random, 0, 64);
}

/* Changes a record a little, or now and then makes another of any type, length and contents. */
static void mutate(GRand *random, u64 words[WORDS], u32 longest)
{
	struct ki_header *record = (void *)words;
	bool afresh = !record->length || !g_rand_int_range(random, 0, 20);

	if (afresh) {
		record->type = g_rand_int_range(random, 0, 130);
		record->length = sizeof(u64) * g_rand_int_range(random, 5, longest + 1);
	}
	for (u32 i = 0; i < record->length / sizeof(u64); i++)
		if (i != 1 && !g_rand_int_range(random, 0, afresh ? 2 : 12))
			words[i] =
				g_rand_boolean(random) ? random_word(random) : -random_word(random);
}

static void expect_frame(const struct compact_encoder *encoder, GByteArray *want)
{
	g_autofree struct compact_frame *frame = g_malloc(COMPACT_MAX_FRAME);
	struct compact_decoder *decoder = compact_decoder_new();
	ZSTD_CCtx *zstd = ZSTD_createCCtx();
	const struct ki_header *record;
	size_t at = 0;

	REQUIRE(compact_encoder_pack(encoder, zstd, 0, frame) && compact_frame_is_valid(frame));
	REQUIRE(compact_decoder_start(decoder, frame));
	for (; (record = compact_decoder_next(decoder)); at += record->length)
		REQUIRE(at + record->length <= want->len &&
			!memcmp(record, want->data + at, record->length));
	EXPECT(at == want->len && compact_decoder_is_done(decoder));
	g_byte_array_set_size(want, 0);
	compact_decoder_free(decoder);
	ZSTD_freeCCtx(zstd);
}

TEST(every_bit_of_any_record_is_kept)
{
	for (u32 seed = 1; seed <= 24; seed++) {
		g_autoptr(GRand) random = g_rand_new_with_seed(seed);
		g_autoptr(GByteArray) want = g_byte_array_new();
		struct compact_encoder *encoder = compact_encoder_new(1024 << seed % 9);
		static u64 kinds[8][WORDS];

		memset(kinds, 0, sizeof(kinds));
		for (int i = 0; i < (seed % 4 ? 10000 : 500); i++) {
			u64 *words = kinds[g_rand_int_range(random, 0, ARRAY_SIZE(kinds))];
			const struct ki_header *record = (const void *)words;

			mutate(random, words, seed % 4 ? 30 : WORDS);
			while (!compact_encoder_add(encoder, record, record->seqno)) {
				REQUIRE(want->len);
				expect_frame(encoder, want);
				compact_encoder_clear(encoder);
			}
			g_byte_array_append(want, (const u8 *)record, record->length);
		}
		expect_frame(encoder, want);
		compact_encoder_free(encoder);
	}
}

static struct ki_syscall_exit nth_record(u64 n, u32 cpus)
{
	u32 type = n % 7 ? KI_SYSCALL_EXIT : KI_TASK_EXEC;

	return (struct ki_syscall_exit){ { START + n * 1000, type, sizeof(struct ki_syscall_exit),
					   7, n % cpus, .pid = 7 },
					 .ret = hash_mix(1, n) };
}

static void store_trace(const char *path, enum ki_format format, u64 count, u32 cpus)
{
	__auto_dir struct dir dir = DIR_CLOSED;
	struct ki_store *store;
	struct err err;

	REQUIRE(!dir_open(&dir, path, true, &err) && !ki_store_open(&dir, format, &store, &err));
	for (u64 n = 0; n < count; n++) {
		struct ki_syscall_exit record = nth_record(n, cpus);

		ki_store_add(store, &record.h, cpus > 1 && n % 1001 == 1000 ? 3 : 0);
		if (n % 4999 == 4998)
			ki_store_sync(store, record.h.cpu, record.h.time);
	}
	for (u32 cpu = 0; cpu < cpus; cpu++)
		ki_store_sync(store, cpu, START + count * 1000);
	EXPECT(!ki_store_status(store).failure);
	ki_store_close(store);
}

struct outcome {
	u64 records, lost, hash;
	u64 wrong; /* records that were not written so */
	bool complete;
};

static struct outcome read_trace(const char *path)
{
	__cleanup(cleanup_ki_reader) struct ki_reader *reader = NULL;
	struct outcome outcome = { 0 };
	const struct ki_batch *batch;
	const struct trust *trust;
	struct err err;

	if (ki_reader_open(&reader, test_recording(path), &err))
		return outcome;
	while ((batch = ki_reader_next(reader))) {
		for (size_t i = 0; i < batch->count; i++) {
			const struct ki_syscall_exit *record = (const void *)batch->records[i];

			outcome.hash =
				hash_mix(outcome.hash, ki_checksum(record, record->h.length));
			outcome.wrong +=
				record->h.type == KI_SYSCALL_EXIT &&
				record->ret != nth_record((record->h.time - START) / 1000, 1).ret;
		}
	}
	trust = &ki_reader_finish(reader)->trust;
	outcome.records = trust->records;
	outcome.lost = trust->lost_records;
	outcome.complete = !trust->incomplete;
	return outcome;
}

TEST(every_format_reads_alike)
{
	struct outcome first = { 0 };

	for (enum ki_format format = 0; format <= KI_FORMAT_COMPACT; format++) {
		char path[] = { 'a' + format, 0 };
		struct outcome got;

		store_trace(path, format, 60000, 3);
		got = read_trace(path);
		first = format ? first : got;
		EXPECT(got.complete && got.records == 60000 && got.lost == 59 * 3 && !got.wrong);
		EXPECT_EQ(got.hash, first.hash);
	}
}

/* Opens the file of LiKI's types in the trace "t". */
static int open_only_file(const char *prefix, off_t *size)
{
	__auto_names name_list names = { 0 };
	__auto_dir struct dir dir = DIR_CLOSED;
	struct err err;
	int fd;

	REQUIRE(!dir_open(&dir, "t", false, &err) && !dir_list(&dir, prefix, &names, &err));
	REQUIRE(names.count == 1);
	fd = dir_update_file(&dir, names.items[0], &err);
	*size = lseek(fd, 0, SEEK_END);
	return fd;
}

static void flip(int fd, off_t offset)
{
	u8 byte;

	REQUIRE(pread(fd, &byte, 1, offset) == 1);
	byte ^= 1 << offset % 8;
	REQUIRE(pwrite(fd, &byte, 1, offset) == 1);
}

TEST(a_compact_file_cut_anywhere_gives_what_came_before)
{
	__auto_close int fd = -1;
	u64 before = 30000;
	off_t size;

	store_trace("t", KI_FORMAT_COMPACT, 30000, 1);
	fd = open_only_file(KI_COMPACT_PREFIX, &size);
	for (off_t length = size - 1; length > 0; length -= length < 100 ? 7 : 4001) {
		struct outcome got;

		REQUIRE(!ftruncate(fd, length));
		got = read_trace("t");
		EXPECT(!got.complete && !got.wrong && got.records <= before);
		EXPECT(length < size * 2 / 3 || got.records > 10000);
		before = got.records;
	}
}

TEST(a_flipped_bit_costs_one_compact_frame)
{
	__auto_close int fd = -1;
	off_t size;

	store_trace("t", KI_FORMAT_COMPACT, 30000, 1);
	fd = open_only_file(KI_COMPACT_PREFIX, &size);
	for (off_t offset = 0; offset < size; offset += offset < 90 ? 3 : 6007) {
		struct outcome got;

		flip(fd, offset);
		got = read_trace("t");
		EXPECT(!got.complete && !got.wrong && got.records > 20000 && got.records < 30000);
		flip(fd, offset);
	}
}

TEST(no_flipped_bit_changes_ki_bin_silently)
{
	__auto_close int fd = -1;
	struct outcome intact;
	off_t size;

	store_trace("t", KI_FORMAT_PLAIN, 7000, 1);
	intact = read_trace("t");
	fd = open_only_file(KI_FILE_PREFIX, &size);
	for (off_t offset = 0; offset < size;
	     offset += offset % KI_CHUNK_SIZE < 90 ? 1 : 4096 - offset % 4096) {
		struct outcome got;

		flip(fd, offset);
		got = read_trace("t");
		EXPECT(!got.complete || got.hash == intact.hash);
		flip(fd, offset);
	}
}
