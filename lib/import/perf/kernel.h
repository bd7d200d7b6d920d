/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_IMPORT_PERF_KERNEL_H
#define OPKI_IMPORT_PERF_KERNEL_H

/* A perf.data file has no kernel symbols. This finds those of the kernel that it was made on. */
#include "import/import.h"
#include "import/perf/file.h"
#include "recording/records.h"

#define MAX_SWITCHING_RANGES 16

struct kernel_range {
	u64 start, end;
};

/* Zero it and set the first two. */
struct perf_kernel {
	struct perf_file *file;
	const struct import *import;

	struct perf_build_id build_id;
	char anchor[32]; /* a symbol, usually _text */
	u64 anchor_address; /* 0 if the kernel hid it from perf */
	GHashTable *modules; /* struct kernel_range by name, as "[ext4]" */
	GString *late_symbols; /* of BPF programs, in the form of kallsyms */

	bool searched;
	GString *symbols; /* NULL if they were not found */
	struct kernel_range switching[MAX_SWITCHING_RANGES];
	size_t nr_switching;
};

/* Takes the mapping of the kernel or of a module. */
void perf_kernel_add_mapping(struct perf_kernel *kernel, const struct rec_mmap *mapping);
/* Takes the body of a PERF_RECORD_KSYMBOL. */
void perf_kernel_add_symbol(struct perf_kernel *kernel, struct cursor body);
/* Whether this process runs on the same build of the kernel. */
bool perf_kernel_is_running(const struct perf_kernel *kernel);
/* Whether the address is in schedule(), or in what leads from there to the tracepoint. */
bool perf_kernel_is_switching(struct perf_kernel *kernel, u64 address);
/* Writes the symbols into the recording, or warns that there are none. */
int perf_kernel_store(struct perf_kernel *kernel, struct err *err);
void perf_kernel_free(struct perf_kernel *kernel);

#endif
