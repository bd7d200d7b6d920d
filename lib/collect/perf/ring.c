// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/perf/ring.h"

#include <string.h>
#include <sys/mman.h>

int perf_ring_map(struct perf_ring *ring, int fd, u64 size)
{
	void *page = mmap(NULL, PERF_PAGE_SIZE + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (page == MAP_FAILED)
		return err_negative(-errno);
	*ring = (struct perf_ring){ page, size };
	return 0;
}

void perf_ring_unmap(struct perf_ring *ring)
{
	if (ring->page)
		munmap(ring->page, PERF_PAGE_SIZE + ring->size);
	ring->page = NULL;
}

u64 perf_ring_begin(struct perf_ring *ring)
{
	/* Pairs with the kernel's barrier between writing records and moving the head. */
	ring->head = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
	return ring->head - ring->tail;
}

const struct perf_event_header *perf_ring_peek(struct perf_ring *ring, void *spare)
{
	const u8 *data = (const u8 *)ring->page + PERF_PAGE_SIZE;
	size_t offset = ring->tail & (ring->size - 1), to_end = ring->size - offset;
	const struct perf_event_header *record = (const void *)(data + offset);

	if (ring->tail == ring->head || record->size < sizeof(*record))
		return NULL;
	if (record->size <= to_end)
		return record;
	memcpy(spare, record, to_end);
	memcpy((u8 *)spare + to_end, data, record->size - to_end);
	return spare;
}

void perf_ring_consume(struct perf_ring *ring, const struct perf_event_header *record)
{
	ring->tail += record->size;
	/* Pairs with the kernel's read of the tail: we have finished with what lies before it. */
	__atomic_store_n(&ring->page->data_tail, ring->tail, __ATOMIC_RELEASE);
}
