// SPDX-License-Identifier: GPL-2.0-or-later
#include "tests/support/ki_builder.h"

#include <limits.h>

#include "recording/dir.h"
#include "recording/ki/check.h"
#include "recording/ki/files.h"
#include "recording/ki/writer.h"

#define NORMAL_PRIO 120

struct cpu_file {
	u64 seqno;
	union {
		struct ki_header latest; /* not yet written, unless its length is 0 */
		u8 bytes[KI_MAX_RECORD];
	};
	struct ki_writer writer;
};

struct ki_builder {
	struct dir dir;
	struct ki_compressor plain;
	struct cpu_file *files[KI_MAX_CPUS][KI_STREAMS];
};

static void require(bool holds, const char *what)
{
	if (!holds) {
		fprintf(stderr, "ki_builder: %s\n", what);
		abort();
	}
}

struct ki_builder *ki_builder_new(const char *dir)
{
	struct ki_builder *builder = calloc(1, sizeof(*builder));
	__auto_names name_list old = { 0 };
	struct err err = { "no memory" };

	require(builder && !dir_open(&builder->dir, dir, true, &err) &&
			!dir_list(&builder->dir, "", &old, &err),
		err.message);
	for (size_t i = 0; i < old.count; i++)
		require(!ki_file_is_data(old.items[i]) ||
				!dir_remove(&builder->dir, old.items[i], &err),
			err.message);
	return builder;
}

static void write_latest(struct cpu_file *file)
{
	require(!file->latest.length ||
			!ki_writer_add(&file->writer, &file->latest, file->latest.seqno),
		"cannot write");
}

void ki_builder_finish(struct ki_builder *builder)
{
	for (int i = 0; i < KI_MAX_CPUS * KI_STREAMS; i++) {
		struct cpu_file *file = builder->files[i / KI_STREAMS][i % KI_STREAMS];

		if (!file)
			continue;
		write_latest(file);
		require(!ki_writer_sync(&file->writer, file->writer.time + 1), "cannot write");
		close(file->writer.fd);
		ki_writer_free(&file->writer);
		free(file);
	}
	dir_close(&builder->dir);
	free(builder);
}

void ki_builder_side_file(struct ki_builder *builder, const char *name, const char *text)
{
	char tagged[NAME_MAX];
	struct err err;

	snprintf(tagged, sizeof(tagged), "%s." KI_BUILDER_TAG, name);
	require(!dir_replace_file(&builder->dir, tagged, text, strlen(text), &err), err.message);
}

static struct cpu_file *file_of(struct ki_builder *builder, s32 cpu, enum ki_stream stream)
{
	require(cpu >= 0 && cpu < KI_MAX_CPUS, "no such CPU");
	if (builder->files[cpu][stream])
		return builder->files[cpu][stream];

	struct cpu_file *file = calloc(1, sizeof(*file));
	struct err err;
	struct ki_file_text name = ki_file_name(stream, KI_BIN, cpu, KI_BUILDER_TAG, false);

	require(file && !ki_writer_init(&file->writer, &builder->plain), "no memory");
	file->writer.fd = dir_create_file(&builder->dir, name.text, &err);
	require(file->writer.fd >= 0, err.message);
	return builder->files[cpu][stream] = file;
}

void *ki_build(struct ki_builder *builder, struct ki_at at, u32 type, size_t size)
{
	struct cpu_file *file = file_of(builder, at.cpu, ki_stream_of(type));

	size = KI_ROUND(size);
	require(size >= sizeof(struct ki_header) && size <= KI_MAX_RECORD, "impossible size");
	write_latest(file);
	memset(file->bytes, 0, size);
	file->latest = (struct ki_header){
		.time = at.time,
		.type = type,
		.length = size,
		.tid = at.tid,
		.cpu = at.cpu,
		.seqno = file->seqno++,
		.pid = at.pid ?: at.tid,
	};
	return file->bytes;
}

void ki_build_loss(struct ki_builder *builder, s32 cpu, u64 count)
{
	file_of(builder, cpu, KI_STREAM_LIKI)->seqno += count;
}

static void *build_with_tail(struct ki_builder *builder, struct ki_at at, u32 type, size_t fixed,
			     const void *tail, size_t size)
{
	u8 *record = ki_build(builder, at, type, fixed + size);

	if (size)
		memcpy(record + fixed, tail, size);
	return record;
}

static void *build_with_stack(struct ki_builder *builder, struct ki_at at, u32 type, size_t fixed,
			      const u64 *stack)
{
	size_t depth = 0;

	while (stack && stack[depth])
		depth++;

	u64 *words = build_with_tail(builder, at, type, fixed, stack, depth * sizeof(*stack));

	/* In every record that has a stack, the depth is the word before it. */
	words[fixed / sizeof(*words) - 1] = depth;
	return words;
}

struct ki_switch *ki_build_switch(struct ki_builder *builder, struct ki_at at, const char *comm,
				  s64 state, s32 next_tid, const u64 *stack)
{
	struct ki_switch *record =
		build_with_stack(builder, at, KI_SCHED_SWITCH, sizeof(*record), stack);

	memcpy(record->prev_comm, comm, strnlen(comm, sizeof(record->prev_comm)));
	record->prev_state = state;
	record->prev_prio = record->next_prio = NORMAL_PRIO;
	record->next_tid = record->next_pid = next_tid;
	return record;
}

struct ki_hardclock *ki_build_hardclock(struct ki_builder *builder, struct ki_at at,
					s32 preempt_count, const u64 *stack)
{
	struct ki_hardclock *record =
		build_with_stack(builder, at, KI_HARDCLOCK, sizeof(*record), stack);

	record->preempt_count = preempt_count;
	return record;
}

struct ki_wakeup *ki_build_wakeup(struct ki_builder *builder, struct ki_at at, s32 target_tid,
				  s32 target_cpu)
{
	struct ki_wakeup *record = ki_build(builder, at, KI_SCHED_WAKEUP, sizeof(*record));

	record->target_tid = target_tid;
	record->target_prio = NORMAL_PRIO;
	record->target_cpu = target_cpu;
	record->success = 1;
	return record;
}

struct ki_syscall_enter *ki_build_enter(struct ki_builder *builder, struct ki_at at, s32 nr,
					const void *appendage, size_t size)
{
	struct ki_syscall_enter *record =
		build_with_tail(builder, at, KI_SYSCALL_ENTER, sizeof(*record), appendage, size);

	record->nr = nr;
	return record;
}

struct ki_syscall_exit *ki_build_exit(struct ki_builder *builder, struct ki_at at, s32 nr, s64 ret,
				      const void *appendage, size_t size)
{
	struct ki_syscall_exit *record =
		build_with_tail(builder, at, KI_SYSCALL_EXIT, sizeof(*record), appendage, size);

	record->nr = nr;
	record->ret = ret;
	return record;
}

struct ki_block *ki_build_block(struct ki_builder *builder, struct ki_at at, u32 type, u32 dev,
				u64 sector, u32 bytes, u64 cmd_flags)
{
	size_t size = ki_type_info(type)->size;
	struct ki_block *record = ki_build(builder, at, type, size);
	struct ki_block_size *tail = (void *)((u8 *)record + size - sizeof(*tail));

	record->dev = dev;
	record->sector = sector;
	record->cmd_flags = cmd_flags;
	tail->nr_sectors = bytes / 512;
	tail->bytes = bytes;
	return record;
}
