/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_COLLECT_SOURCE_H
#define OPKI_COLLECT_SOURCE_H

/*
 * A source of records: perf's samples, task events, the driver's samples, a trace. The collector
 * opens some, and calls them from one thread:
 *
 *	open, start, { drain | flush }..., stop, drain, finish, totals, describe, close
 *
 * Each start and stop cycle of a recording is a run of its own, with newly opened sources. After a
 * failure only stop, totals, describe and close are called.
 */
#include "collect/config.h"
#include "events/event.h"
#include "recording/manifest.h"
#include "recording/sample.h"

struct kallsyms;
struct ki_chunk;
struct python_processes;

/* A REC_LOST that a source marks so is of task events; any other is of samples. */
#define LOST_TASK_EVENTS 1

static inline bool record_is_of_tasks(const struct rec_header *record)
{
	if (record->type == REC_LOST)
		return record->flags & LOST_TASK_EVENTS;
	return record->type >= REC_MMAP && record->type <= REC_ARGUMENTS;
}

/* The sink has taken the chunk, but wants no more than it must have. */
#define SINK_IS_FULL 1

/* Where records go. Embed it to give the functions a context. */
struct sink {
	/* A sample, a task event or a loss (recording/records.h). */
	int (*record)(struct sink *sink, const struct rec_header *record, struct err *err);
	/* Something that was asked for is missing. The user sees it now, and in every report. */
	void (*warn)(struct sink *sink, const char *message);
	/* Data that was collected is gone from the files, so the recording is incomplete. */
	void (*damage)(struct sink *sink, const char *message);
	/*
	 * The next records of one CPU's trace, of LiKI's types and ours, numbered together. A chunk
	 * with a sync_time promises that none older is to come. May return SINK_IS_FULL.
	 */
	int (*chunk)(struct sink *sink, u32 cpu, const struct ki_chunk *chunk, struct err *err);
	/* Optional. The path of a file that the trace is about to refer to. */
	void (*file_name)(struct sink *sink, u64 time, u32 dev, u64 inode, const char *path);
	/* Optional. A trace loads it, and marks the kernel symbols that its records refer to. */
	struct kallsyms *kallsyms;
};

void sink_warn(struct sink *sink, const char *format, ...) __printf(2, 3);
void sink_damage(struct sink *sink, const char *format, ...) __printf(2, 3);

/* What a source is opened with. All of it outlives the source. */
struct source_setup {
	const struct collect_config *config;
	struct sink *sink;
	/* config->events, or the default one. Those with a period of 0 go by frequency. */
	const struct event *events;
	/* rec_sample.event of events[i] on its kind of core k is event_ids[i][k]. */
	const u16 (*event_ids)[EVENT_MAX_CORE_KINDS];
	size_t event_count;
	u64 frequency;
	/* config->values: perf's register numbers, then events. A sample holds them in this
	 * order, and of an event how far it has counted since the previous sample. */
	const u8 *value_registers;
	size_t value_register_count;
	const struct event *value_events;
	size_t value_event_count;
	u32 stack_size; /* if not 0, samples carry the user registers and this much of the stack */
	/* The processes of config->filter.pids and all their descendants, as of now. */
	id_list family;
	int cgroup_fd; /* the directory of config->filter.cgroup, or -1 */
	/* The chosen tasks are too many for events of their own, so perf watches whole CPUs. */
	bool whole_cpus;
	const struct python_processes *pythons; /* only for the stacks of waits */
};

/* Since the source was opened. Each source adds its own to those of the others. */
struct source_totals {
	u64 samples;
	u64 lost_samples;
	u64 lost_task_events;
	u64 trace_records;
	u64 lost_trace_records;
	u64 file_bytes; /* left to whoever stores the records; --max-size counts them */
};

struct source {
	const struct source_ops *ops;
	int fd; /* readable when drain is due (an epoll descriptor will do), or -1 */
};

/* Any of them but close may be NULL. */
struct source_ops {
	int (*start)(struct source *source, struct err *err);
	void (*stop)(struct source *source);
	/*
	 * Moves what the rings hold to the sink, without waiting for more. Called when fd is
	 * readable, and ten times a second anyway. Samples later than `until` stay for the next
	 * call, so that the mappings they need go first; a trace may ignore it.
	 */
	int (*drain)(struct source *source, u64 until, struct err *err);
	/* After a drain, twice a second and at --dump: makes all that was drained readable. */
	int (*flush)(struct source *source, struct err *err);
	/* At --dump: delivers what is otherwise read only at the end. */
	int (*dump)(struct source *source, struct err *err);
	/* Once a second: the place to look after the watchdog, or CPUs that have come online. */
	void (*tick)(struct source *source);
	/* After the last drain: the last flush, and whatever is written once. */
	int (*finish)(struct source *source, struct err *err);
	void (*totals)(struct source *source, struct source_totals *totals);
	/* Says what only the source knows: its mode and why, the types really attached. */
	void (*describe)(struct source *source, struct manifest *manifest);
	void (*close)(struct source *source);
};

/*
 * Each kind of source has a function of this type, which arms it: all that can be refused is
 * refused here, and nothing is collected until start.
 */
typedef int source_open_fn(const struct source_setup *setup, struct source **source,
			   struct err *err);

#endif
