/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_KI_TYPES_H
#define OPKI_KI_TYPES_H

/* The names of record types, and masks of them. */
#include <opki/ki.h>

#include "base/err.h"

/* Every type but the obsolete ones, and the two that need a kprobe and so must be named. */
#define KI_ALL_TYPES                                                                          \
	((KI_BIT(KI_NR_TYPES) - 2) & ~(KI_BIT(KI_BLOCK_RQ_ABORT) | KI_BIT(KI_FILEMAP_FAULT) | \
				       KI_BIT(KI_LISTEN_OVERFLOW) | KI_BIT(KI_TASKLET_ENQUEUE)))

/* "sched_switch", or NULL for a type that has none. */
const char *ki_type_name(u32 type);

/*
 * "default", "all", type names and groups ("sched", "block", "syscall", "irq" and so on), with
 * commas, in any letter case. `what` names the option for the message.
 */
int ki_types_parse(const char *what, const char *text, u64 *mask, struct err *err);

#endif
