// SPDX-License-Identifier: GPL-2.0-or-later
#include <sys/stat.h>

#include "base/file.h"
#include "recording/recording.h"
#include "recording/sample.h"
#include "recording/stream.h"
#include "tests/unit/unit.h"

#define BLOCKS 3
#define PER_BLOCK 50

struct seen {
	u64 count;
	u64 first_time;
	u64 last_time;
	bool backwards;
};

static struct err err;

static int count(const struct rec_header *record, void *context, struct err *error)
{
	struct seen *seen = context;

	if (!seen->count++)
		seen->first_time = record->time;
	seen->backwards |= record->time < seen->last_time;
	seen->last_time = record->time;
	return 0;
}

static void write_sample(struct stream_writer *writer, u64 time)
{
	struct rec_sample sample = { { REC_SAMPLE, 0, sizeof(sample), time }, .ip = time * 7919 };

	EXPECT_EQ(stream_write(writer, &sample.h, &err), 0);
}

static void record(void)
{
	__auto_dir struct dir dir = DIR_CLOSED;
	struct manifest manifest = { 0 };
	struct stream_writer *writer;

	REQUIRE(!dir_open(&dir, "session/samples/current", true, &err));
	REQUIRE(!manifest_begin_run(&manifest, &dir, &err));
	REQUIRE(!stream_create(&writer, &dir, STREAM_SAMPLES, &err));
	for (int i = 1; i <= BLOCKS * PER_BLOCK; i++) {
		write_sample(writer, i);
		if (i % PER_BLOCK == 0)
			EXPECT_EQ(stream_flush(writer, &err), 0);
	}
	stream_close(writer);
	EXPECT_EQ(manifest_end_run(&manifest, &dir, &err), 0);
	manifest_free(&manifest);
}

/* Returns whether the recording passes for complete. */
static bool read_back(struct seen *seen)
{
	__auto_recording struct recording r = RECORDING_CLOSED;

	*seen = (struct seen){ 0 };
	REQUIRE(!recording_open(&r, "session", &err));
	EXPECT_EQ(stream_read(&r.dir, STREAM_SAMPLES, count, seen, &r.trust, &err), 0);
	EXPECT_EQ(r.trust.incomplete, r.trust.warnings.count > 0);
	return !r.trust.incomplete;
}

TEST(a_cut_at_any_offset_is_noticed_and_keeps_whole_blocks)
{
	const char *path = "session/samples/current/samples.0";
	struct seen seen;
	struct stat st;

	record();
	EXPECT(read_back(&seen));
	EXPECT_EQ(seen.count, BLOCKS * PER_BLOCK);
	REQUIRE(!stat(path, &st));
	for (off_t size = st.st_size - 1; size >= 0; size--) {
		REQUIRE(!truncate(path, size));
		EXPECT(!read_back(&seen));
		EXPECT_EQ(seen.count % PER_BLOCK, 0);
		if (size == st.st_size - 1)
			EXPECT_EQ(seen.count, (BLOCKS - 1) * PER_BLOCK);
	}
}

TEST(a_changed_byte_fails_the_checksum)
{
	__auto_close int fd = -1;
	struct seen seen;
	u8 byte;

	record();
	fd = open("session/samples/current/samples.0", O_RDWR);
	REQUIRE(pread(fd, &byte, 1, 100) == 1);
	byte ^= 0x10;
	REQUIRE(pwrite(fd, &byte, 1, 100) == 1);
	EXPECT(!read_back(&seen));
	EXPECT_EQ(seen.count, 0);
}

TEST(a_cut_manifest_falls_back_on_the_spare)
{
	struct seen seen;

	record();
	REQUIRE(!truncate("session/samples/current/" MANIFEST_NAME, 40));
	EXPECT(!read_back(&seen));
	EXPECT_EQ(seen.count, BLOCKS * PER_BLOCK);
}

TEST(a_second_writer_adds_to_the_first)
{
	__auto_dir struct dir dir = DIR_CLOSED;
	struct trust trust = { 0 };
	struct seen seen;

	record();
	record();
	EXPECT(read_back(&seen));
	EXPECT(seen.count == 2 * BLOCKS * PER_BLOCK && seen.backwards);

	seen = (struct seen){ 0 };
	REQUIRE(!dir_open(&dir, "session/samples/current", false, &err));
	EXPECT_EQ(stream_read_sorted(&dir, STREAM_SAMPLES, count, &seen, &trust, &err), 0);
	EXPECT(seen.count == 2 * BLOCKS * PER_BLOCK && !seen.backwards);
}

TEST(trimming_keeps_the_latest_and_raw_stacks_are_refused)
{
	static const u64 registers[REC_USER_REGISTERS];
	static union sample_buffer raw;
	__auto_dir struct dir dir = DIR_CLOSED;
	struct stream_writer *writer;
	struct trust trust = { 0 };
	struct seen seen = { 0 };

	REQUIRE(!dir_open(&dir, ".", false, &err));
	REQUIRE(!stream_create(&writer, &dir, STREAM_SAMPLES, &err));
	for (int time = 1; time <= 100; time++) {
		write_sample(writer, time);
		EXPECT_EQ(stream_rotate(writer, &err) ?: stream_trim(writer, 1000, &err), 0);
	}
	sample_fill(&raw, &(struct sample_parts){ .user_registers = registers, .user_stack = "" });
	EXPECT(rec_is_valid(&raw.sample.h));
	EXPECT_EQ(stream_write(writer, &raw.sample.h, &err), -EINVAL);
	raw.sample.h.type = REC_SAMPLE;
	EXPECT_EQ(stream_write(writer, &raw.sample.h, &err), -EINVAL);
	stream_close(writer);
	EXPECT_EQ(stream_read(&dir, STREAM_SAMPLES, count, &seen, &trust, &err), 0);
	EXPECT(seen.first_time > 80 && seen.count == 101 - seen.first_time);
}

TEST(an_open_run_says_whether_its_writer_lives)
{
	struct manifest manifest = { 0 };
	struct recording r;
	struct dir dir;

	REQUIRE(!dir_open(&dir, ".", false, &err));
	REQUIRE(!manifest_begin_run(&manifest, &dir, &err));
	REQUIRE(!recording_open(&r, ".", &err) && r.trust.incomplete);
	EXPECT_HAS(r.trust.warnings.items[0], "still being recorded");
	recording_close(&r);

	dir_close(&dir);
	REQUIRE(!recording_open(&r, ".", &err) && r.trust.incomplete);
	EXPECT_HAS(r.trust.warnings.items[0], "never closed");
	recording_close(&r);
	manifest_free(&manifest);
}

TEST(a_newer_format_is_refused_by_name)
{
	static const char text[] = "{\"version\": 2}";
	struct manifest manifest;

	EXPECT_EQ(manifest_parse(&manifest, text, strlen(text), "m", &err), -ENOTSUP);
	EXPECT_HAS(err.message, "newer opki");
}
