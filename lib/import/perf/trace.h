/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_IMPORT_PERF_TRACE_H
#define OPKI_IMPORT_PERF_TRACE_H

/* Writes ki.bin from perf's tracepoints and switch records. Everything must come in time order. */
#include "import/perf/kernel.h"
#include "import/perf/record.h"

struct perf_trace;

/* *result is NULL if the file's events make no trace. The other calls then do nothing. */
int perf_trace_open(struct perf_trace **result, struct perf_file *file, struct perf_kernel *kernel,
		    const struct dir *output, struct err *err);
void perf_trace_close(struct perf_trace *trace);

/* `cpu` is where the event happened, or -1. */
void perf_trace_task_event(struct perf_trace *trace, const struct rec_header *event, s32 cpu);
void perf_trace_sample(struct perf_trace *trace, const struct perf_record *record,
		       struct cursor raw, const struct stack *stack);
void perf_trace_switch(struct perf_trace *trace, const struct perf_record *record);
void perf_trace_lose(struct perf_trace *trace, s32 cpu, u64 count);
/* Completes the files, and describes the trace in the manifest. */
int perf_trace_finish(struct perf_trace *trace, u64 time, struct err *err);

#endif
