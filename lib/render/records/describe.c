// SPDX-License-Identifier: GPL-2.0-or-later
#include "render/records/describe.h"

#include "recording/ki/kernel.h"
#include "recording/ki/record.h"
#include "recording/ki/types.h"
#include "render/records/calls.h"
#include "render/records/constants.h"

#define JSON_START "{\"schema\":1"
#define REMEMBERED_CPUS 64

static void put_msr(struct line *line, const struct ki_msr *msr)
{
	put_key(line, "msr");
	put_plain(line, "{");
	field_unsigned(line, "llc_references", msr->llc_references);
	field_unsigned(line, "llc_misses", msr->llc_misses);
	field_unsigned(line, "instructions", msr->instructions);
	field_unsigned(line, "cycles", msr->cycles);
	field_unsigned(line, "mperf", msr->mperf);
	field_unsigned(line, "aperf", msr->aperf);
	field_unsigned(line, "smis", msr->smis);
	put_plain(line, "}");
}

static void describe_switch(struct line *line, const struct note *note, u32 kernel)
{
	const struct ki_switch *record = (const void *)note->record;
	const struct ki_msr *msr = ki_switch_msr(record);

	field_text(line, "state", ki_task_state_name(ki_task_state(kernel, record->prev_state)));
	field_signed(line, "prio", record->prev_prio);
	field_duration(line, "run", note->latency);
	field_signed(line, "next_tid", record->next_tid);
	field_signed(line, "next_pid", record->next_pid);
	field_text(line, "next_comm", note->subject);
	field_signed(line, "next_prio", record->next_prio);
	field_constant(line, "next_policy", CONSTANT_POLICY, record->next_policy);
	field_duration(line, "runq", note->runq);
	if (record->total_vm) {
		field_unsigned(line, "vm_pages", record->total_vm);
		field_unsigned(line, "rss_pages", record->total_rss);
	}
	if (record->steal_time)
		field_duration(line, "steal", record->steal_time);
	if (msr)
		put_msr(line, msr);
}

static void put_target(struct line *line, const struct note *note, s32 tid, s32 prio)
{
	field_signed(line, "target_tid", tid);
	field_text(line, "target_comm", note->subject);
	field_signed(line, "target_prio", prio);
}

static void describe_wakeup(struct line *line, const struct note *note)
{
	static const char *const sources[] = { "other", "timer", "network", "disk" };
	const struct ki_wakeup *record = (const void *)note->record;
	const struct ki_wakeup_origin *origin = ki_wakeup_origin(record);

	put_target(line, note, record->target_tid, record->target_prio);
	field_signed(line, "target_cpu", record->target_cpu);
	field_duration(line, "sleep", note->latency);
	if (origin && origin->source < ARRAY_SIZE(sources)) {
		field_text(line, "source", sources[origin->source]);
		field_signed(line, "interrupted_tid", origin->tid);
	}
}

static void describe_migrate(struct line *line, const struct note *note)
{
	const struct ki_migrate *record = (const void *)note->record;

	put_target(line, note, record->target_tid, record->target_prio);
	field_signed(line, "from_cpu", record->orig_cpu);
	field_signed(line, "to_cpu", record->dest_cpu);
}

static void describe_block(struct line *line, const struct note *note, const struct ki_names *names)
{
	u32 kernel = ki_names_kernel(names);
	const struct ki_block *record = (const void *)note->record;
	const struct ki_block_size *size = ki_block_size_of(record);

	field_dev(line, record->dev);
	field_text(line, "disk", note->subject);
	field_text(line, "op", ki_block_op_name(ki_block_op(kernel, record->cmd_flags)));
	/* A flush has no place on the disk, and the kernel says so with all ones. */
	field_signed(line, "sector", record->sector);
	field_unsigned(line, "bytes", size->nr_sectors * 512ULL);
	field_list(line, "flags");
	for (u64 rest = record->cmd_flags; rest; rest &= rest - 1) {
		const char *name = ki_names_block_flag(names, __builtin_ctzll(rest));

		if (name) {
			put_separator(line);
			put_text(line, name, strlen(name));
		}
	}
	put_plain(line, "]");
	field_duration(line, record->h.type == KI_BLOCK_RQ_ISSUE ? "queue" : "service",
		       note->latency);
}

static void describe_interrupt(struct line *line, const struct note *note)
{
	const struct ki_irq_entry *entry = (const void *)note->record;
	const struct ki_irq_exit *leaving = (const void *)note->record;
	u32 type = note->record->type;

	field_signed(line,
		     type == KI_IRQ_HANDLER_ENTRY || type == KI_IRQ_HANDLER_EXIT ? "irq" : "vec",
		     leaving->irq);
	if (type == KI_IRQ_HANDLER_ENTRY) {
		put_key(line, "name");
		put_text(line, entry->name, strnlen(entry->name, sizeof(entry->name)));
	} else if (type == KI_IRQ_HANDLER_EXIT) {
		field_text(line, "result", leaving->ret ? "handled" : "unhandled");
	} else if (type <= KI_SOFTIRQ_RAISE) {
		field_text(line, "name", ki_softirq_name(leaving->irq));
	}
	field_duration(line, "latency", note->latency);
}

static void describe_scsi(struct line *line, const struct ki_header *record)
{
	const struct ki_scsi_start *start = (const void *)record;
	const struct ki_scsi_done *done = (const void *)record;
	bool is_done = record->type == KI_SCSI_DISPATCH_CMD_DONE;
	const u8 *command = (const u8 *)record + (is_done ? offsetof(struct ki_scsi_done, cmnd) :
							    offsetof(struct ki_scsi_start, cmnd));
	size_t length = min((size_t)(is_done ? done->cmd_len : start->cmd_len),
			    (size_t)((const u8 *)ki_after(record) - command));
	char text[2 * 32 + 1] = "";

	field_unsigned(line, "host", start->host_no);
	field_unsigned(line, "channel", start->channel);
	field_unsigned(line, "id", start->id);
	field_unsigned(line, "lun", start->lun);
	field_constant(line, "opcode", CONSTANT_SCSI_OPCODE,
		       is_done ? done->opcode : start->opcode);
	field_unsigned(line, "segments", is_done ? done->data_sglen : start->data_sglen);
	for (size_t i = 0; i < length && i < sizeof(text) / 2; i++)
		sprintf(text + 2 * i, "%02x", command[i]);
	field_text(line, "command", text);
	if (is_done)
		field_hex(line, "result", (u32)done->result);
}

static void describe_startup(struct line *line, const struct ki_startup *record)
{
	static const char *const features[] = { "task_filter",	    "process_filter",
						"device_filter",    "cpu_filter",
						"family_filter",    "syscall32_filter",
						"syscall64_filter", "msr" };
	time_t seconds = record->wall_sec;
	char text[64];
	struct tm date;

	if (gmtime_r(&seconds, &date)) {
		size_t length = strftime(text, sizeof(text), "%FT%T", &date);

		snprintf(text + length, sizeof(text) - length, ".%09lluZ",
			 record->wall_nsec % NS_PER_S);
		field_text(line, "wall_clock", text);
	}
	field_hex(line, "types", record->types);
	field_list(line, "features");
	for (size_t bit = 0; bit < ARRAY_SIZE(features); bit++) {
		if (record->features >> bit & 1) {
			put_separator(line);
			put_text(line, features[bit], strlen(features[bit]));
		}
	}
	put_plain(line, "]");
}

static void describe_memory(struct line *line, const struct note *note)
{
	const struct ki_cache_insert *cached = (const void *)note->record;
	const struct ki_page_alloc *page = (const void *)note->record;
	u32 type = note->record->type;

	if (type == KI_CACHE_INSERT || type == KI_CACHE_EVICT) {
		field_hex(line, "page", cached->page);
		field_dev(line, cached->dev);
		field_unsigned(line, "inode", cached->inode);
		field_text(line, "file", note->subject);
		field_unsigned(line, "index", cached->index);
		return;
	}
	field_hex(line, "page", page->page);
	field_unsigned(line, "order", page->order);
	if (type == KI_MM_PAGE_ALLOC) {
		field_hex(line, "gfp", page->flags);
		field_unsigned(line, "migrate_type", page->migratetype);
	}
}

static void describe_file_io(struct line *line, const struct ki_file_io *record,
			     const struct ki_names *names)
{
	static const char *const ops[] = { NULL, "read", "write", "sync" };

	field_text(line, "op", record->op < ARRAY_SIZE(ops) ? ops[record->op] : NULL);
	field_dev(line, record->dev);
	field_unsigned(line, "inode", record->inode);
	field_text(line, "file", ki_names_inode(names, record->dev, record->inode, record->h.time));
	field_signed(line, "result", record->result);
}

static void describe_gap(struct line *line, const struct ki_gap *gap)
{
	field_text(line, "cause", gap->lost ? "loss" : "damage");
	if (gap->lost)
		field_unsigned(line, "lost", gap->lost);
	if (gap->until != KI_FOREVER)
		field_duration(line, "length", gap->until - gap->h.time);
}

/* Prints the fields that the type's row in the table lists. */
static void describe_listed(struct line *line, const struct ki_header *record, const char *fields)
{
	const u8 *at = (const u8 *)(record + 1);

	for (const char *colon; (colon = strchr(fields, ':'));
	     fields = colon + (colon[2] ? 3 : 2)) {
		put_key_bytes(line, fields, colon - fields);
		if (colon[1] == 'd')
			put_signed(line, *(const s32 *)at);
		else if (colon[1] == 'u')
			put_unsigned(line, *(const u64 *)at);
		else
			put_hex(line, *(const u64 *)at);
		at += colon[1] == 'd' ? sizeof(s32) : sizeof(u64);
	}
}

/* The types with a field or two. */
static void describe_simple(struct line *line, const struct note *note)
{
	static const char *const modes[] = { "user", "system", "interrupt", "idle" };
	const union {
		struct ki_header h;
		struct ki_power_start idle;
		struct ki_power_freq frequency;
		struct ki_listen_overflow listen;
		struct ki_filemap_fault fault;
		struct ki_workqueue_enqueue work;
		struct ki_tasklet_enqueue tasklet;
	} *record = (const void *)note->record;

	field_text(line, "function", note->subject);
	switch (note->record->type) {
	case KI_HARDCLOCK:
		field_text(line, "mode", modes[ki_hardclock_mode((const void *)record)]);
		break;
	case KI_POWER_START:
		field_unsigned(line, "state", record->idle.state);
		break;
	case KI_POWER_END:
		field_duration(line, "idle", note->latency);
		break;
	case KI_POWER_FREQ:
		field_unsigned(line, "frequency_khz", record->frequency.freq);
		field_unsigned(line, "target_cpu", record->frequency.target_cpu);
		break;
	case KI_LISTEN_OVERFLOW:
		field_hex(line, "socket_flags", record->listen.sock_flags);
		break;
	case KI_FILEMAP_FAULT:
		field_hex(line, "mm", record->fault.mm);
		field_hex(line, "address", record->fault.address);
		break;
	case KI_WORKQUEUE_ENQUEUE:
		field_signed(line, "target_cpu", record->work.target_cpu);
		break;
	case KI_WORKQUEUE_EXECUTE:
		break;
	case KI_TASKLET_ENQUEUE:
		field_text(line, "priority", record->tasklet.hi ? "high" : "normal");
		field_hex(line, "argument", record->tasklet.arg);
		break;
	default:
		field_unsigned(line, "id", note->record->type);
		field_unsigned(line, "bytes", note->record->length);
	}
}

static void describe_body(struct line *line, const struct note *note, const struct ki_names *names)
{
	switch (note->record->type) {
	case KI_SOCKET_TRANSFER:
		describe_transfer(line, (const void *)note->record);
		break;
	case KI_URING_IO:
	case KI_MAPPED_IO:
		describe_file_io(line, (const void *)note->record, names);
		break;
	case KI_SLEEP_CALL:
	case KI_SYSCALL_ENTER:
		describe_enter(line, note);
		break;
	case KI_SYSCALL_EXIT:
		describe_exit(line, note, names);
		break;
	case KI_SCHED_SWITCH:
		describe_switch(line, note, ki_names_kernel(names));
		break;
	case KI_SCHED_WAKEUP:
		describe_wakeup(line, note);
		break;
	case KI_SCHED_MIGRATE_TASK:
		describe_migrate(line, note);
		break;
	case KI_BLOCK_RQ_INSERT ... KI_BLOCK_RQ_REQUEUE:
		describe_block(line, note, names);
		break;
	case KI_IRQ_HANDLER_ENTRY ... KI_SOFTIRQ_RAISE:
	case KI_CALL_FUNCTION_ENTRY ... KI_CALL_FUNCTION_EXIT:
	case KI_CALL_FUNCTION_SINGLE_ENTRY ... KI_CALL_FUNCTION_SINGLE_EXIT:
		describe_interrupt(line, note);
		break;
	case KI_SCSI_DISPATCH_CMD_START ... KI_SCSI_DISPATCH_CMD_DONE:
		describe_scsi(line, note->record);
		break;
	case KI_STARTUP:
		describe_startup(line, (const void *)note->record);
		break;
	case KI_CACHE_INSERT ... KI_MM_PAGE_FREE:
		describe_memory(line, note);
		break;
	case KI_GAP:
		describe_gap(line, (const void *)note->record);
		break;
	default:
		if (ki_type_info(note->record->type)->fields)
			describe_listed(line, note->record,
					ki_type_info(note->record->type)->fields);
		else
			describe_simple(line, note);
	}
}

/* The fields that name a record's task, which the next record of its CPU most often repeats. */
struct task_fields {
	const struct note *note;
	size_t offset, size; /* in the buffer */
};

static void put_task(struct line *line, const struct note *note, struct task_fields *last)
{
	const struct ki_header *record = note->record;
	size_t offset = line->at - line->start;

	if (last->note && last->note->comm == note->comm &&
	    last->note->record->tid == record->tid && last->note->record->pid == record->pid) {
		line_room(line, last->size);
		put_bytes(line, line->start + last->offset, last->size);
		return;
	}
	field_signed(line, "tid", record->tid);
	field_signed(line, "pid", record->pid);
	/* Text always has the field, to keep its columns. */
	field_text(line, "comm", note->comm ?: line->json ? NULL : "?");
	*last = (struct task_fields){ note, offset, line->at - line->start - offset };
}

static void put_header(struct line *line, const struct note *note, u64 origin,
		       struct task_fields *last)
{
	const struct ki_header *record = note->record;

	if (line->json) {
		put_plain(line, JSON_START);
		field_unsigned(line, "time_ns", record->time);
	} else {
		u64 seconds = (record->time - origin) / NS_PER_S;

		put_bytes(line, "   ", (seconds < 10) + (seconds < 100) + (seconds < 1000));
		put_unsigned(line, seconds);
		put_plain(line, ".");
		put_digits(line, (record->time - origin) % NS_PER_S, 9);
	}
	field_signed(line, "cpu", record->cpu);
	if (record->type == KI_GAP) {
		field_word(line, "type", "gap");
		return;
	}
	put_task(line, note, last);
	field_word(line, "type", ki_type_name(record->type) ?: "unknown");
}

static void put_words(struct line *line, const char *key, const char *const *words, size_t count)
{
	field_list(line, key);
	for (size_t i = 0; i < count; i++) {
		put_separator(line);
		put_text(line, words[i], strlen(words[i]));
	}
	put_plain(line, "]");
}

void describe_records(struct line *line, const struct notes *notes,
		      const struct describe_options *options)
{
	struct task_fields last[REMEMBERED_CPUS] = {};

	for (size_t i = 0; i < notes->list.count; i++) {
		const struct note *note = &notes->list.items[i];

		line_room(line, 0);
		put_header(line, note, options->origin,
			   &last[(u32)note->record->cpu % REMEMBERED_CPUS]);
		describe_body(line, note, options->names);
		if (note->kernel_frames)
			put_words(line, "kernel_stack", &notes->frames.items[note->first_frame],
				  note->kernel_frames);
		if (note->user_frames)
			put_words(line, "user_stack",
				  &notes->frames.items[note->first_frame + note->kernel_frames],
				  note->user_frames);
		put_either(line, "\n", "}\n");
	}
}

void describe_trust(struct line *line, const struct trust *trust)
{
	line_room(line, 0);
	put_plain(line, JSON_START ",\"type\":\"trust\",\"trust\":{");
	field_unsigned(line, "records", trust->records);
	field_unsigned(line, "lost", trust->lost_records);
	put_key(line, "complete");
	put_plain(line, trust->incomplete ? "false" : "true");
	put_words(line, "warnings", (const char *const *)trust->warnings.items,
		  trust->warnings.count);
	put_plain(line, "}}\n");
}
