// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/trace/result.h"

struct figure trace_task_label(const struct trace_task *task)
{
	struct figure label;

	if (*task->comm)
		snprintf(label.text, sizeof(label.text), "%s (%d)", task->comm, task->tid);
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
