/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_DAEMON_KALLSYMS_H
#define OPKI_DAEMON_KALLSYMS_H

/* The kernel's symbols would be most of a short recording, so it keeps only those it needs. */
#include "base/map.h"
#include "collect/trace/kallsyms.h"
#include "recording/copies.h"
#include "recording/dir.h"

/* Where samples have been in the kernel. All zeros is nowhere. */
struct kernel_places {
	struct map addresses;
	bool everywhere; /* too many to tell */
};

void kernel_places_add(struct kernel_places *places, const struct rec_sample *sample);

/* One run's copy. Fill in dir and name first. */
struct kernel_copy {
	const struct dir *dir;
	struct copy_name name;
	char *text; /* as it was read at the beginning */
	struct kernel_places places;
};

/*
 * Stores every symbol, so that a daemon that is killed leaves names behind. Reading them takes long
 * enough to slow a workload, so call it before collection. A failure is told at the end.
 */
void kernel_copy_begin(struct kernel_copy *copy);
/* Cuts the copy down to the symbols of its places, and frees it. It need not have been begun. */
int kernel_copy_end(struct kernel_copy *copy, struct err *err);

#endif
