/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_DAEMON_KALLSYMS_H
#define OPKI_DAEMON_KALLSYMS_H

/* The kernel's symbols would be most of a short recording, so it keeps only those it needs. */
#include "base/map.h"
#include "recording/dir.h"
#include "recording/records.h"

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

/* Copies the symbols for those places, or all of them with NULL. */
int kallsyms_copy(const struct dir *dir, const struct kernel_places *places, struct err *err);

#endif
