/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_TESTS_TRACE_SCRIPT_H
#define OPKI_TESTS_TRACE_SCRIPT_H

/* Writes a small trace step by step, and analyses it. Times are in milliseconds from the start. */
#include <asm/unistd_64.h>
#include <linux/futex.h>

#include "render/trace/report.h"
#include "tests/support/inputs.h"
#include "tests/support/ki_builder.h"
#include "tests/unit/unit.h"

#define MS(ms) ((u64)((ms)*NS_PER_MS))
#define TIME(ms) (NS_PER_S + MS(ms))
#define DISK KI_DEV(8, 0)

enum {
	PREEMPTED = 0,
	ASLEEP = 1,
	BLOCKED = 2,
	DEAD = 0x80
};

static struct ki_builder *builder;
static struct trace_report *report;

static inline struct ki_at at(double ms, s32 cpu, s32 tid)
{
	return KI_AT(TIME(ms), cpu, tid);
}

static inline struct ki_startup *begin(u64 features)
{
	struct ki_startup *startup;

	builder = ki_builder_new("trace");
	startup = ki_build(builder, at(0, 0, 0), KI_STARTUP, sizeof(*startup));
	startup->types = ~0ULL;
	startup->features = features;
	return startup;
}

static inline const struct trace_result *end_with(double ms, struct trace_setup config)
{
	struct err err;

	ki_build_hardclock(builder, at(ms, 0, KI_INTERRUPT), 0, NULL);
	ki_builder_finish(builder);
	trace_report_free(take_ptr(report));
	REQUIRE(!trace_load(&report, test_input("trace", &config.filter), &config.observer, 1,
			    &err));
	return report->result;
}

static inline const struct trace_result *end(double ms)
{
	return end_with(ms, (struct trace_setup){ 0 });
}

static inline struct ki_switch *leave(struct ki_at when, s64 state, s32 next)
{
	struct ki_switch *record = ki_build_switch(builder, when, "task", state, next, NULL);

	record->total_vm = 1;
	return record;
}

/* Wakes a task from an interrupt, and puts it on an idle CPU at once. */
static inline void start(double ms, s32 cpu, s32 tid)
{
	ki_build_wakeup(builder, at(ms, cpu, KI_INTERRUPT), tid, cpu);
	leave(at(ms, cpu, 0), PREEMPTED, tid);
}

static inline void enter(struct ki_at when, s32 nr, u64 first, u64 second)
{
	struct ki_syscall_enter *record = ki_build_enter(builder, when, nr, NULL, 0);

	record->args[0] = first;
	record->args[1] = second;
}

static inline void call(struct ki_at when, s32 nr, u64 first, u64 second, s64 ret)
{
	enter(when, nr, first, second);
	ki_build_exit(builder, when, nr, ret, NULL, 0);
}

static inline const struct trace_task *task(size_t index)
{
	REQUIRE(index < report->result->tasks.count);
	return report->result->tasks.items[index];
}

#define EXPECT_BOOKS(task, run, runq, sleep, unknown)                    \
	do {                                                             \
		EXPECT_EQ((task)->state_ns[TRACE_RUN], MS(run));         \
		EXPECT_EQ((task)->state_ns[TRACE_RUNQ], MS(runq));       \
		EXPECT_EQ((task)->state_ns[TRACE_SLEEP], MS(sleep));     \
		EXPECT_EQ((task)->state_ns[TRACE_UNKNOWN], MS(unknown)); \
	} while (0)

#endif
