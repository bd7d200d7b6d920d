/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_DAEMON_RUNTIMES_H
#define OPKI_DAEMON_RUNTIMES_H

/*
 * Notices the processes that run CPython or a JVM. The collector is told where a Python keeps its
 * frames, and the unwinder is lent the memory of a JVM.
 */
#include "base/map.h"
#include "collect/collector.h"
#include "daemon/unwind_client.h"

/* The owner sets the first three. Without an unwinder, nothing is noticed. */
struct runtimes {
	struct unwind_client *unwinder;
	struct collector *collector;
	struct sink *sink;
	struct map files; /* those that hold a runtime, by the caller's key */
	struct map jvms; /* by pid, where the JVM whose memory was lent is mapped */
};

/* Once for each ELF file, before its first mapping. The descriptor is borrowed. */
void runtimes_see_file(struct runtimes *all, u64 key, const struct rec_mmap *mapping, int fd);
void runtimes_see_mapping(struct runtimes *all, u64 key, const struct rec_mmap *mapping);
void runtimes_see_task(struct runtimes *all, const struct rec_header *record);
void runtimes_free(struct runtimes *all);

#endif
