/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_CAPTURE_SCHED_H
#define OPKI_CAPTURE_SCHED_H

/* The scheduler's records, and the hardclock. */
#include "calls.h"
#include "filter.h"

/* The softirqs that tell where a wakeup came from. */
#define SOFTIRQS_OF_TIMERS (1 << 1 | 1 << 8)
#define SOFTIRQS_OF_NETWORK (1 << 2 | 1 << 3)
#define SOFTIRQS_OF_BLOCK (1 << 4 | 1 << 5)
#define HARD_INTERRUPT_BITS 0xff0000

/* -1 for what is no system call: an interrupt's vector, or a wild number. */
capture_inline s32 syscall_number(unsigned long orig_ax)
{
	return orig_ax < TRACE_MAX_SYSCALLS ? (s32)orig_ax : -1;
}

capture_inline u64 steal_since_last_switch(const struct capture *c)
{
	struct capture_cpu *cpu = capture_this_cpu(c);
	u64 before = cpu->steal_time, now = capture_steal_time();

	cpu->steal_time = now;
	return before ? now - before : 0;
}

/* Of a task that the trace does not follow, a switch record gives only the ids and the state. */
capture_inline void describe_prev(struct ki_switch *r, struct task_struct *prev, bool followed)
{
	struct mm_struct *mm = followed ? prev->mm : NULL;
	s64 rss = mm ? capture_rss(mm) : 0;

	__builtin_memset(r->prev_comm, 0, sizeof(r->prev_comm));
	if (followed || !prev->pid)
		capture_read_string(r->prev_comm, sizeof(r->prev_comm), prev->comm);
	if (mm)
		r->syscall = syscall_number(capture_user_regs(prev)->orig_ax);
	else
		r->syscall = followed ? 0 : -1;
	r->total_vm = mm ? mm->total_vm : 0;
	r->total_rss = rss > 0 ? rss : 0;
}

/* Where calls are not traced, this says on which descriptor or futex a task goes to sleep. */
capture_outline void record_sleep_call(const struct capture *c, struct task_struct *task,
				       const struct task_ids *ids)
{
	struct pt_regs *regs = capture_user_regs(task);
	s32 nr = syscall_number(regs->orig_ax);
	struct ki_syscall_enter *r;
	struct ring_slot slot;

	r = nr < 0 || !regs->ip ? NULL : record_begin(c, &slot, KI_SLEEP_CALL, *ids, sizeof(*r));
	if (!r)
		return;
	r->nr = nr;
	r->is32bit = call_is32bit(task);
	call_arguments(r->args, regs, call_is32bit(task));
	record_end(c, &slot, sizeof(*r));
}

/*
 * state is what the scheduler acted on: by now a waker on another CPU may have stored TASK_WAKING
 * in the task. But a task that a pending signal kept awake is running, whatever state says.
 */
capture_inline void capture_switch(const struct capture *c, bool preempted,
				   struct task_struct *prev, struct task_struct *next, u32 state)
{
	struct task_ids from, to;
	struct ring_slot slot;
	struct ki_switch *r;
	u64 depth = 0;
	bool followed;
	u32 length;

	if (!capture_enabled(c, KI_SCHED_SWITCH))
		return;
	from = task_ids(c, prev);
	to = task_ids(c, next);
	followed = follows(c, prev, from);
	if (!followed && !follows(c, next, to))
		return;
	if (preempted || !capture_task_state(prev))
		state = 0;
	if (followed && state && prev->mm && capture_enabled(c, KI_SLEEP_CALL) &&
	    !capture_enabled(c, KI_SYSCALL_ENTER)) {
		struct task_ids sleeper = from;

		record_sleep_call(c, prev, &sleeper);
	}
	r = record_begin(c, &slot, KI_SCHED_SWITCH, from,
			 sizeof(*r) + CAPTURE_STACK_BYTES + sizeof(struct ki_msr));
	if (!r)
		return;

	r->prev_state = state;
	r->irq_time = r->softirq_time = 0;
	r->prev_prio = prev->prio;
	r->next_tid = to.tid;
	r->next_pid = to.pid;
	r->next_policy = next->policy;
	r->next_prio = next->prio;
	r->pad = 0;
	r->steal_time = steal_since_last_switch(c);
	describe_prev(r, prev, followed);
	if (followed && from.tid)
		depth = record_throttled_stack(c, &r->h, r->stack);
	r->depth = depth;

	length = sizeof(*r) + depth * sizeof(u64);
	if (capture_state(c)->config.flags & TRACE_MSR) {
		capture_msr(c, (struct ki_msr *)(r->stack + depth));
		length += sizeof(struct ki_msr);
	}
	record_end(c, &slot, length);
}

capture_inline void capture_timer(const struct capture *c, bool begins)
{
	capture_this_cpu(c)->in_timer = begins;
}

capture_inline u32 wake_source(const struct capture *c, u32 preempt_count)
{
	const struct capture_cpu *cpu = capture_this_cpu(c);
	u32 softirq = preempt_count & HARD_INTERRUPT_BITS ? 0 : 1 << cpu->softirq % 16;

	if (softirq & SOFTIRQS_OF_NETWORK)
		return KI_WAKE_NETWORK;
	if (softirq & SOFTIRQS_OF_BLOCK)
		return KI_WAKE_BLOCK;
	return cpu->in_timer || (softirq & SOFTIRQS_OF_TIMERS) ? KI_WAKE_TIMER : KI_WAKE_OTHER;
}

/*
 * Called from sched_waking, which runs in the waker. sched_wakeup often runs in an interrupt on
 * the target's CPU instead, where the waker is unknown.
 */
capture_inline void capture_wakeup(const struct capture *c, struct task_struct *target)
{
	struct task_ids ids, waker;
	struct ring_slot slot;
	struct ki_wakeup *r;
	u32 count, length;
	s32 current_tid;

	if (!capture_enabled(c, KI_SCHED_WAKEUP))
		return;
	ids = task_ids(c, target);
	if (!follows(c, target, ids))
		return;
	waker = task_ids(c, capture_current());
	current_tid = waker.tid;
	count = capture_preempt_count();
	length = sizeof(*r);
	if (count & CAPTURE_INTERRUPT_BITS) {
		waker = (struct task_ids){ KI_INTERRUPT, KI_INTERRUPT };
		length += sizeof(struct ki_wakeup_origin);
	}
	r = record_begin(c, &slot, KI_SCHED_WAKEUP, waker, length);
	if (!r)
		return;
	r->target_tid = ids.tid;
	r->target_prio = target->prio;
	r->target_cpu = capture_task_cpu(target);
	r->success = 1;
	if (length > sizeof(*r))
		*(struct ki_wakeup_origin *)(r + 1) =
			(struct ki_wakeup_origin){ wake_source(c, count), current_tid };
	record_end(c, &slot, length);
}

capture_inline void capture_migrate(const struct capture *c, struct task_struct *target,
				    int dest_cpu)
{
	struct task_struct *mover = capture_current();
	struct ring_slot slot;
	struct ki_migrate *r;
	struct task_ids ids;

	if (!capture_enabled(c, KI_SCHED_MIGRATE_TASK))
		return;
	ids = task_ids(c, target);
	if (!follows(c, target, ids))
		return;
	r = record_begin(c, &slot, KI_SCHED_MIGRATE_TASK, actor_ids(c),
			 sizeof(*r) + CAPTURE_STACK_BYTES);
	if (!r)
		return;
	r->target_tid = ids.tid;
	r->target_prio = target->prio;
	r->orig_cpu = capture_task_cpu(target);
	r->dest_cpu = dest_cpu;
	r->depth = 0;
	if (follows(c, mover, task_ids(c, mover)))
		record_end_with_stack(c, &slot, sizeof(*r));
	else
		record_end(c, &slot, sizeof(*r));
}

/* From a timer interrupt. */
capture_inline void capture_hardclock(const struct capture *c, bool user_mode)
{
	struct ring_slot slot;
	struct ki_hardclock *r =
		record_begin_current(c, &slot, KI_HARDCLOCK, sizeof(*r) + CAPTURE_STACK_BYTES);
	u64 depth;

	if (!r)
		return;
	r->preempt_count = user_mode ? KI_USER_MODE : (s32)capture_preempt_count();
	r->pad = 0;
	r->depth = depth = record_stack(c, r->stack);
	record_end(c, &slot, sizeof(*r) + depth * sizeof(u64));
}

#endif
