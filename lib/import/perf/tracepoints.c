// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/perf/tracepoints.h"

#include "recording/ki/batch.h"
#include "recording/ki/kernel.h"

/* Bits of common_flags. */
#define IN_HARD_INTERRUPT 0x08
#define IN_SOFT_INTERRUPT 0x10

#define SECTOR_SIZE 512

struct field_copy {
	const char *name;
	u16 offset; /* in the record */
	u16 size;
};

struct tracepoint_kind {
	const char *name;
	enum ki_type type;
	u32 length;
	struct field_copy fields[TRACEPOINT_MAX_FIELDS];
};

#define LENGTH(member) sizeof(((union trace_record *)0)->member)
#define FIELD(name, member)                                                \
	{                                                                  \
		name, offsetof(union trace_record, member), LENGTH(member) \
	}
#define WAKEUP(name)                                                                        \
	{                                                                                   \
		name, KI_SCHED_WAKEUP, LENGTH(wakeup),                                      \
		{                                                                           \
			FIELD("pid", wakeup.target_tid), FIELD("prio", wakeup.target_prio), \
				FIELD("target_cpu", wakeup.target_cpu)                      \
		}                                                                           \
	}
/* NOLINTBEGIN(bugprone-macro-parentheses): member is the name of one */
#define BLOCK(name, type, member)                                               \
	{                                                                       \
		name, type, LENGTH(member),                                     \
		{                                                               \
			FIELD("dev", block.dev), FIELD("sector", block.sector), \
				FIELD("nr_sector", member.size.nr_sectors)      \
		}                                                               \
	}
/* NOLINTEND(bugprone-macro-parentheses) */

static const struct tracepoint_kind kinds[] = {
	{ "sched:sched_switch",
	  KI_SCHED_SWITCH,
	  LENGTH(sched_switch),
	  { FIELD("prev_pid", h.tid), FIELD("prev_comm", sched_switch.prev_comm),
	    FIELD("prev_prio", sched_switch.prev_prio),
	    FIELD("prev_state", sched_switch.prev_state), FIELD("next_pid", sched_switch.next_tid),
	    FIELD("next_prio", sched_switch.next_prio) } },
	WAKEUP("sched:sched_waking"),
	WAKEUP("sched:sched_wakeup"),
	WAKEUP("sched:sched_wakeup_new"),
	{ "sched:sched_migrate_task",
	  KI_SCHED_MIGRATE_TASK,
	  LENGTH(migrate),
	  { FIELD("pid", migrate.target_tid), FIELD("prio", migrate.target_prio),
	    FIELD("orig_cpu", migrate.orig_cpu), FIELD("dest_cpu", migrate.dest_cpu) } },
	{ "raw_syscalls:sys_enter",
	  KI_SYSCALL_ENTER,
	  LENGTH(enter),
	  { FIELD("id", enter.nr), FIELD("args", enter.args) } },
	{ "raw_syscalls:sys_exit",
	  KI_SYSCALL_EXIT,
	  LENGTH(exit),
	  { FIELD("id", exit.nr), FIELD("ret", exit.ret) } },
	{ "irq:irq_handler_entry",
	  KI_IRQ_HANDLER_ENTRY,
	  LENGTH(irq_entry),
	  { FIELD("irq", irq_entry.irq), FIELD("name", irq_entry.name) } },
	{ "irq:irq_handler_exit",
	  KI_IRQ_HANDLER_EXIT,
	  LENGTH(irq_exit),
	  { FIELD("irq", irq_exit.irq), FIELD("ret", irq_exit.ret) } },
	{ "irq:softirq_entry", KI_SOFTIRQ_ENTRY, LENGTH(vector), { FIELD("vec", vector.vec) } },
	{ "irq:softirq_exit", KI_SOFTIRQ_EXIT, LENGTH(vector), { FIELD("vec", vector.vec) } },
	BLOCK("block:block_rq_insert", KI_BLOCK_RQ_INSERT, insert),
	BLOCK("block:block_rq_issue", KI_BLOCK_RQ_ISSUE, issue),
	BLOCK("block:block_rq_complete", KI_BLOCK_RQ_COMPLETE, complete),
	BLOCK("block:block_rq_requeue", KI_BLOCK_RQ_REQUEUE, complete),
};

static bool is_block(enum ki_type type)
{
	return type >= KI_BLOCK_RQ_INSERT && type <= KI_BLOCK_RQ_REQUEUE;
}

static bool is_system_call(enum ki_type type)
{
	return type == KI_SYSCALL_ENTER || type == KI_SYSCALL_EXIT;
}

static bool has_every_hit(const struct perf_event_attr *attr)
{
	const u64 needed = PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_RAW;

	return !attr->freq && attr->sample_period == 1 && (attr->sample_type & needed) == needed;
}

bool tracepoint_bind(struct tracepoint *tracepoint, const struct perf_file *file,
		     const struct perf_file_event *event)
{
	const struct tracepoint_kind *kind = kinds, *end = kinds + ARRAY_SIZE(kinds);
	struct tracepoint_format format;
	struct tracepoint bound = { 0 };

	*tracepoint = bound;
	if (!has_every_hit(&event->attr) || !tracepoint_format_find(file, event, &format))
		return false;
	while (kind < end && strcmp(kind->name, format.name))
		kind++;
	if (kind == end)
		return false;
	bound = (struct tracepoint){ kind, kind->name, kind->type };
	bound.flags = tracepoint_field_find(&format, "common_flags");
	bound.tid = tracepoint_field_find(&format, "common_pid");
	bound.operation = tracepoint_field_find(&format, "rwbs");
	for (size_t i = 0; i < TRACEPOINT_MAX_FIELDS && kind->fields[i].name; i++) {
		bound.fields[i] = tracepoint_field_find(&format, kind->fields[i].name);
		if (!bound.fields[i].size)
			return false;
	}
	/* A 32-bit kernel's arguments and results are narrower than the record's. */
	if (is_system_call(kind->type) && bound.fields[0].size != sizeof(u64))
		return false;
	/* Before 4.10 the bits of a request's operation moved from release to release. */
	if (is_block(kind->type) && ki_kernel_parse(file->manifest->kernel) < KI_KERNEL(4, 10))
		return false;
	*tracepoint = bound;
	return true;
}

s64 task_state_dead(u32 kernel)
{
	return kernel >= KI_KERNEL(4, 14) ? 0x80 : 0x40;
}

/* Since 4.14 the tracepoint has the bit of ps's letter. ki.bin has the scheduler's own state. */
static s64 scheduler_state(u32 kernel, s64 reported)
{
	enum {
		SLEEPING = 0x01,
		EXITED = 0x10 | 0x20,
		PARKED = 0x40,
		IDLE = 0x80,
		PREEMPTED = 0x100,
		OLD_STATES = 0x1ff,
		SCHEDULER_IDLE = 0x402,
	};

	if (kernel < KI_KERNEL(4, 14))
		return reported & OLD_STATES ? reported : 0;
	if (reported & PREEMPTED)
		return 0;
	if (reported & EXITED)
		return task_state_dead(kernel);
	return reported & IDLE ? SCHEDULER_IDLE : reported & PARKED ? SLEEPING : reported;
}

/* The letters are an F for a flush that comes first, then the operation, then other flags. */
static enum ki_block_op block_operation(struct cursor letters)
{
	char text[3] = "";
	char letter;

	cursor_copy(letters, text, sizeof(text) - 1);
	letter = text[text[0] == 'F' && text[1] && strchr("RWDFN", text[1])];
	return letter == 'R' ? KI_OP_READ :
	       letter == 'W' ? KI_OP_WRITE :
	       letter == 'F' ? KI_OP_FLUSH :
	       letter == 'D' ? KI_OP_DISCARD :
			       KI_OP_OTHER;
}

static u64 number_of(struct tracepoint_field field, struct cursor raw)
{
	u64 number;

	cursor_copy(tracepoint_field_value(field, raw), &number, sizeof(number));
	return number;
}

static void adjust(const struct tracepoint *tracepoint, struct cursor raw, u32 kernel,
		   union trace_record *record)
{
	enum ki_type type = tracepoint->type;

	if (type == KI_SCHED_SWITCH) {
		record->sched_switch.prev_state =
			scheduler_state(kernel, record->sched_switch.prev_state);
	} else if (type == KI_SCHED_WAKEUP) {
		record->wakeup.success = 1;
	} else if (is_system_call(type) && (u32)record->enter.nr >= KI_SYSCALL_LIMIT) {
		record->enter.nr = -1;
	} else if (is_block(type)) {
		struct ki_block_size *size =
			(void *)((u8 *)record + record->h.length - sizeof(*size));

		record->block.cmd_flags =
			block_operation(tracepoint_field_value(tracepoint->operation, raw));
		size->bytes = type == KI_BLOCK_RQ_REQUEUE ? 0 : size->nr_sectors * SECTOR_SIZE;
	}
}

bool tracepoint_fill(const struct tracepoint *tracepoint, struct cursor raw, u32 kernel,
		     union trace_record *record)
{
	const struct tracepoint_kind *kind = tracepoint->kind;
	bool in_interrupt =
		number_of(tracepoint->flags, raw) & (IN_HARD_INTERRUPT | IN_SOFT_INTERRUPT);

	memset(record, 0, kind->length);
	record->h.type = kind->type;
	record->h.length = kind->length;
	record->h.tid = in_interrupt ? KI_INTERRUPT : (s32)number_of(tracepoint->tid, raw);
	for (size_t i = 0; i < TRACEPOINT_MAX_FIELDS && kind->fields[i].name; i++) {
		struct cursor value = tracepoint_field_value(tracepoint->fields[i], raw);

		if (value.failed)
			return false;
		cursor_copy(value, (u8 *)record + kind->fields[i].offset, kind->fields[i].size);
	}
	adjust(tracepoint, raw, kernel, record);
	return true;
}
