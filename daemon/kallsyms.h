/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_DAEMON_KALLSYMS_H
#define OPKI_DAEMON_KALLSYMS_H

/*
 * The kernel's symbols would be most of a short recording, so it keeps only those that its samples
 * and its trace refer to, in one file.
 */
#include "base/map.h"
#include "collect/machine/kallsyms.h"
#include "recording/copies.h"
#include "recording/dir.h"

/* All zeros is a copy that has not begun. The trace marks its own symbols in the table. */
struct kernel_copy {
	const struct dir *dir;
	struct copy_name name;
	bool for_kiinfo;
	bool sampled; /* some sample was in the kernel */
	struct kallsyms table;
	struct map outside; /* sampled addresses beyond the kernel's own text */
};

/*
 * With a trace's tag, the file is the plain kallsyms.TAG that kiinfo needs; else it is the run's.
 * Reading the symbols can take long enough to slow a workload, so call this before collection.
 */
int kernel_copy_begin(struct kernel_copy *copy, const struct dir *dir, size_t run, const char *tag,
		      struct err *err);
void kernel_copy_add(struct kernel_copy *copy, const struct rec_sample *sample);
/* Writes the file if it lacks a symbol, so that a daemon that is killed leaves names behind. */
int kernel_copy_flush(struct kernel_copy *copy, struct err *err);
/* The last flush. It fails if samples need symbols that the kernel hides. */
int kernel_copy_end(struct kernel_copy *copy, struct err *err);
void kernel_copy_free(struct kernel_copy *copy);

#endif
