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

static inline bool kernel_places_any(const struct kernel_places *places)
{
	return places->everywhere || places->addresses.count;
}

/* One run's copy. */
struct kernel_copy {
	struct copy_name name;
	struct kallsyms table; /* read when it is first needed, which takes a while */
};

/* Writes the symbols for those places, or all of them with NULL. */
int kernel_copy_write(struct kernel_copy *copy, const struct dir *dir,
		      const struct kernel_places *places, struct err *err);

#endif
