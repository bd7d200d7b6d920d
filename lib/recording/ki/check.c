/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "recording/ki/check.h"

#define PLAIN(name)                        \
	{                                  \
		sizeof(struct name), false \
	}
#define STACK(name)                       \
	{                                 \
		sizeof(struct name), true \
	}

const struct ki_layout ki_layouts[KI_NR_TYPES] = {
	[KI_SCHED_SWITCH] = STACK(ki_switch),
	[KI_SCHED_WAKEUP] = PLAIN(ki_wakeup),
	[KI_BLOCK_RQ_INSERT] = PLAIN(ki_block_insert),
	[KI_BLOCK_RQ_ISSUE] = PLAIN(ki_block_issue),
	[KI_BLOCK_RQ_COMPLETE] = PLAIN(ki_block_complete),
	[KI_BLOCK_RQ_ABORT] = PLAIN(ki_block_complete),
	[KI_BLOCK_RQ_REQUEUE] = PLAIN(ki_block_complete),
	[KI_HARDCLOCK] = STACK(ki_hardclock),
	[KI_SYSCALL_ENTER] = PLAIN(ki_syscall_enter),
	[KI_SYSCALL_EXIT] = PLAIN(ki_syscall_exit),
	[KI_POWER_START] = PLAIN(ki_power_start),
	[KI_POWER_END] = PLAIN(ki_header),
	[KI_POWER_FREQ] = PLAIN(ki_power_freq),
	[KI_SCHED_MIGRATE_TASK] = STACK(ki_migrate),
	[KI_IRQ_HANDLER_ENTRY] = PLAIN(ki_irq_entry),
	[KI_IRQ_HANDLER_EXIT] = PLAIN(ki_irq_exit),
	[KI_SOFTIRQ_ENTRY] = PLAIN(ki_vector),
	[KI_SOFTIRQ_EXIT] = PLAIN(ki_vector),
	[KI_SOFTIRQ_RAISE] = PLAIN(ki_irq_entry),
	[KI_SCSI_DISPATCH_CMD_START] = PLAIN(ki_scsi_start),
	[KI_SCSI_DISPATCH_CMD_DONE] = PLAIN(ki_scsi_done),
	[KI_LISTEN_OVERFLOW] = PLAIN(ki_listen_overflow),
	[KI_STARTUP] = PLAIN(ki_startup),
	[KI_CALL_FUNCTION_ENTRY] = PLAIN(ki_vector),
	[KI_CALL_FUNCTION_EXIT] = PLAIN(ki_vector),
	[KI_FILEMAP_FAULT] = PLAIN(ki_filemap_fault),
	[KI_WORKQUEUE_ENQUEUE] = PLAIN(ki_workqueue_enqueue),
	[KI_WORKQUEUE_EXECUTE] = PLAIN(ki_workqueue_execute),
	[KI_TASKLET_ENQUEUE] = PLAIN(ki_tasklet_enqueue),
	[KI_CACHE_INSERT] = PLAIN(ki_cache_insert),
	[KI_CACHE_EVICT] = STACK(ki_cache_evict),
	[KI_MM_PAGE_ALLOC] = STACK(ki_page_alloc),
	[KI_MM_PAGE_FREE] = STACK(ki_page_free),
	[KI_CALL_FUNCTION_SINGLE_ENTRY] = PLAIN(ki_vector),
	[KI_CALL_FUNCTION_SINGLE_EXIT] = PLAIN(ki_vector),
};

static const char *target_fault(s32 tid, s64 cpu)
{
	if (ki_wild_tid(tid))
		return "a record has an impossible thread or process id";
	return ki_wild_cpu(cpu) ? "a record has an impossible CPU number" : NULL;
}

static const char *field_fault(const struct ki_header *record)
{
	const struct ki_switch *sw = (const void *)record;
	const struct ki_wakeup *wakeup = (const void *)record;
	const struct ki_migrate *migrate = (const void *)record;
	const struct ki_syscall_exit *call = (const void *)record;

	switch (record->type) {
	case KI_SCHED_SWITCH:
		return target_fault(sw->next_tid, 0) ?: target_fault(sw->next_pid, 0);
	case KI_SCHED_WAKEUP:
		return target_fault(wakeup->target_tid, wakeup->target_cpu);
	case KI_SCHED_MIGRATE_TASK:
		return target_fault(migrate->target_tid, migrate->orig_cpu) ?:
			       target_fault(0, migrate->dest_cpu);
	case KI_POWER_FREQ:
		return target_fault(0, ((const struct ki_power_freq *)record)->target_cpu);
	case KI_SYSCALL_ENTER:
	case KI_SYSCALL_EXIT:
		return call->nr < -1 || call->nr >= KI_SYSCALL_LIMIT ?
			       "a record has an impossible system call number" :
			       NULL;
	default:
		return NULL;
	}
}

const char *ki_body_fault(const struct ki_header *record)
{
	if (!record->type || record->type >= KI_TYPE_LIMIT)
		return "a record has an impossible type";
	if (record->type >= KI_NR_TYPES)
		return NULL;

	struct ki_layout layout = ki_layouts[record->type];

	if (record->length < layout.size)
		return "a record is too short for its type";
	if (layout.has_stack && ((const u64 *)record)[layout.size / sizeof(u64) - 1] >
					(record->length - layout.size) / sizeof(u64))
		return "a record has an impossible stack depth";
	return field_fault(record);
}
