// SPDX-License-Identifier: GPL-2.0-or-later
#include "recording/sample.h"

#include "base/util.h"
#include "tests/unit/unit.h"

#define K KI_STACK_KERNEL
#define U KI_STACK_USER
#define WORDS(...) (const u64[]){ __VA_ARGS__ }, sizeof((u64[]){ __VA_ARGS__ }) / sizeof(u64)

static union sample_buffer buffer, copy;

static bool has_words(const struct rec_sample *sample, u32 tag, const u64 *words, u32 count)
{
	struct sample_section section = sample_section(sample, tag);

	return section.count == count && !memcmp(section.words, words, count * sizeof(u64));
}

/* Against a model that keeps each section apart. Two tags are those of some later release. */
TEST(sections_change_in_any_order_without_harming_the_others)
{
	static const u32 tags[] = { SECTION_STACK, SECTION_VALUES, SECTION_IBS, 7, 900 };
	struct rec_sample *sample = &buffer.sample;
	u64 model[ARRAY_SIZE(tags)][4];
	u32 counts[ARRAY_SIZE(tags)] = { 0 };

	srandom(1);
	sample_fill(&buffer, &(struct sample_parts){ 0 });
	for (int step = 0; step < 5000; step++) {
		size_t which = random() % ARRAY_SIZE(tags);
		u32 count = random() % ARRAY_SIZE(model[0]);
		u64 *words = sample_resize_section(sample, tags[which], count);

		REQUIRE(words);
		for (u32 i = counts[which]; i < count; i++)
			words[i] = model[which][i] = random();
		counts[which] = count;
		REQUIRE(rec_is_valid(&sample->h));
		for (size_t i = 0; i < ARRAY_SIZE(tags); i++)
			REQUIRE(has_words(sample, tags[i], model[i], counts[i]));
	}
	EXPECT(!sample_resize_section(sample, SECTION_VALUES, 256));
	EXPECT(!sample_resize_section(sample, 8, REC_MAX_SIZE / sizeof(u64)));
	EXPECT(rec_is_valid(&sample->h));
}

TEST(a_stored_copy_has_every_section_but_the_raw_ones)
{
	static const u64 registers[REC_USER_REGISTERS] = { 5 }, memory[] = { 6, 7 };
	const struct rec_sample *stored;

	sample_fill(&buffer, &(struct sample_parts){ .stack = { WORDS(U, 1) },
						     .values = { WORDS(2) },
						     .user_registers = registers,
						     .user_stack = memory,
						     .user_stack_size = sizeof(memory) });
	*sample_resize_section(&buffer.sample, 7, 1) = 3;
	EXPECT(buffer.sample.h.type == REC_RAW_SAMPLE && rec_is_valid(&buffer.sample.h));
	EXPECT_EQ(rec_sample_user_state(&buffer.sample)->regs[0], 5);
	EXPECT(!memcmp(rec_sample_user_state(&buffer.sample)->stack, memory, sizeof(memory)));

	stored = sample_copy_stored(&copy, &buffer.sample);
	EXPECT(stored->h.type == REC_SAMPLE && rec_is_valid(&stored->h));
	EXPECT(has_words(stored, SECTION_VALUES, WORDS(2)) && has_words(stored, 7, WORDS(3)));
	EXPECT_EQ(sample_section(stored, SECTION_USER_STATE).count, 0);
	copy.sample.h.size -= sizeof(u64);
	EXPECT(!rec_is_valid(&stored->h));
}

static const struct rec_sample *exact(u16 mode, const u64 *words, u32 count)
{
	sample_fill(&buffer, &(struct sample_parts){ .ip = 9,
						     .flags = REC_SAMPLE_EXACT | mode,
						     .stack = { words, count } });
	return &buffer.sample;
}

TEST(the_stack_of_an_exact_sample_starts_at_its_address)
{
	EXPECT(has_words(exact(0, WORDS(U, 1, 2)), SECTION_STACK, WORDS(U, 9, 2)));
	EXPECT(has_words(exact(0, WORDS(K, 1, U, 2, 3)), SECTION_STACK, WORDS(U, 9, 3)));
	EXPECT(has_words(exact(REC_SAMPLE_KERNEL, WORDS(K, 1, 2, U, 3)), SECTION_STACK,
			 WORDS(K, 9, 2, U, 3)));
	EXPECT(has_words(exact(REC_SAMPLE_KERNEL, WORDS(U, 3)), SECTION_STACK, WORDS(K, 9, U, 3)));
	EXPECT_EQ(exact(0, NULL, 0)->depth, 0);
}
