/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_COLLECT_PERF_RING_H
#define OPKI_COLLECT_PERF_RING_H

/* The reading side of one of perf's mapped rings. */
#include <linux/perf_event.h>

#include "base/err.h"

#define PERF_PAGE_SIZE 4096
#define PERF_MAX_RECORD 65536

struct perf_ring {
	struct perf_event_mmap_page *page; /* NULL when not mapped */
	u64 size;
	u64 head; /* as of perf_ring_begin() */
	u64 tail;
};

/* size is a power of two. Returns 0 or a negative errno: -EPERM past the locked-memory limit. */
int perf_ring_map(struct perf_ring *ring, int fd, u64 size);
void perf_ring_unmap(struct perf_ring *ring);

/* Looks at how far the kernel has written, and returns the bytes that wait. */
u64 perf_ring_begin(struct perf_ring *ring);
/* The next record or NULL. One that wraps is put together in `spare`, of PERF_MAX_RECORD bytes. */
const struct perf_event_header *perf_ring_peek(struct perf_ring *ring, void *spare);
/* Gives the record's room back to the kernel. */
void perf_ring_consume(struct perf_ring *ring, const struct perf_event_header *record);

#endif
