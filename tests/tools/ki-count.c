// SPDX-License-Identifier: GPL-2.0-or-later
/* ki-count PATH [ahead]: what the reader delivers, as rows of a reference trace's counts.tsv. */
#include "recording/ki/reader.h"
#include "recording/ki/types.h"

struct counts {
	u64 records[KI_GAP + 1];
	u64 bytes[KI_GAP + 1];
	u64 reversals;
	u64 time;
};

static void count(struct counts *counts, const struct ki_batch *batch)
{
	for (size_t i = 0; i < batch->count; i++) {
		const struct ki_header *record = batch->records[i];

		counts->records[record->type]++;
		counts->bytes[record->type] += record->length;
		counts->reversals += record->time < counts->time;
		counts->time = record->time;
	}
}

static void print(const struct counts *counts, const struct ki_totals *totals)
{
	printf("total\trecords\t%llu\ntotal\tfirst_ns\t%llu\ntotal\tlast_ns\t%llu\n",
	       totals->trust.records, totals->first_time, totals->last_time);
	printf("total\ttime_reversals\t%llu\n", counts->reversals);
	for (size_t cpu = 0; cpu < totals->cpus.count; cpu++)
		printf("cpu\t%zu\t%llu\t%llu\n", cpu, totals->cpus.items[cpu].records,
		       totals->cpus.items[cpu].lost);
	for (u32 type = 0; type < KI_GAP; type++)
		if (counts->records[type])
			printf("type\t%u\t%s\t%llu\t%llu\n", type, ki_type_name(type) ?: "?",
			       counts->records[type], counts->bytes[type]);
}

int main(int argc, char **argv)
{
	__auto_recording struct recording recording = RECORDING_CLOSED;
	__cleanup(cleanup_ki_reader) struct ki_reader *reader = NULL;
	struct err err = { "usage: ki-count PATH [ahead]" };
	static struct counts counts;
	const struct ki_batch *batch;

	if (argc < 2 || recording_open(&recording, argv[1], &err) ||
	    ki_reader_open(&reader, &recording, &err))
		return err_report(&err);
	if (argc > 2)
		ki_reader_run_ahead(reader, NULL, NULL);
	while ((batch = ki_reader_next(reader)))
		count(&counts, batch);
	print(&counts, ki_reader_finish(reader));
	return 0;
}
