/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_SYMBOLS_RUNTIMES_REMOTE_H
#define OPKI_SYMBOLS_RUNTIMES_REMOTE_H

/*
 * The memory of processes that go on running, read by the page. What is read for a sample is never
 * older than that sample, unless the process has ended: then the latest copy of a page serves.
 */
#include "base/map.h"

/* For all processes together. All zeros is empty. */
struct page_cache {
	struct map pages;
	u64 epoch_start; /* pages of this epoch were read since */
	u32 epoch;
};

struct remote {
	struct page_cache *cache;
	u32 id; /* no other user of the cache has had it */
	int fd; /* of /proc/PID/mem; -1 once the process has ended */
};

/* Before reading for a sample of that time. */
void page_cache_advance(struct page_cache *cache, u64 time);
void page_cache_free(struct page_cache *cache);

bool remote_read(struct remote *remote, u64 address, void *to, size_t size);
/* An unsigned number of 1 to 8 bytes, or 0 if it cannot be read. */
u64 remote_number(struct remote *remote, u64 address, size_t size);
/* A text that ends with a NUL. One that cannot be read or does not fit is empty. Returns `to`. */
char *remote_text(struct remote *remote, u64 address, char *to, size_t size);

static inline u64 remote_pointer(struct remote *remote, u64 address)
{
	return remote_number(remote, address, sizeof(u64));
}

static inline s32 remote_int(struct remote *remote, u64 address)
{
	return remote_number(remote, address, sizeof(s32));
}

#endif
