// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Feeds the trace analysis with valid records in senseless order, and checks that the books still
 * balance. Each record is made from a few bytes of the input, so that tasks and CPUs meet often.
 */
#include <string.h>

#include "recording/ki/check.h"
#include "render/trace/report.h"
#include "tests/fuzz/fuzz.h"

#define IDS 6
#define CPUS 3
/* In a recipe's cpu, these stand for what is not a trace record. */
#define PAUSE UINT8_MAX
#define FORK (UINT8_MAX - 1)

struct recipe {
	u8 type, cpu, tid, delay;
	u8 words[16]; /* each becomes a 32-bit field */
	u8 tail[8];
};

static u32 expand(u8 byte)
{
	return byte < 0xf0 ? byte : (u32)(s8)byte;
}

static void build(struct ki_header *record, const struct recipe *recipe, u64 time)
{
	u32 type = recipe->type % KI_NR_TYPES, *fields = (u32 *)(record + 1);
	u32 size = type ? max(ki_type_info(type)->size + 0U, 0U + sizeof(*record)) :
			  sizeof(struct ki_gap);
	s32 tid = recipe->tid % IDS - 1;

	*record = (struct ki_header){
		.time = time,
		.type = type ?: KI_GAP,
		.length = size,
		.tid = tid,
		.cpu = recipe->cpu % CPUS,
		.pid = recipe->tid & 0x80 ? 1 : tid,
	};
	for (size_t i = 0; i < ARRAY_SIZE(recipe->words); i++)
		fields[i] = expand(recipe->words[i]);
	if (!type)
		((struct ki_gap *)record)->until = time + recipe->words[0] * NS_PER_MS;
	if (type == KI_SYSCALL_ENTER || type == KI_SYSCALL_EXIT) {
		memcpy((u8 *)record + size, recipe->tail, sizeof(recipe->tail));
		record->length += recipe->type / KI_NR_TYPES * 8;
	}
}

static void check_books(const struct trace_result *result)
{
	for (size_t i = 0; i < result->tasks.count; i++) {
		const struct trace_task *task = result->tasks.items[i];
		u64 states = 0, modes = 0;

		for (int state = 0; state < TRACE_STATES; state++)
			states += task->state_ns[state];
		for (int mode = 0; mode < TRACE_IDLE; mode++)
			modes += task->mode_ns[mode];
		if (states != trace_task_span(task) || modes != task->state_ns[TRACE_RUN] ||
		    states > result->end - result->start)
			abort();
	}
	for (size_t i = 0; i < result->cpus.count; i++) {
		u64 modes = 0;

		for (int mode = 0; mode < TRACE_MODES; mode++)
			modes += result->cpus.items[i]->mode_ns[mode];
		if (modes != result->end - result->start)
			abort();
	}
}

static void feed_fork(struct trace *trace, const struct ki_header *of)
{
	struct rec_fork fork = {
		.h = { .type = REC_FORK, .time = of->time, .pid = of->pid, .tid = of->tid },
		.parent_pid = 1,
		.parent_tid = 1,
	};

	trace_task_event(trace, &fork.h);
}

static void feed(struct trace *trace, const struct recipe *recipes, size_t count)
{
	u64 time = NS_PER_S;

	for (const struct recipe *recipe = recipes; recipe < recipes + count; recipe++) {
		u64 words[64] = { 0 };
		const struct ki_header *record = (void *)words;

		time += (u64)recipe->delay * recipe->delay * recipe->delay;
		build((void *)words, recipe, time);
		if (recipe->cpu == PAUSE)
			trace_pause(trace, time);
		else if (recipe->cpu == FORK)
			feed_fork(trace, record);
		else if (record->type == KI_GAP || !ki_record_fault(record))
			trace_feed(trace, &record, 1);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static FILE *nowhere;
	__cleanup(cleanup_why) struct why *why = why_new(1);
	struct trace_setup config = { .observer = why_observer(why) };
	struct trust trust = { 0 };
	struct trace_report report = { .trust = &trust };
	struct trace_view view = { 0 };
	struct trace *trace;
	struct err err;

	if (!size)
		return 0;
	nowhere = nowhere ?: fopen("/dev/null", "w");
	view.table.format = data[0] % 3;
	view.sections = data[0] & 4 ? ~0U : 0;
	config.filter.from = data[0] & 8 ? NS_PER_MS : 0;
	config.features = data[0] & 16 ? KI_FILTER_TASK : 0;
	trace = trace_new(&config);
	feed(trace, (const void *)(data + 1), (size - 1) / sizeof(struct recipe));
	if (!trace_finish(trace, &report.result, &err)) {
		check_books(report.result);
		trace_render(nowhere, &view, &report, &err);
		if (!why_finish(why, &err))
			trace_render_why(nowhere, &view, &report, why, &err);
	}
	trace_free(trace);
	trust_free(&trust);
	return 0;
}
