// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * ki-grow FROM TO RECORDS [CPUS [TASKS]]
 *
 * Repeats a trace until it has that many records. With CPUS, copies of the machine run side by
 * side, each with tasks and disks of its own. With TASKS, the tasks are replaced as time goes on.
 * Side files are not copied.
 */
#include "base/map.h"
#include "base/units.h"
#include "recording/ki/reader.h"
#include "tests/support/ki_builder.h"

#define TID_STRIDE 256
#define MINOR_STRIDE 64
/* Few of the original's tasks are busy all the time, so each generation counts for only so many. */
#define BUSY_TASKS 6
/* Keeps the copies' times apart, so that the merge has to interleave them. */
#define COPY_SKEW_NS 37

struct original {
	ARRAY(u64) words;
	u64 records;
	u64 span;
	u32 cpus;
	struct map tids;
};

struct copy {
	u64 time_shift;
	s32 cpu_shift;
	s32 tid_shift;
};

static int load(struct original *original, const char *path, struct err *err)
{
	__auto_recording struct recording recording = RECORDING_CLOSED;
	__cleanup(cleanup_ki_reader) struct ki_reader *reader = NULL;
	const struct ki_batch *batch;
	int ret = recording_open(&recording, path, err) ?: ki_reader_open(&reader, &recording, err);

	if (ret)
		return ret;
	while ((batch = ki_reader_next(reader))) {
		size_t count = original->words.count + batch->used / sizeof(u64);

		if (!array_reserve(&original->words, count))
			return fail_memory(err);
		memcpy(original->words.items + original->words.count, batch->data, batch->used);
		original->words.count = count;
		for (size_t i = 0; i < batch->count; i++)
			if (batch->records[i]->tid > 0 &&
			    map_set(&original->tids, batch->records[i]->tid, 1))
				return fail_memory(err);
	}

	const struct ki_totals *totals = ki_reader_finish(reader);

	original->records = totals->trust.records;
	original->span = totals->last_time - totals->first_time + NS_PER_US;
	original->cpus = totals->cpus.count;
	return original->tids.count ? 0 : fail(err, -EINVAL, "%s has no tasks", path);
}

static void shift_tid(s32 *tid, const struct copy *copy)
{
	if (*tid > 0)
		*tid += copy->tid_shift;
}

static void add_copy(struct ki_builder *builder, const struct ki_header *from,
		     const struct copy *copy)
{
	struct ki_at at = { from->time + copy->time_shift, from->cpu + copy->cpu_shift, from->tid,
			    from->pid };

	shift_tid(&at.tid, copy);
	shift_tid(&at.pid, copy);

	struct ki_header *record = ki_build(builder, at, from->type, from->length);
	struct ki_switch *sw = (void *)record;
	struct ki_wakeup *wakeup = (void *)record;

	memcpy(record + 1, from + 1, from->length - sizeof(*from));
	if (record->type == KI_SCHED_SWITCH) {
		shift_tid(&sw->next_tid, copy);
		shift_tid(&sw->next_pid, copy);
	} else if (record->type == KI_SCHED_WAKEUP) {
		shift_tid(&wakeup->target_tid, copy);
		wakeup->target_cpu += copy->cpu_shift;
	} else if (record->type >= KI_BLOCK_RQ_INSERT && record->type <= KI_BLOCK_RQ_REQUEUE) {
		((struct ki_block *)record)->dev += copy->cpu_shift * MINOR_STRIDE;
	}
}

static void grow(const struct original *original, const char *path, u64 records, u64 cpus,
		 u64 tasks)
{
	struct ki_builder *builder = ki_builder_new(path);
	const struct ki_header *end = (void *)(original->words.items + original->words.count);
	u64 machines = max(cpus / original->cpus, 1ULL), written = 0;
	u64 generations = min(max(tasks / machines / BUSY_TASKS, 1ULL),
			      KI_MAX_TID / TID_STRIDE / machines - 1);

	for (u64 round = 0; written < records; round++) {
		const struct ki_header *record = (void *)original->words.items;

		for (; record < end && written < records; record = ki_after(record)) {
			if (record->type == KI_GAP)
				continue;

			u64 generation = written * generations / records;

			for (u64 i = 0; i < machines && written < records; i++, written++) {
				struct copy copy = {
					.time_shift = round * original->span + i * COPY_SKEW_NS,
					.cpu_shift = i * original->cpus,
					.tid_shift = (generation * machines + i) * TID_STRIDE,
				};

				add_copy(builder, record, &copy);
			}
		}
	}
	ki_builder_finish(builder);
}

int main(int argc, char **argv)
{
	static struct original original;
	u64 records, cpus = 0, tasks = 0;
	struct err err = { "usage: ki-grow FROM TO RECORDS [CPUS [TASKS]]" };

	if (argc < 4 || parse_number("RECORDS", argv[3], 1, 1ULL << 40, &records, &err) ||
	    (argc > 4 && parse_number("CPUS", argv[4], 0, KI_MAX_CPUS, &cpus, &err)) ||
	    (argc > 5 && parse_number("TASKS", argv[5], 0, KI_MAX_TID, &tasks, &err)) ||
	    load(&original, argv[1], &err))
		return err_report(&err);
	grow(&original, argv[2], records, cpus, tasks);
	return 0;
}
