/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_IMPORT_PERF_COPIES_H
#define OPKI_IMPORT_PERF_COPIES_H

/*
 * Copies into the recording what perf keeps outside its file: binaries that have since changed and
 * the vDSO, from its build-id cache, and the names that JIT compilers wrote.
 */
#include "import/perf/kernel.h"

/* Zero it and set the kernel. */
struct perf_copies {
	const struct perf_kernel *kernel;
	GHashTable *seen; /* names of copies */
};

/* Call it before anything reads the mapping's file. A copy that fails only costs names. */
void perf_copies_see(struct perf_copies *copies, const struct rec_mmap *mapping);
void perf_copies_free(struct perf_copies *copies);

/* Opens a file of the cache's entry for a build id, or returns less than 0. */
int perf_cache_open(const struct perf_build_id *id, const char *name);

#endif
