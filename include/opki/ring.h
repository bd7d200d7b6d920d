/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_RING_H
#define OPKI_RING_H

/*
 * A mapped ring that one CPU fills and one thread drains. A writer may be interrupted or preempted
 * by another on its CPU at any point, but must not migrate. A full ring drops the record and counts
 * it. Writers mask every offset with a size that they keep themselves, so whatever the reader
 * stores in the mapping can spoil only its own data.
 *
 * x86 keeps stores in order, and loads, so the barriers here need only restrain the compiler.
 */
#include <opki/types.h>

#define RING_MIN_SIZE 4096
#define RING_MAX_SIZE (1U << 28)
#define RING_PAGE 4096

/*
 * Positions count bytes and wrap at 2^32. A record is never split: the one that reaches the end
 * of the data runs on into the slack behind it. Start from zeros and a random key.
 */
struct ring {
	u64 key;
	u32 head;
	u32 lost;
	u8 writer_pad[112];
	u32 tail;
	u8 reader_pad[124];
	u8 data[];
};

/* The bytes to map, in whole pages. size is a power of two. */
#define RING_BYTES(size, largest_record) \
	(((size) + (largest_record) + sizeof(struct ring) + RING_PAGE - 1) / RING_PAGE * RING_PAGE)

/* The start of every record. It overlays a struct ki_header, whose other fields the reader sets. */
struct ring_record {
	u64 time; /* never less than that of the record before */
	u32 type;
	u32 length; /* a multiple of 8 */
	s32 tid;
	u32 span; /* the distance to the next record; at least length */
	u64 stamp; /* key + position once the record is whole; stale bytes cannot guess it */
	s32 pid;
	u32 lost; /* ring.lost when the record was begun, which places each gap exactly */
};

#define ring_inline static inline __attribute__((always_inline))
#define ring_once(field) (*(volatile typeof(field) *)&(field))
#define ring_barrier() __asm__ __volatile__("" : : : "memory")

#ifdef __KERNEL__
#include <linux/atomic.h>
#define ring_cmpxchg(word, old, new) cmpxchg_local(word, old, new)
#define ring_count_loss(ring) atomic_inc((atomic_t *)&(ring)->lost)
#else
#define ring_cmpxchg(word, old, new) __sync_val_compare_and_swap(word, old, new)
#define ring_count_loss(ring) ((void)__sync_fetch_and_add(&(ring)->lost, 1))
#endif

/* Room that a writer holds until ring_commit(). */
struct ring_slot {
	struct ring *ring;
	struct ring_record *record;
	u32 position;
	u32 span;
};

ring_inline struct ring_record *ring_at(struct ring *ring, u32 size, u32 position)
{
	return (struct ring_record *)(ring->data + (position & (size - 1) & ~7U));
}

/*
 * Takes span bytes, a multiple of 8, and fills in time and lost. If it fails, the caller calls
 * ring_count_loss(). The clock is read between the load of head and the exchange, so a writer
 * that comes between them forces a second try, and times stay in order.
 */
ring_inline bool ring_reserve(struct ring_slot *slot, struct ring *ring, u32 size, u32 span,
			      u64 (*clock)(void))
{
	for (int tries = 0; tries < 3; tries++) {
		u32 head = ring_once(ring->head);
		u32 lost = ring_once(ring->lost);
		u64 time;

		if (head + span - ring_once(ring->tail) > size)
			return false;
		time = clock();
		if (ring_cmpxchg(&ring->head, head, head + span) != head)
			continue;
		*slot = (struct ring_slot){ ring, ring_at(ring, size, head), head, span };
		slot->record->time = time;
		slot->record->lost = lost;
		return true;
	}
	return false;
}

/*
 * Publishes the first length bytes, and gives back the rest unless another record already follows.
 * Returns true when the reader should be woken, which is eight times a lap.
 */
ring_inline bool ring_commit(const struct ring_slot *slot, u32 size, u32 length)
{
	u32 start = slot->position, end = start + slot->span;

	if (length != slot->span && ring_cmpxchg(&slot->ring->head, end, start + length) == end)
		end = start + length;
	slot->record->length = length;
	slot->record->span = end - start;
	ring_barrier(); /* pairs with the one in ring_peek() */
	ring_once(slot->record->stamp) = slot->ring->key + start;
	return (start ^ end) >= size / 8;
}

/* The reader starts at tail. Returns the record at position, or NULL until it is whole. */
ring_inline const struct ring_record *ring_peek(struct ring *ring, u32 size, u64 key, u32 position)
{
	struct ring_record *record = ring_at(ring, size, position);

	if (ring_once(record->stamp) != key + position)
		return NULL;
	ring_barrier();
	return record;
}

/* Hands back everything before position. */
ring_inline void ring_release(struct ring *ring, u32 position)
{
	ring_barrier();
	ring_once(ring->tail) = position;
}

#endif
