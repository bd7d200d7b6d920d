/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "recording/ki/check.h"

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
	case KI_TASK_EXEC:
		return target_fault(((const struct ki_task_exec *)record)->old_tid, 0);
	case KI_SLEEP_CALL:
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

	const struct ki_type_info *info = ki_type_info(record->type);

	if (record->length < info->size)
		return "a record is too short for its type";
	if ((info->flags & KI_HAS_STACK) && ((const u64 *)record)[info->size / sizeof(u64) - 1] >
						    (record->length - info->size) / sizeof(u64))
		return "a record has an impossible stack depth";
	return field_fault(record);
}
