/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_IMPORT_PERF_READER_H
#define OPKI_IMPORT_PERF_READER_H

/* Reads the kernel's records from a perf.data file, decompressed and in time order. */
#include "import/perf/record.h"

/* Memory for records that wait for their turn. Past it, the older half go at once. */
#define PERF_MAX_QUEUED_BYTES (512 << 20)
/* Copies of stacks that are nearly all zeros shrink to about a 2,000th. */
#define PERF_MAX_EXPANSION 8192

/* The record lasts until the call returns. A result other than 0 ends the reading. */
typedef int perf_visitor(const struct perf_record *record, void *context, struct err *err);

/* Damage is no error: it is noted in the manifest, and what is intact is visited. */
int perf_read_records(struct perf_file *file, perf_visitor *visit, void *context, struct err *err);

#endif
