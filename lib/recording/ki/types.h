/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_RECORDING_KI_TYPES_H
#define OPKI_RECORDING_KI_TYPES_H

/* The table of record types as readers use it, and masks of them. */
#include <opki/ki.h>

#include "base/err.h"

struct ki_type_info {
	u16 type;
	u16 size; /* of the fixed part */
	u32 flags; /* of enum ki_type_flag */
	const char *name;
	const char *group;
	const char *fields;
};

/* By the number of the type's bit in a mask. The entry of an unused bit is all zeros. */
extern const struct ki_type_info ki_types[KI_TYPE_BITS];

/* The entry of any type. For one that we do not know, it is the first, which is all zeros. */
static inline const struct ki_type_info *ki_type_info(u32 type)
{
	const struct ki_type_info *info = &ki_types[type % KI_TYPE_BITS];

	return info->type == type ? info : ki_types;
}

/* "sched_switch", or NULL for a type that has none. */
static inline const char *ki_type_name(u32 type)
{
	return ki_type_info(type)->name;
}

/* The mask of the types that have this flag. */
u64 ki_types_with(enum ki_type_flag flag);

/*
 * "default", "light", "all", type names and groups ("sched", "block", "syscall", "irq" and so on),
 * with commas, in any letter case. `what` names the option for the message.
 */
int ki_types_parse(const char *what, const char *text, u64 *mask, struct err *err);

#endif
