/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_IMPORT_PERF_TRACEPOINTS_H
#define OPKI_IMPORT_PERF_TRACEPOINTS_H

/* Fills the records of ki.bin from the raw data of the tracepoints that have a counterpart there.
 */
#include <opki/ki.h>

#include "import/perf/formats.h"

#define TRACEPOINT_MAX_FIELDS 6

union trace_record {
	struct ki_header h;
	struct ki_switch sched_switch;
	struct ki_wakeup wakeup;
	struct ki_migrate migrate;
	struct ki_syscall_enter enter;
	struct ki_syscall_exit exit;
	struct ki_irq_entry irq_entry;
	struct ki_irq_exit irq_exit;
	struct ki_vector vector;
	struct ki_block block;
	struct ki_block_insert insert;
	struct ki_block_issue issue;
	struct ki_block_complete complete;
	u64 room[sizeof(struct ki_switch) / sizeof(u64) + KI_MAX_STACK];
};

struct tracepoint {
	const struct tracepoint_kind *kind; /* NULL if the event makes no records */
	const char *name;
	enum ki_type type;
	struct tracepoint_field flags, tid, operation, fields[TRACEPOINT_MAX_FIELDS];
};

/* Fails, and leaves it zeroed, for any other event, and for one that skipped some of its hits. */
bool tracepoint_bind(struct tracepoint *tracepoint, const struct perf_file *file,
		     const struct perf_file_event *event);
/*
 * Fills in the type, the length, the thread and the tracepoint's own fields, in the form that they
 * have in ki.bin on that version of the kernel. Returns false if the raw data is too short.
 */
bool tracepoint_fill(const struct tracepoint *tracepoint, struct cursor raw, u32 kernel,
		     union trace_record *record);
/* ki_switch.prev_state of a task that has ended. */
s64 task_state_dead(u32 kernel);

#endif
