// SPDX-License-Identifier: GPL-2.0-or-later
/* The processes that run the HotSpot JVM, whose frames are read from outside. */
#include "symbols/runtimes/hotspot.h"

/* Samples may still be on their way from a process that has ended. */
#define KEEP_AFTER_END_NS (10 * NS_PER_S)

struct process {
	struct jvm jvm;
	const struct image
		*image; /* of libjvm.so, which lies at `start` as long as this JVM runs */
	u64 start;
	u32 tried_in; /* the epoch in which its tables were last looked for */
	bool is_refused;
	u64 ended_by;
};

struct hotspot {
	struct runtime_host *host;
	struct map processes;
	struct page_cache cache;
	struct map memos;
	u32 adopted;
};

static void *open_hotspot(struct runtime_host *host)
{
	return g_memdup2(&(struct hotspot){ host }, sizeof(struct hotspot));
}

static void free_process(struct process *process)
{
	if (process)
		cleanup_close(&process->jvm.memory.fd);
	g_free(process);
}

static void close_hotspot(void *context)
{
	struct hotspot *hotspot = context;

	map_for_each(&hotspot->processes, slot)
		free_process(slot->pointer);
	map_free(&hotspot->processes);
	page_cache_free(&hotspot->cache);
	map_free(&hotspot->memos);
	g_free(hotspot);
}

static void forget_ended(struct hotspot *hotspot)
{
	ARRAY(u32) ended = { 0 };
	u64 now = now_ns();
	u8 byte;

	map_for_each(&hotspot->processes, slot) {
		struct process *process = slot->pointer;
		int *fd = &process->jvm.memory.fd;

		if (*fd >= 0 && !pread(*fd, &byte, 1, process->start))
			close(take_fd(fd));
		if (*fd < 0 &&
		    now - (process->ended_by = process->ended_by ?: now) > KEEP_AFTER_END_NS)
			*array_push(&ended) = slot->key;
	}
	for (size_t i = 0; i < ended.count; i++) {
		free_process(map_get_pointer(&hotspot->processes, ended.items[i]));
		map_remove(&hotspot->processes, ended.items[i]);
	}
	array_free(&ended);
}

static bool adopt_memory(void *context, const struct rec_mmap *mapping, int fd)
{
	struct hotspot *hotspot = context;
	struct symbols *symbols = hotspot->host->symbols;
	struct process process = {
		.jvm = { hotspot->host,
			 { &hotspot->cache, ++hotspot->adopted, fd },
			 .memos = &hotspot->memos },
		.image = symbols_mapped_image(symbols, mapping),
		.start = mapping->start,
	};

	if (!jvm_find_exports(&process.jvm, image_file(symbols, process.image, FILE_CODE), mapping))
		return false;
	forget_ended(hotspot);
	free_process(map_get_pointer(&hotspot->processes, mapping->h.pid));
	must(map_set_pointer(&hotspot->processes, mapping->h.pid,
			     g_memdup2(&process, sizeof(process))));
	return true;
}

/* The tables are filled in as the JVM starts, which is before any of its code is sampled. */
static bool is_readable(struct hotspot *hotspot, struct process *process)
{
	struct jvm *jvm = &process->jvm;

	if (jvm->heap_count || process->is_refused || process->tried_in == hotspot->cache.epoch)
		return jvm->heap_count;
	process->tried_in = hotspot->cache.epoch;
	if (jvm_read_tables(jvm))
		return true;
	process->is_refused = true;
	if (jvm->memory.fd < 0)
		runtime_warn(hotspot->host,
			     "the methods of a JVM are not named, as it ended too soon to be read");
	else if (jvm->version < JVM_OLDEST || jvm->version > JVM_NEWEST)
		runtime_warn(
			hotspot->host,
			"the methods of a JVM are not named, as its release is not known; use HotSpot %d to %d, or -XX:+PreserveFramePointer and `jcmd PID Compiler.perfmap`",
			JVM_OLDEST, JVM_NEWEST);
	else
		process->is_refused = false;
	return false;
}

static enum runtime_step step(void *context, struct user_stack *stack, struct machine *machine,
			      bool is_return)
{
	const struct rec_header *header = &stack->raw->h;
	struct hotspot *hotspot = context;
	struct process *process = map_get_pointer(&hotspot->processes, header->pid);
	const struct mapping *library;
	enum unresolved ignored;

	if (!process || machine->abi != abi_of(true))
		return STEP_DECLINED;
	/* The pid may have gone on to another program. */
	library = history_find(symbols_history(hotspot->host->symbols), header->pid, header->time,
			       process->start, &ignored);
	page_cache_advance(&hotspot->cache, header->time);
	if (!library || library->image != process->image || !is_readable(hotspot, process))
		return STEP_DECLINED;
	return jvm_step(&process->jvm, stack, machine, is_return);
}

const struct runtime hotspot_runtime = {
	.open = open_hotspot,
	.close = close_hotspot,
	.adopt_memory = adopt_memory,
	.step = step,
};
