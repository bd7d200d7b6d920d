// SPDX-License-Identifier: GPL-2.0-or-later
#include <glib.h>
#include <jansson.h>

#include "recording/ki/check.h"
#include "recording/ki/types.h"
#include "render/records/listing.h"
#include "tests/support/inputs.h"
#include "tests/support/ki_builder.h"
#include "tests/unit/unit.h"

#define START NS_PER_S

/* Finishes the builder. */
static char *listing_with(struct ki_builder *builder, bool json, const struct ki_names *names)
{
	__cleanup(cleanup_ki_reader) struct ki_reader *reader = NULL;
	__cleanup(cleanup_note_taker) struct note_taker *taker = NULL;
	__auto_close int fd = creat("listing", 0600);
	struct listing_options options = { { START, names }, json, 2, fd };
	struct input *input;
	struct err err;
	char *text;

	if (builder)
		ki_builder_finish(builder);
	input = test_input("t", NULL);
	REQUIRE(!ki_reader_open(&reader, &input->recording, &err));
	taker = note_taker_new(input, &(struct note_options){ 0 });
	REQUIRE(!listing_print(input, reader, taker, &options, &err));
	REQUIRE(g_file_get_contents("listing", &text, NULL, NULL));
	return text;
}

static char *listing_of(struct ki_builder *builder, bool json)
{
	return listing_with(builder, json, NULL);
}

static void expect_json_lines(size_t count)
{
	g_autofree char *text = listing_of(NULL, true);
	g_auto(GStrv) lines = g_strsplit(text, "\n", 0);

	EXPECT_EQ(g_strv_length(lines), count + 2);
	for (char **line = lines; **line; line++) {
		json_t *object =
			json_loads(*line, JSON_REJECT_DUPLICATES | JSON_DECODE_INT_AS_REAL, NULL);

		if (!object)
			EXPECT_STR(*line, "JSON");
		json_decref(object);
	}
}

TEST(every_type_is_decoded)
{
	struct ki_builder *builder = ki_builder_new("t");
	struct ki_at at = { START, 0, 7 };

	for (u32 type = 1; type < KI_NR_TYPES; type++)
		ki_build(builder, at, type, ki_type_info(type)->size);

	struct ki_scsi_done *done = ki_build(builder, at, KI_SCSI_DISPATCH_CMD_DONE, sizeof(*done));

	*done = (struct ki_scsi_done){ done->h,	       .lun = 3,	.result = 2,
				       .opcode = 0x28, .cmd_len = 1000, .cmnd = { 0x28, 1, 2 } };
	((struct ki_power_freq *)ki_build(builder, at, KI_POWER_FREQ, sizeof(struct ki_power_freq)))
		->freq = 2400000;

	struct ki_switch *sw =
		ki_build(builder, at, KI_SCHED_SWITCH, sizeof(*sw) + sizeof(struct ki_msr));

	sw->prev_state = 0x80;
	((struct ki_msr *)sw->stack)->cycles = 99;
	ki_build(builder, at, 100, 48);

	g_autofree char *text = listing_of(builder, false);

	for (u32 type = 1; type < KI_NR_TYPES; type++)
		EXPECT_HAS(text, ki_type_name(type));
	EXPECT_HAS(text, "lun=3 opcode=READ_10 segments=0 command=280102 result=0x2\n");
	EXPECT_HAS(text, "power_freq frequency_khz=2400000");
	EXPECT_HAS(text, "state=dead");
	EXPECT_HAS(text, "cycles=99 ");
	EXPECT_EQ(strstr(text, "unknown"), strstr(text, "unknown id=100 bytes=48\n"));
	expect_json_lines(KI_NR_TYPES + 3);
}

TEST(every_call_of_both_abis_is_valid_json)
{
	struct ki_builder *builder = ki_builder_new("t");
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	u32 noise[64];

	for (int i = 0; i < 2 * 480; i++) {
		for (size_t j = 0; j < ARRAY_SIZE(noise); j++)
			noise[j] = g_rand_int(random);

		struct ki_syscall_enter *call =
			ki_build_enter(builder, KI_AT(START, 0, 7), i / 2, noise, sizeof(noise));

		call->is32bit = i % 2;
		for (size_t j = 0; j < ARRAY_SIZE(call->args); j++)
			call->args[j] = noise[j] >> (j ? 0 : 26);
		ki_build_exit(builder, KI_AT(START, 0, 7), i / 2, -i, noise, sizeof(noise))
			->is32bit = i % 2;
	}
	ki_builder_finish(builder);
	expect_json_lines(4UL * 480);
}

TEST(a_call_across_a_gap_has_no_latency)
{
	struct ki_builder *builder = ki_builder_new("t");

	ki_build_enter(builder, KI_AT(START, 0, 7), 0, NULL, 0);
	ki_build_enter(builder, KI_AT(START, 1, 8), 20, NULL, 0)->is32bit = 1;
	ki_build_loss(builder, 0, 2);
	ki_build_exit(builder, KI_AT(START + 1500, 1, 8), 20, -2, NULL, 0)->is32bit = 1;
	ki_build_exit(builder, KI_AT(START + 2000, 0, 7), 0, 5, NULL, 0);

	g_autofree char *text = listing_of(builder, false);

	EXPECT_HAS(text, "   0.000000000 cpu=0 gap cause=loss lost=2 length=2.000us\n");
	EXPECT_HAS(text, "syscall_exit getpid abi=i386 ret=-2 error=ENOENT latency=1.500us\n");
	EXPECT_HAS(text, "   0.000002000 cpu=0 tid=7 pid=7 comm=? syscall_exit read ret=5\n");
}

TEST(a_call_across_two_collections_has_no_latency)
{
	struct ki_builder *builder = ki_builder_new("t");

	for (u64 time = START; time < START + 2; time++) {
		ki_build(builder, KI_AT(time), KI_STARTUP, sizeof(struct ki_startup));
		ki_build_exit(builder, KI_AT(time, 0, 7), 0, 5, NULL, 0);
		ki_build_enter(builder, KI_AT(time, 0, 7), 0, NULL, 0);
	}

	g_autofree char *text = listing_of(builder, false);

	EXPECT(!strstr(text, "latency"));
}

static void expect_block_flags(const char *detail, const char *flags)
{
	__cleanup(cleanup_ki_names) struct ki_names *names = NULL;
	g_autofree char *text = NULL;
	struct recording *recording = test_recording("t");

	manifest_set_detail(&recording->manifest, "block_flags", json_loads(detail, 0, NULL));
	names = ki_names_load(recording);
	text = listing_with(NULL, false, names);
	EXPECT_HAS(text, flags);
}

TEST(block_flags_are_named_as_the_manifest_says)
{
	struct ki_builder *builder = ki_builder_new("t");

	ki_build_block(builder, KI_AT(START, 0, 7), KI_BLOCK_RQ_INSERT, KI_DEV(8, 0), 0, 512,
		       1 << 11 | 1 << 12 | 1 << 23);
	ki_builder_finish(builder);
	expect_block_flags("{\"SYNC\": 2048, \"SWAP\": 8388608}", "flags=[SYNC,SWAP]");
	/* Where it says nothing of use, the kernel's version decides. */
	expect_block_flags("{}", "flags=[SYNC,META,POLLED]");
	expect_block_flags("{\"TWO\": 6144, \"TEXT\": \"2048\"}", "flags=[SYNC,META,POLLED]");
	expect_block_flags("[2048]", "flags=[SYNC,META,POLLED]");
}

TEST(names_stay_text)
{
	static const char path[] = "/a b\"\\\n\033[2J\xff";
	struct ki_builder *builder = ki_builder_new("t");

	ki_build_switch(builder, KI_AT(START, 0, 7), "\033]0;sixteen-long", 1, 0, NULL);
	ki_build_enter(builder, KI_AT(START, 0, 7), 87, path, sizeof(path));

	g_autofree char *text = listing_of(builder, false);

	EXPECT_HAS(
		text,
		"comm=\"\\x1b]0;sixteen-long\" syscall_enter unlink path=\"/a b\\\"\\\\x0a\\x1b[2J\\xff\"\n");
	expect_json_lines(2);
}
