// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/trace/trace.h"

const char *const trace_state_names[TRACE_STATES] = { "run", "runq", "sleep", "unknown" };
const char *const trace_op_names[TRACE_OPS] = { "read", "write", "flush", "other" };
const char *const trace_cause_names[TRACE_CAUSES] = {
	NULL, "task", "disk", "network", "timer", "interrupt", "fault", "gc", "loop",
};

const char *trace_sleep_phrase(enum trace_cause cause)
{
	static const char *const phrases[TRACE_CAUSES] = {
		[CAUSE_NONE] = "slept, with no wakeup in the trace",
		[CAUSE_NETWORK] = "waited for the network",
		[CAUSE_TIMER] = "slept until a timer fired",
		[CAUSE_INTERRUPT] = "slept until an interrupt",
		[CAUSE_FAULT] = "waited for a page fault",
		[CAUSE_GC] = "waited in the garbage collector",
	};

	return phrases[cause] ?: "slept";
}

struct figure trace_task_label(const struct trace_task *task)
{
	struct figure label;

	if (*task->comm)
		snprintf(label.text, sizeof(label.text), "%s (%d)", task->comm, task->tid);
	else if (!task->tid)
		snprintf(label.text, sizeof(label.text), "untraced tasks");
	else
		snprintf(label.text, sizeof(label.text), "%stask %d",
			 task->followed ? "" : "untraced ", task->tid);
	return label;
}

struct figure trace_dev_text(u32 dev)
{
	struct figure text;

	snprintf(text.text, sizeof(text.text), "%u:%u", KI_DEV_MAJOR(dev), KI_DEV_MINOR(dev));
	return text;
}

struct trace_disk_op trace_disk_total(const struct trace_disk *disk)
{
	struct trace_disk_op total = { 0 };

	for (const struct trace_disk_op *op = disk->ops; op < disk->ops + TRACE_OPS; op++) {
		total.count += op->count;
		total.bytes += op->bytes;
		total.sequential += op->sequential;
		total.random += op->random;
		histogram_merge(&total.queue, &op->queue);
		histogram_merge(&total.service, &op->service);
		histogram_merge(&total.size, &op->size);
	}
	return total;
}

u64 trace_cpu_busy_ns(const struct trace_cpu *cpu)
{
	u64 busy = 0;

	for (int mode = 0; mode < TRACE_IDLE; mode++)
		busy += cpu->mode_ns[mode];
	return busy;
}

struct histogram trace_runq_total(const struct trace_result *result)
{
	struct histogram total = { 0 };

	for (size_t i = 0; i < result->cpus.count; i++)
		histogram_merge(&total, &result->cpus.items[i]->runq);
	return total;
}

u64 trace_tallies_count(const struct trace_tally *list)
{
	u64 count = 0;

	tally_for_each(list, tally)
		count += tally->count;
	return count;
}

u64 trace_tallies_weight(const struct trace_tally *list)
{
	u64 weight = 0;

	tally_for_each(list, tally)
		weight += tally->profile.weight;
	return weight;
}
