// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/util.h"
#include "recording/stack.h"
#include "tests/unit/unit.h"

#define K KI_STACK_KERNEL
#define U KI_STACK_USER
#define STACK(...)                                      \
	(&(struct stack){ (const u64[]){ __VA_ARGS__ }, \
			  sizeof((u64[]){ __VA_ARGS__ }) / sizeof(u64) })

static const char *spell(const struct stack *stack)
{
	static char text[64];
	char *at = text;

	for (struct stack_segment segment = { 0 }; stack_next(stack, &segment);) {
		*at++ = "ku"[segment.kind];
		for (u32 i = 0; i < segment.count; i++)
			*at++ = '0' + segment.frames[i];
	}
	if (stack->truncated)
		*at++ = '+';
	*at = 0;
	return text;
}

TEST(segments)
{
	EXPECT_STR(spell(&(struct stack){ 0 }), "");
	EXPECT_STR(spell(STACK(K, 1, 2, U, 3)), "k12u3");
	EXPECT_STR(spell(STACK(K, U, 3)), "u3");
	EXPECT_STR(spell(STACK(K, 1, U)), "k1");
	EXPECT_STR(spell(STACK(1, 2, KI_STACK_END, 9, U, 3, KI_STACK_END, 9)), "k12u3");
	EXPECT_STR(spell(STACK(-2048, 9, K, 1, U, 3, K, 9, U, 9)), "k1u3");
	EXPECT_EQ(stack_frame_count(STACK(K, 1, 2, U, 3)), 3);
	EXPECT_EQ(stack_find(STACK(K, 1, 2, U, 3), STACK_USER).frames[0], 3);
	EXPECT_EQ(stack_find(STACK(U, 3), STACK_KERNEL).count, 0);
}

TEST(limit)
{
	static const char *const want[] = { "+", "k1+", "k12+", "k12u3+", "k12u34", "k12u34" };

	for (u32 frames = 0; frames < ARRAY_SIZE(want); frames++) {
		const struct stack *whole = STACK(K, 1, 2, U, 3, 4);
		struct stack kept = stack_limit(whole, frames);

		EXPECT_STR(spell(&kept), want[frames]);
		EXPECT(!kept.count || !stack_is_marker(kept.words[kept.count - 1]));
	}
}
