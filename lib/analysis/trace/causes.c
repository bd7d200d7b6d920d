// SPDX-License-Identifier: GPL-2.0-or-later
/* What ended a sleep: another task, a disk, the network, a timer, or some other interrupt. */
#include "analysis/trace/state.h"

/* A wakeup this soon after a disk's completion is its result. */
#define COMPLETION_NS (2 * NS_PER_MS)

enum softirq {
	SOFTIRQ_TIMER = 1,
	SOFTIRQ_NET_TX,
	SOFTIRQ_NET_RX,
	SOFTIRQ_HRTIMER = 8
};

static enum trace_cause interrupt_cause(const struct trace *trace, const struct tracked_cpu *cpu,
					const struct tracked_task *task)
{
	const struct trace_irq *irq = cpu->depth ? cpu->nest[cpu->depth - 1].irq : NULL;
	s32 softirq = irq && irq->kind == TRACE_IRQ_SOFT ? irq->number : -1;

	if (cpu->completed && trace->now - cpu->completed < COMPLETION_NS)
		return CAUSE_DISK;
	/* Over loopback, the sender itself runs the receiver's interrupt. */
	if (softirq == SOFTIRQ_NET_RX && cpu->task && call_role(cpu->task) == KI_ROLE_WRITE)
		return CAUSE_TASK;
	if (softirq == SOFTIRQ_NET_RX || softirq == SOFTIRQ_NET_TX)
		return CAUSE_NETWORK;
	if (softirq == SOFTIRQ_TIMER || softirq == SOFTIRQ_HRTIMER)
		return CAUSE_TIMER;
	/* No device can end these calls. */
	if (call_role(task) == KI_ROLE_SLEEP || ki_role_is_futex(call_role(task)))
		return CAUSE_TIMER;
	/* The local timer is the one common interrupt that has no record. */
	if (!irq && trace_has(trace, KI_IRQ_HANDLER_ENTRY) && trace_has(trace, KI_SOFTIRQ_ENTRY) &&
	    !trace_is_filtered(trace))
		return CAUSE_TIMER;
	return CAUSE_INTERRUPT;
}

/*
 * A worker thread often passes a completion on. And the journal's requests are not the task's own,
 * so a filtered trace has only the interrupt that ends them.
 */
static bool waited_for_own_disk(const struct trace *trace, const struct tracked_task *task,
				enum trace_cause cause)
{
	if (task->io_completed > task->since && trace->now - task->io_completed < COMPLETION_NS)
		return true;
	return cause == CAUSE_INTERRUPT && task->io_completed && call_role(task) == KI_ROLE_SYNC;
}

void cause_find(const struct trace *trace, const struct tracked_cpu *cpu,
		const struct tracked_task *task, const struct ki_wakeup *record,
		struct trace_interval *sleep)
{
	bool by_task = record->h.tid > 0 && cpu->task;

	sleep->cause = by_task ? CAUSE_TASK : interrupt_cause(trace, cpu, task);
	sleep->dev = cpu->completed_dev;
	if (task->blocked && waited_for_own_disk(trace, task, sleep->cause)) {
		sleep->cause = CAUSE_DISK;
		sleep->dev = task->io_dev;
	}
	sleep->waker = sleep->cause == CAUSE_TASK ? &cpu->task->pub : NULL;
}
