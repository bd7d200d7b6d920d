/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "recording/ki/types.h"

#include <string.h>

#include "base/text.h"

static const char *const type_names[KI_NR_TYPES] = {
	[KI_SCHED_SWITCH] = "sched_switch",
	[KI_SCHED_WAKEUP] = "sched_wakeup",
	[KI_BLOCK_RQ_INSERT] = "block_rq_insert",
	[KI_BLOCK_RQ_ISSUE] = "block_rq_issue",
	[KI_BLOCK_RQ_COMPLETE] = "block_rq_complete",
	[KI_BLOCK_RQ_ABORT] = "block_rq_abort",
	[KI_BLOCK_RQ_REQUEUE] = "block_rq_requeue",
	[KI_HARDCLOCK] = "hardclock",
	[KI_SYSCALL_ENTER] = "syscall_enter",
	[KI_SYSCALL_EXIT] = "syscall_exit",
	[KI_POWER_START] = "power_start",
	[KI_POWER_END] = "power_end",
	[KI_POWER_FREQ] = "power_freq",
	[KI_SCHED_MIGRATE_TASK] = "sched_migrate_task",
	[KI_IRQ_HANDLER_ENTRY] = "irq_handler_entry",
	[KI_IRQ_HANDLER_EXIT] = "irq_handler_exit",
	[KI_SOFTIRQ_ENTRY] = "softirq_entry",
	[KI_SOFTIRQ_EXIT] = "softirq_exit",
	[KI_SOFTIRQ_RAISE] = "softirq_raise",
	[KI_SCSI_DISPATCH_CMD_START] = "scsi_dispatch_cmd_start",
	[KI_SCSI_DISPATCH_CMD_DONE] = "scsi_dispatch_cmd_done",
	[KI_LISTEN_OVERFLOW] = "listen_overflow",
	[KI_STARTUP] = "startup",
	[KI_CALL_FUNCTION_ENTRY] = "call_function_entry",
	[KI_CALL_FUNCTION_EXIT] = "call_function_exit",
	[KI_FILEMAP_FAULT] = "filemap_fault",
	[KI_WORKQUEUE_ENQUEUE] = "workqueue_enqueue",
	[KI_WORKQUEUE_EXECUTE] = "workqueue_execute",
	[KI_TASKLET_ENQUEUE] = "tasklet_enqueue",
	[KI_CACHE_INSERT] = "cache_insert",
	[KI_CACHE_EVICT] = "cache_evict",
	[KI_MM_PAGE_ALLOC] = "mm_page_alloc",
	[KI_MM_PAGE_FREE] = "mm_page_free",
	[KI_CALL_FUNCTION_SINGLE_ENTRY] = "call_function_single_entry",
	[KI_CALL_FUNCTION_SINGLE_EXIT] = "call_function_single_exit",
};

#define SPAN(first, last) (KI_BIT((last) + 1) - KI_BIT(first))

static const struct {
	const char *name;
	u64 mask;
} groups[] = {
	{ "default", KI_DEFAULT_TYPES },
	{ "all", KI_ALL_TYPES },
	{ "sched", SPAN(KI_SCHED_SWITCH, KI_SCHED_WAKEUP) | KI_BIT(KI_SCHED_MIGRATE_TASK) },
	{ "block", SPAN(KI_BLOCK_RQ_INSERT, KI_BLOCK_RQ_COMPLETE) | KI_BIT(KI_BLOCK_RQ_REQUEUE) },
	{ "syscall", SPAN(KI_SYSCALL_ENTER, KI_SYSCALL_EXIT) },
	{ "power", SPAN(KI_POWER_START, KI_POWER_FREQ) },
	{ "irq", SPAN(KI_IRQ_HANDLER_ENTRY, KI_IRQ_HANDLER_EXIT) },
	{ "softirq", SPAN(KI_SOFTIRQ_ENTRY, KI_SOFTIRQ_RAISE) },
	{ "scsi", SPAN(KI_SCSI_DISPATCH_CMD_START, KI_SCSI_DISPATCH_CMD_DONE) },
	{ "call_function",
	  SPAN(KI_CALL_FUNCTION_ENTRY, KI_CALL_FUNCTION_EXIT) |
		  SPAN(KI_CALL_FUNCTION_SINGLE_ENTRY, KI_CALL_FUNCTION_SINGLE_EXIT) },
	{ "workqueue", SPAN(KI_WORKQUEUE_ENQUEUE, KI_WORKQUEUE_EXECUTE) },
	{ "cache", SPAN(KI_CACHE_INSERT, KI_CACHE_EVICT) },
	{ "mm", SPAN(KI_MM_PAGE_ALLOC, KI_MM_PAGE_FREE) },
};

const char *ki_type_name(u32 type)
{
	return type < KI_NR_TYPES ? type_names[type] : NULL;
}

struct match {
	const char *name;
	u64 mask;
	unsigned int distance;
};

static void consider(struct match *best, const char *word, const char *name, u64 mask)
{
	unsigned int distance = text_distance(word, name);

	if (distance < best->distance)
		*best = (struct match){ name, mask, distance };
}

static struct match nearest(const char *word)
{
	struct match best = { .distance = ~0U };

	for (size_t i = 0; i < ARRAY_SIZE(groups); i++)
		consider(&best, word, groups[i].name, groups[i].mask);
	for (u32 type = 1; type < KI_NR_TYPES; type++)
		consider(&best, word, type_names[type], KI_BIT(type));
	return best;
}

int ki_types_parse(const char *what, const char *text, u64 *mask, struct err *err)
{
	__auto_free char *copy = strdup(text);
	char *rest = copy, *word;
	u64 types = 0;

	if (!copy)
		return fail_memory(err);
	while ((word = strtok_r(rest, ", \t", &rest))) {
		struct match match = nearest(word);

		if (match.distance)
			return fail(
				err, -EINVAL,
				"%s: no record type is called '%s'; the nearest is '%s', and 'man likitrace' lists them",
				what, word, match.name);
		types |= match.mask;
	}
	if (!types)
		return fail(
			err, -EINVAL,
			"%s: no record type is given; use 'default', 'all' or names such as 'sched_switch'",
			what);
	*mask = types;
	return 0;
}
