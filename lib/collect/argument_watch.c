// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/argument_watch.h"

#include "base/file.h"
#include "collect/procfs.h"

#define MAX_TEXT (32 << 10)
/* Rounds are at least this far apart, and take at most one part in ROUND_SHARE of a CPU. */
#define ROUND_NS (100 * NS_PER_MS)
#define ROUND_SHARE 200

struct watched_process {
	u64 since; /* the time of an exec or a snapshot whose arguments are not yet stored, or 0 */
	u64 digest; /* of the text that a reader has for the process, or 0 */
};

union arguments_buffer {
	struct rec_arguments record;
	char room[sizeof(struct rec_arguments) + MAX_TEXT + sizeof(u64)];
};

static struct watched_process *find_or_add(struct argument_watch *watch, u32 pid)
{
	struct watched_process *process = map_get_pointer(&watch->processes, pid);

	if (process)
		return process;
	process = calloc(1, sizeof(*process));
	if (process && map_set_pointer(&watch->processes, pid, process))
		free(take_ptr(process));
	return process;
}

static void forget(struct argument_watch *watch, u32 pid)
{
	free(map_get_pointer(&watch->processes, pid));
	map_remove(&watch->processes, pid);
}

int argument_watch_see(struct argument_watch *watch, const struct rec_header *record)
{
	const struct watched_process *parent;
	struct watched_process *process;

	if (record->pid != record->tid)
		return 0;
	if (record->type == REC_EXIT)
		forget(watch, record->pid);
	if (record->type != REC_FORK && record->type != REC_COMM)
		return 0;
	process = find_or_add(watch, record->pid);
	if (!process)
		return -ENOMEM;
	if (record->type == REC_COMM) {
		*process = (struct watched_process){ .since = record->time };
		return id_list_add(&watch->due, record->pid);
	}
	parent = map_get_pointer(&watch->processes, ((const struct rec_fork *)record)->parent_pid);
	*process = parent ? *parent : (struct watched_process){ 0 };
	if (!process->since)
		return 0;
	/* The parent may end before it is read, and its child has the same arguments. */
	process->since = record->time;
	return id_list_add(&watch->due, record->pid);
}

/* Returns false if the process has none: a kernel thread, a zombie, or one in mid-exec. */
static bool read_arguments(u32 pid, struct rec_arguments *record)
{
	__auto_close int fd = open(proc_path(pid, "cmdline").text, O_RDONLY | O_CLOEXEC);
	ssize_t size = fd < 0 ? 0 : read_all(fd, record->text, MAX_TEXT);

	if (size <= 0)
		return false;
	record->h = (struct rec_header){ REC_ARGUMENTS, size == MAX_TEXT ? REC_ARGUMENTS_CUT : 0,
					 .pid = pid, .tid = pid };
	/* A title is padded with NULs, which look like the empty arguments that they replace. */
	while (size && !record->text[size - 1])
		size--;
	memset(record->text + size, 0, sizeof(u64));
	record->size = size + 1;
	record->h.size = REC_ROUND(offsetof(struct rec_arguments, text) + record->size);
	return true;
}

/* Returns 1 if the process has no arguments to read. */
static int look_at(u32 pid, struct watched_process *process, struct sink *sink, struct err *err)
{
	union arguments_buffer buffer;
	struct rec_arguments *record = &buffer.record;
	u64 digest = 0;

	if (!read_arguments(pid, record))
		return 1;
	for (u32 i = 0; i < record->size; i++)
		digest = hash_mix(digest, (u8)record->text[i] + 1);
	if (digest == process->digest)
		return 0;
	record->h.time = process->since ?: now_ns();
	*process = (struct watched_process){ .digest = digest };
	return sink->record(sink, &record->h, err);
}

/* An exec is announced before its arguments are in place, so a process may have to stay due. */
static int look_at_due(struct argument_watch *watch, struct sink *sink, struct err *err)
{
	size_t kept = 0;
	int ret = 0;

	for (size_t i = 0; ret >= 0 && i < watch->due.count; i++) {
		u32 pid = watch->due.items[i];
		struct watched_process *process = map_get_pointer(&watch->processes, pid);

		ret = process && process->since ? look_at(pid, process, sink, err) : 0;
		if (ret > 0 && now_ns() - process->since < ROUND_NS)
			watch->due.items[kept++] = pid;
	}
	watch->due.count = kept;
	return min(ret, 0);
}

static int look_at_all(struct argument_watch *watch, struct sink *sink, struct err *err)
{
	__auto_ids id_list gone = { 0 };

	map_for_each(&watch->processes, slot) {
		int ret = look_at(slot->key, slot->pointer, sink, err);

		if (ret < 0)
			return ret;
		/* Its exit may have been among task events that were lost. */
		if (ret && access(proc_path(slot->key, "").text, F_OK) &&
		    !array_append(&gone, slot->key))
			return fail_memory(err);
	}
	for (size_t i = 0; i < gone.count; i++)
		forget(watch, gone.items[i]);
	return 0;
}

int argument_watch_update(struct argument_watch *watch, struct sink *sink, struct err *err)
{
	int ret = look_at_due(watch, sink, err);
	u64 cost;

	if (ret || now_ns() < watch->next_round)
		return ret;
	cost = thread_cpu_ns();
	ret = look_at_all(watch, sink, err);
	watch->next_round = now_ns() + max(ROUND_NS, (thread_cpu_ns() - cost) * ROUND_SHARE);
	return ret;
}

void argument_watch_free(struct argument_watch *watch)
{
	map_for_each(&watch->processes, slot)
		free(slot->pointer);
	map_free(&watch->processes);
	array_free(&watch->due);
}
