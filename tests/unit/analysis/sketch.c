// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/values/sketch.h"

#include "base/map.h"
#include "tests/unit/unit.h"

#define LENGTH 200000

/* Value v has a share of 1 / (v (v + 1)): half are 1, with a tail of hundreds of others. */
static u64 skewed(u64 i)
{
	return (1ULL << 32) / ((u32)hash_mix(hash_mix(1, i), i) + 1ULL);
}

/* Every value is new until the last tenth, which is the worst order for the winner. */
static u64 late(u64 i)
{
	return i < LENGTH - LENGTH / 10 ? i + 100 : 1;
}

static void check_bounds(u64 (*stream)(u64), size_t budget, u32 slots)
{
	struct sketch sketch = {};
	struct map exact = {};

	for (u64 i = 0; i < LENGTH; i++) {
		sketch_add(&sketch, stream(i), &budget);
		REQUIRE(!map_add(&exact, stream(i), 1));
	}
	sketch_sort(&sketch);
	EXPECT(exact.count > 500);
	EXPECT_EQ(sketch.used, slots);
	EXPECT(sketch.unlisted <= LENGTH / slots);
	EXPECT(slots < SKETCH_SLOTS || sketch.slots[0].value == 1);
	for (const struct sketch_slot *s = sketch.slots; s < sketch.slots + sketch.used; s++) {
		u64 truth = map_get(&exact, s->value);

		EXPECT(s->count <= truth && truth <= s->count + s->error);
		EXPECT(s->error <= LENGTH / slots);
		map_remove(&exact, s->value);
	}
	map_for_each(&exact, other)
		REQUIRE(other->value <= sketch.unlisted);
	map_free(&exact);
	sketch_free(&sketch);
}

TEST(estimates_of_a_skewed_stream_keep_their_bounds)
{
	check_bounds(skewed, 1000, SKETCH_SLOTS);
	check_bounds(late, 1000, SKETCH_SLOTS);
}

TEST(so_do_those_of_a_sketch_that_may_not_grow)
{
	check_bounds(skewed, 5, 4);
	check_bounds(late, 0, 1);
}

TEST(few_values_are_counted_exactly)
{
	struct sketch sketch = {};
	size_t budget = 1000;

	for (u64 i = 0; i < 10 * SKETCH_SLOTS; i++)
		sketch_add(&sketch, i % SKETCH_SLOTS, &budget);
	EXPECT_EQ(sketch.unlisted, 0);
	for (u32 i = 0; i < SKETCH_SLOTS; i++)
		EXPECT(sketch.slots[i].count == 10 && !sketch.slots[i].error);
	sketch_free(&sketch);
}
