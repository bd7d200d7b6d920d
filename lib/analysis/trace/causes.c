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

/* What the records of interrupts, and the sleeper's call, suggest. */
static enum trace_cause guess_source(const struct trace *trace, const struct tracked_cpu *cpu,
				     const struct tracked_task *task)
{
	const struct trace_irq *irq = cpu->depth ? cpu->nest[cpu->depth - 1].irq : NULL;
	s32 softirq = irq && irq->kind == TRACE_IRQ_SOFT ? irq->number : -1;

	if (softirq == SOFTIRQ_NET_RX || softirq == SOFTIRQ_NET_TX)
		return CAUSE_NETWORK;
	if (softirq == SOFTIRQ_TIMER || softirq == SOFTIRQ_HRTIMER)
		return CAUSE_TIMER;
	/* No device can end these calls. */
	if (task->call.role == KI_ROLE_SLEEP || ki_role_is_futex(task->call.role))
		return CAUSE_TIMER;
	/* The local timer is the one common interrupt that has no record. */
	if (!irq && trace_has(trace, KI_IRQ_HANDLER_ENTRY) && trace_has(trace, KI_SOFTIRQ_ENTRY) &&
	    !trace_is_filtered(trace))
		return CAUSE_TIMER;
	return CAUSE_INTERRUPT;
}

/* Over loopback, the sender itself runs the receiver's interrupt. */
static bool is_sending(const struct trace *trace, const struct tracked_cpu *cpu,
		       const struct ki_wakeup_origin *origin)
{
	const struct tracked_task *task = cpu->task;
	enum ki_role role;

	if (!task || !task->pub.followed || (origin && origin->tid != task->pub.tid))
		return false;
	/* Without its calls, a sender cannot be told from a task that a device interrupted. */
	if (!trace_tells_modes(&trace->result))
		return origin && task->sends_on_loopback;
	role = call_role(task);
	return role == KI_ROLE_WRITE || role == KI_ROLE_SEND_MANY || role == KI_ROLE_COPY ||
	       role == KI_ROLE_CONNECT || role == KI_ROLE_CLOSE;
}

static enum trace_cause interrupt_cause(const struct trace *trace, const struct tracked_cpu *cpu,
					const struct tracked_task *task,
					const struct ki_wakeup_origin *origin)
{
	u32 source = origin ? origin->source : KI_WAKE_OTHER;
	enum trace_cause cause;

	if (source == KI_WAKE_TIMER)
		return CAUSE_TIMER;
	if (source != KI_WAKE_NETWORK && cpu->completed &&
	    trace->now - cpu->completed < COMPLETION_NS)
		return CAUSE_DISK;
	if (source == KI_WAKE_BLOCK)
		return CAUSE_DISK;
	cause = source == KI_WAKE_NETWORK ? CAUSE_NETWORK : guess_source(trace, cpu, task);
	return cause == CAUSE_NETWORK && is_sending(trace, cpu, origin) ? CAUSE_TASK : cause;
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
	return cause == CAUSE_INTERRUPT && task->io_completed && task->call.role == KI_ROLE_SYNC;
}

void cause_find(const struct trace *trace, const struct tracked_cpu *cpu,
		const struct tracked_task *task, const struct ki_wakeup *record,
		struct trace_interval *sleep)
{
	bool by_task = record->h.tid > 0 && cpu->task;

	sleep->cause =
		by_task ? CAUSE_TASK : interrupt_cause(trace, cpu, task, ki_wakeup_origin(record));
	sleep->dev = cpu->completed ? cpu->completed_dev : task->io_dev;
	if (task->blocked && waited_for_own_disk(trace, task, sleep->cause)) {
		sleep->cause = CAUSE_DISK;
		sleep->dev = task->io_dev;
	}
	sleep->waker = sleep->cause == CAUSE_TASK ? &cpu->task->pub : NULL;
}
