// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/runtimes/remote.h"

#include "base/must.h"

#define PAGE_BYTES 4096
#define MAX_PAGES 8192
#define USER_SPACE_END (1ULL << 56)

struct page {
	u32 epoch;
	bool is_mapped;
	u8 bytes[PAGE_BYTES];
};

void page_cache_advance(struct page_cache *cache, u64 time)
{
	if (time <= cache->epoch_start)
		return;
	cache->epoch++;
	cache->epoch_start = now_ns();
}

void page_cache_free(struct page_cache *cache)
{
	map_for_each(&cache->pages, slot)
		g_free(slot->pointer);
	map_free(&cache->pages);
}

static const struct page *find_page(struct remote *remote, u64 start)
{
	struct page_cache *cache = remote->cache;
	u64 key = (u64)remote->id << 44 | start / PAGE_BYTES;
	struct page *page = map_get_pointer(&cache->pages, key);
	ssize_t size;

	if ((page && page->epoch == cache->epoch) || remote->fd < 0)
		return page;
	if (!page) {
		if (cache->pages.count >= MAX_PAGES)
			page_cache_free(cache);
		page = g_new(struct page, 1);
		page->is_mapped = false;
		must(map_set_pointer(&cache->pages, key, page));
	}
	page->epoch = cache->epoch;
	size = pread(remote->fd, page->bytes, PAGE_BYTES, start);
	if (size)
		page->is_mapped = size == PAGE_BYTES;
	else
		close(take_fd(&remote->fd));
	return page;
}

bool remote_read(struct remote *remote, u64 address, void *to, size_t size)
{
	while (size) {
		size_t offset = address % PAGE_BYTES, part = min(size, PAGE_BYTES - offset);
		const struct page *page =
			address < USER_SPACE_END ? find_page(remote, address - offset) : NULL;

		if (!page || !page->is_mapped)
			return false;
		to = mempcpy(to, page->bytes + offset, part);
		address += part;
		size -= part;
	}
	return true;
}

u64 remote_number(struct remote *remote, u64 address, size_t size)
{
	u64 number = 0;

	return remote_read(remote, address, &number, size) ? number : 0;
}

char *remote_text(struct remote *remote, u64 address, char *to, size_t size)
{
	size_t first = min(size, (size_t)(PAGE_BYTES - address % PAGE_BYTES));

	/* The page after a text's end need not be mapped. */
	if (!remote_read(remote, address, to, first) ||
	    (!memchr(to, 0, first) &&
	     !(remote_read(remote, address, to, size) && memchr(to, 0, size))))
		*to = 0;
	return to;
}
