/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_CAPTURE_RECORD_H
#define OPKI_CAPTURE_RECORD_H

/*
 * The record fillers are written once, for the module, BPF and the unit tests. Each of those
 * declares the kernel's structures, a struct capture, capture_has_field(type, field),
 * capture_offset(type, field) and capture_switch_state(c, prev, state), and defines the primitives
 * below.
 *
 * A task's own fields are read directly, and all else through peek(). Bounds that look needless
 * are there for the BPF verifier.
 */
#include "state.h"

/* Tells sparse that a cast drops one of the kernel's annotations on purpose. */
#ifndef __force
#define __force
#endif

#define capture_inline static inline __attribute__((always_inline))
#define capture_outline static __attribute__((__noinline__, unused))

capture_inline struct capture_state *capture_state(const struct capture *c);
capture_inline u8 *capture_marks(const struct capture *c); /* TRACE_ID_LIMIT of them */
capture_inline struct ring *capture_ring(const struct capture *c); /* this CPU's, or NULL */
capture_inline u32 capture_ring_size(const struct capture *c);
/* Constants in BPF, where the verifier then skips the longest paths of every program. */
capture_inline u32 capture_pid_namespace(const struct capture *c);
capture_inline u64 capture_cgroup(const struct capture *c);
capture_inline void capture_wake(const struct capture *c);
capture_inline u64 capture_clock(void);
capture_inline u32 capture_cpu(void);
capture_inline struct task_struct *capture_current(void);
capture_inline u32 capture_preempt_count(void); /* in the layout of Linux 6 */
capture_inline u64 capture_steal_time(void);
capture_inline struct pt_regs *capture_user_regs(struct task_struct *task);
capture_inline s64 capture_rss(struct mm_struct *mm);
capture_inline u64 capture_pfn(struct page *page);
capture_inline void capture_msr(const struct capture *c, struct ki_msr *counters);
capture_inline struct request *capture_scsi_request(struct scsi_cmnd *cmd);

/* Fields that kernels keep in different places. */
capture_inline u32 capture_task_state(struct task_struct *task);
capture_inline u32 capture_task_cpu(struct task_struct *task);
capture_inline struct gendisk *capture_request_disk(struct request *rq);
capture_inline u8 *capture_scsi_command(struct scsi_cmnd *cmd);
capture_inline u8 capture_tcp_nonagle(struct tcp_sock *tcp); /* a bit field */
/* page is a struct folio on kernels that have those. */
capture_inline struct address_space *capture_page_mapping(void *page);
capture_inline u64 capture_page_index(void *page);

/* These never fault. They return false, having stored zeros, if the source cannot be read. */
capture_inline bool capture_read(void *to, u64 size, const void *from);
capture_inline bool capture_read_user(void *to, u64 size, u64 from);
/* These return the bytes stored, with the NUL that always ends them; or less than 1. */
capture_inline long capture_read_string(char *to, u64 size, const char *from);
capture_inline long capture_read_user_string(char *to, u64 size, u64 from);
/* Fills in the parts of a struct trace_file_name, and returns their size. */
capture_inline u64 capture_path(struct trace_file_name *name, struct file *file);
/* These return the frames stored. most is over 32. */
capture_inline u64 capture_kernel_stack(const struct capture *c, u64 *frames, u64 most);
capture_inline u64 capture_user_stack(const struct capture *c, u64 *frames, u64 most);

/* Each copy has a name of its own, because one peek() is often inside another. */
#define peek(field) peek_numbered(field, __COUNTER__)
#define peek_numbered(field, number) peek_as(field, number)
#define peek_as(field, n)                                          \
	({                                                         \
		typeof((void)0, field) copy##n;                    \
		capture_read(&copy##n, sizeof(copy##n), &(field)); \
		copy##n;                                           \
	})

/* For a filler that some hooks give a pointer that can be followed, and others one that cannot. */
#define fetch(direct, field) ((direct) ? (field) : peek(field))

/* A field in a copy of the start of a structure. In BPF one read of several fields saves calls. */
#define field_in(copy, type, field) \
	(*(typeof(((type *)0)->field) *)((u8 *)(copy) + capture_offset(type, field)))

/* Keeps the compiler from testing one copy of a value and using another. */
capture_inline unsigned long at_most(unsigned long value, unsigned long most)
{
	__asm__ __volatile__("" : "+r"(value));
	if (value > most)
		value = most;
	__asm__ __volatile__("" : "+r"(value));
	return value;
}

#define CAPTURE_STACK_BYTES (KI_MAX_STACK * sizeof(u64))
#define CAPTURE_KERNEL_FRAMES 64

/* Bits of the preempt count: serving a softirq, and any hard interrupt or NMI. */
#define CAPTURE_INTERRUPT_BITS 0xff0100

capture_inline bool capture_in_interrupt(void)
{
	return capture_preempt_count() & CAPTURE_INTERRUPT_BITS;
}

capture_inline bool capture_enabled(const struct capture *c, u32 type)
{
	return capture_state(c)->config.types & KI_BIT(type);
}

capture_inline struct capture_cpu *capture_this_cpu(const struct capture *c)
{
	return &capture_state(c)->cpus[capture_cpu() % KI_MAX_CPUS];
}

/*
 * Begins a record of at most span bytes. NULL if there is no room; only a real one is a loss. Give
 * the exact size where it is known: handing back the rest takes an atomic exchange, which in BPF
 * waits for the record's stores to miss the cache.
 */
capture_inline void *record_begin(const struct capture *c, struct ring_slot *slot, u32 type,
				  struct task_ids ids, u32 span)
{
	struct ring *ring = capture_ring(c);

	if (!ring)
		return NULL;
	if (!ring_reserve(slot, ring, capture_ring_size(c), span, capture_clock)) {
		if (type != TRACE_FILE_NAME)
			ring_count_loss(ring);
		return NULL;
	}
	slot->record->type = type;
	slot->record->tid = ids.tid;
	slot->record->pid = ids.pid;
	return slot->record;
}

capture_inline void record_end(const struct capture *c, const struct ring_slot *slot, u32 length)
{
	if (ring_commit(slot, capture_ring_size(c), length))
		capture_wake(c);
}

/* At any alignment. */
capture_inline void put_zero_word(u8 *to)
{
	((struct { u64 word; } __attribute__((__packed__)) *)to)->word = 0;
}

/* Ends a record whose last part has any size, padding it with zeros. Begin it 8 bytes longer. */
capture_inline void record_end_padded(const struct capture *c, const struct ring_slot *slot,
				      u32 length)
{
	length = at_most(length, TRACE_MAX_RECORD - sizeof(u64));
	put_zero_word((u8 *)slot->record + length);
	record_end(c, slot, KI_ROUND(length));
}

/* Returns the depth, markers included. An empty part has no marker. */
capture_outline u64 record_stack(const struct capture *c, u64 *stack)
{
	u64 depth = capture_kernel_stack(c, stack + 1, CAPTURE_KERNEL_FRAMES);
	u64 user = 0;

	stack[0] = KI_STACK_KERNEL;
	depth = at_most(depth ? depth + 1 : 0, CAPTURE_KERNEL_FRAMES + 1);
	stack[depth] = KI_STACK_USER;
	if (capture_current()->mm)
		user = capture_user_stack(c, stack + depth + 1, KI_MAX_STACK - 1 - depth);
	return at_most(user ? depth + 1 + user : depth, KI_MAX_STACK);
}

/* As record_stack(), but 0 if this CPU took a stack too recently. */
capture_inline u64 record_throttled_stack(const struct capture *c, const struct ki_header *h,
					  u64 *stack)
{
	u64 interval = capture_state(c)->config.stack_interval;

	if (interval) {
		struct capture_cpu *cpu = capture_this_cpu(c);

		if (h->time - cpu->stack_time < interval)
			return 0;
		cpu->stack_time = h->time;
	}
	return record_stack(c, stack);
}

/* Ends a record whose fixed part, of size bytes, ends with the depth of a stack. */
capture_inline void record_end_with_stack(const struct capture *c, const struct ring_slot *slot,
					  u32 size)
{
	u64 *stack = (u64 *)((u8 *)slot->record + size);
	u64 depth = record_throttled_stack(c, (struct ki_header *)slot->record, stack);

	stack[-1] = depth;
	record_end(c, slot, size + depth * sizeof(u64));
}

#endif
