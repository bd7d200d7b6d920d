/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_IMPORT_PERF_CONVERTER_H
#define OPKI_IMPORT_PERF_CONVERTER_H

/* The state of one conversion, private to convert.c, tasks.c and samples.c. */
#include "import/perf/copies.h"
#include "import/perf/trace.h"
#include "recording/stream.h"
#include "symbols/unwind/unwind.h"

/* A record's size has 16 bits. */
#define PERF_MAX_RECORD_WORDS (65536 / sizeof(u64))

struct converter {
	struct import *import;
	struct manifest manifest;
	struct perf_file file;
	struct perf_kernel kernel;
	struct perf_copies copies;
	struct stream_writer *samples, *tasks;

	/* These are set at the kernel's first record, since a pipe describes its events before it.
	 */
	bool started;
	bool has_times;
	int indexes[PERF_MAX_EVENTS]; /* of each event in the manifest, or EVENT_LEFT_OUT */
	struct perf_trace *trace;
	struct unwinder *unwinder; /* NULL without DWARF stacks */

	u64 first_time, last_time;
	u64 nr_samples, invalid, throttles;
	u64 lost_by_rings, lost_by_events, lost_by_hardware;
	s32 last_lossy_cpu;
	bool has_kernel_code, lacks_cpus;

	struct map counts; /* the latest reading of each member of a group */
	struct map waiting; /* by tid: samples whose user stacks the kernel has deferred */
	u64 waiting_bytes;
	u64 chain[PERF_MAX_RECORD_WORDS];
	union sample_buffer *filled, *unwound;
};

/* tasks.c: takes a mapping, a name, a fork or an exit, and ignores other records. */
int convert_task_event(struct converter *converter, const struct perf_record *record,
		       struct err *err);

/* samples.c */
int convert_sample(struct converter *converter, const struct perf_record *record, struct err *err);
int convert_deferred_stack(struct converter *converter, const struct perf_record *record,
			   struct err *err);
/* Writes the samples that still wait for a user stack. */
int convert_last_samples(struct converter *converter, struct err *err);
void convert_free_samples(struct converter *converter);

#endif
