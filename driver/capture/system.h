/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_CAPTURE_SYSTEM_H
#define OPKI_CAPTURE_SYSTEM_H

/* Interrupts, power, deferred work and memory. All belong to the task that is on the CPU. */
#include "filter.h"

#define POWER_TYPE_IDLE 1
#define POWER_TYPE_FREQUENCY 2
#define POWER_IDLE_EXIT ((u32)-1)

/* An interrupt handler's entry, or a softirq's raising. */
capture_inline void capture_named_irq(const struct capture *c, u32 type, int irq, const char *name)
{
	struct ring_slot slot;
	struct ki_irq_entry *r = record_begin_current(c, &slot, type, sizeof(*r));

	if (!r)
		return;
	r->irq = irq;
	r->pad = 0;
	__builtin_memset(r->name, 0, sizeof(r->name));
	capture_read_string(r->name, sizeof(r->name), name);
	record_end(c, &slot, sizeof(*r));
}

capture_inline void capture_irq_entry(const struct capture *c, int irq, struct irqaction *action)
{
	capture_named_irq(c, KI_IRQ_HANDLER_ENTRY, irq, peek(action->name));
}

capture_inline void capture_softirq_raise(const struct capture *c, u32 vec)
{
	static const char names[][16] = { "HI",	     "TIMER",	 "NET_TX",  "NET_RX",
					  "BLOCK",   "IRQ_POLL", "TASKLET", "SCHED",
					  "HRTIMER", "RCU",	 "" };

	capture_named_irq(c, KI_SOFTIRQ_RAISE, vec,
			  names[at_most(vec, sizeof(names) / sizeof(names[0]) - 1)]);
}

/* A struct ki_irq_exit; or with a ret of 0, a struct ki_vector. */
capture_inline void capture_vector(const struct capture *c, u32 type, int vector, int ret)
{
	struct ring_slot slot;
	struct ki_irq_exit *r = record_begin_current(c, &slot, type, sizeof(*r));

	if (!r)
		return;
	r->irq = vector;
	r->ret = ret;
	record_end(c, &slot, sizeof(*r));
}

capture_inline void capture_softirq_entry(const struct capture *c, u32 vector)
{
	capture_this_cpu(c)->softirq = vector;
	capture_vector(c, KI_SOFTIRQ_ENTRY, vector, 0);
}

/* A record that is no more than count words, up to three. */
capture_inline void capture_words(const struct capture *c, u32 type, u32 count, u64 first,
				  u64 second, u64 third)
{
	const u32 length = sizeof(struct ki_header) + count * sizeof(u64);
	struct ring_slot slot;
	struct ki_header *h = record_begin_current(c, &slot, type, length);
	u64 *words;

	if (!h)
		return;
	words = (u64 *)(h + 1);
	if (count > 0)
		words[0] = first;
	if (count > 1)
		words[1] = second;
	if (count > 2)
		words[2] = third;
	record_end(c, &slot, length);
}

capture_inline void capture_idle(const struct capture *c, u32 state)
{
	if (state == POWER_IDLE_EXIT)
		capture_words(c, KI_POWER_END, 0, 0, 0, 0);
	else
		capture_words(c, KI_POWER_START, 2, POWER_TYPE_IDLE, state, 0);
}

capture_inline void capture_frequency(const struct capture *c, u32 khz, u32 cpu)
{
	capture_words(c, KI_POWER_FREQ, 3, POWER_TYPE_FREQUENCY, khz, cpu);
}

capture_inline void capture_work_enqueue(const struct capture *c, u32 cpu, struct work_struct *work)
{
	capture_words(c, KI_WORKQUEUE_ENQUEUE, 2, (unsigned long)peek(work->func), cpu, 0);
}

capture_inline void capture_work_execute(const struct capture *c, struct work_struct *work)
{
	capture_words(c, KI_WORKQUEUE_EXECUTE, 1, (unsigned long)peek(work->func), 0, 0);
}

capture_inline void capture_tasklet(const struct capture *c, bool hi,
				    struct tasklet_struct *tasklet)
{
	capture_words(c, KI_TASKLET_ENQUEUE, 3, hi, (unsigned long)peek(tasklet->func),
		      peek(tasklet->data));
}

/* Called for each SYN that reaches a listening socket. */
capture_inline void capture_listen(const struct capture *c, struct sock *sk)
{
	if (peek(sk->sk_ack_backlog) > peek(sk->sk_max_ack_backlog))
		capture_words(c, KI_LISTEN_OVERFLOW, 1, peek(sk->__sk_common.skc_flags), 0, 0);
}

capture_inline void capture_page_cache(const struct capture *c, u32 type, void *page)
{
	struct ring_slot slot;
	struct ki_cache_insert *r = record_begin_current(
		c, &slot, type,
		type == KI_CACHE_EVICT ? sizeof(struct ki_cache_evict) + CAPTURE_STACK_BYTES :
					 sizeof(*r));
	struct inode *inode;

	if (!r)
		return;
	inode = peek(capture_page_mapping(page)->host);
	r->page = (unsigned long)page;
	r->dev = peek(peek(inode->i_sb)->s_dev);
	r->pad = 0;
	r->inode = peek(inode->i_ino);
	r->index = capture_page_index(page);
	if (type == KI_CACHE_EVICT)
		record_end_with_stack(c, &slot, sizeof(struct ki_cache_evict));
	else
		record_end(c, &slot, sizeof(*r));
}

capture_inline void capture_page_alloc(const struct capture *c, struct page *page, u32 order,
				       u32 flags, u32 migratetype)
{
	struct ring_slot slot;
	struct ki_page_alloc *r =
		record_begin_current(c, &slot, KI_MM_PAGE_ALLOC, sizeof(*r) + CAPTURE_STACK_BYTES);

	if (!r)
		return;
	r->page = page ? capture_pfn(page) : 0;
	r->order = order;
	r->flags = flags;
	r->migratetype = migratetype;
	r->pad = 0;
	record_end_with_stack(c, &slot, sizeof(*r));
}

capture_inline void capture_page_free(const struct capture *c, struct page *page, u32 order)
{
	struct ring_slot slot;
	struct ki_page_free *r =
		record_begin_current(c, &slot, KI_MM_PAGE_FREE, sizeof(*r) + CAPTURE_STACK_BYTES);

	if (!r)
		return;
	r->page = capture_pfn(page);
	r->order = order;
	r->pad = 0;
	record_end_with_stack(c, &slot, sizeof(*r));
}

#endif
