// SPDX-License-Identifier: GPL-2.0-or-later
#include "recording/arguments.h"

#include "tests/unit/unit.h"

static struct recording recording;

static void add(const struct rec_header *event)
{
	EXPECT(rec_is_valid(event));
	REQUIRE(array_reserve(&recording.task_events, recording.task_events.count + event->size));
	memcpy(recording.task_events.items + recording.task_events.count, event, event->size);
	recording.task_events.count += event->size;
}

static void add_arguments(u64 time, s32 pid, char letter)
{
	struct rec_arguments record = { { REC_ARGUMENTS, 0, sizeof(record), time, pid, pid }, 4 };

	memcpy((char *)&record + offsetof(struct rec_arguments, text),
	       (char[]){ letter, 0, 'x', 0 }, record.size);
	add(&record.h);
}

static void add_exec(u64 time, s32 pid)
{
	add(&(struct rec_comm){
		{ REC_COMM, REC_COMM_EXEC, sizeof(struct rec_comm), time, pid, pid } }
		     .h);
}

static void add_fork(u64 time, s32 pid, s32 parent)
{
	add(&(struct rec_fork){ { REC_FORK, 0, sizeof(struct rec_fork), time, pid, pid }, parent }
		     .h);
}

static const char *first_at(const struct arguments *arguments, u32 pid, u64 time)
{
	const struct rec_arguments *record = arguments_at(arguments, pid, time);

	return record ? arguments_next(record, NULL) : "unknown";
}

TEST(arguments_follow_forks_execs_and_titles)
{
	struct arguments arguments;
	const struct rec_arguments *record;

	add_exec(10, 1);
	add_arguments(10, 1, 'a');
	add_fork(20, 2, 1);
	add_arguments(30, 1, 'b');
	add_exec(40, 2);
	add_fork(50, 1, 7);
	REQUIRE(!arguments_load(&arguments, &recording));
	EXPECT_STR(first_at(&arguments, 1, 9), "unknown");
	EXPECT_STR(first_at(&arguments, 1, 10), "a");
	EXPECT_STR(first_at(&arguments, 1, 35), "b");
	EXPECT_STR(first_at(&arguments, 2, 35), "a");
	EXPECT_STR(first_at(&arguments, 2, 40), "unknown");
	EXPECT_STR(first_at(&arguments, 1, 50), "unknown");
	record = arguments_at(&arguments, 1, 10);
	REQUIRE(record);
	EXPECT_STR(arguments_next(record, record->text), "x");
	EXPECT(!arguments_next(record, record->text + 2));
	arguments_free(&arguments);
	array_free(&recording.task_events);
}
