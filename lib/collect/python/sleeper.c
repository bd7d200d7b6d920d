// SPDX-License-Identifier: GPL-2.0-or-later
/* The frames of a thread that has not run, and so has given the kernel no chance to read them. */
#include <stdint.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "collect/python/processes.h"
#include "driver/capture/python.h"

struct sleeper {
	pid_t tid;
	struct python_walk walk;
};

python_inline bool python_read(struct python_walk *walk, void *to, u64 size, u64 from)
{
	struct iovec ours = { to, size }, theirs = { (void *)(uintptr_t)from, size };

	return process_vm_readv(container_of(walk, struct sleeper, walk)->tid, &ours, 1, &theirs, 1,
				0) == (ssize_t)size;
}

void python_add_sleeper_frames(const struct python_processes *all, struct rec_sample *sample)
{
	const struct python_process *process = map_get_pointer(&all->by_pid, sample->h.pid);
	__auto_free struct sleeper *sleeper = process ? calloc(1, sizeof(*sleeper)) : NULL;
	unsigned long robust_list, list_size;
	u64 size, *words;

	/* glibc keeps that list in the thread's control block, which /proc does not give. */
	if (!sleeper || syscall(SYS_get_robust_list, sample->h.tid, &robust_list, &list_size))
		return;
	sleeper->tid = sample->h.tid;
	sleeper->walk.process = *process;
	size = python_walk_thread(&sleeper->walk, sample->h.pid, robust_list, sample->h.time);
	words = size ? sample_resize_section(sample, SECTION_PYTHON, size / sizeof(u64)) : NULL;
	if (words)
		memcpy(words, (const u8 *)&sleeper->walk + offsetof(struct python_walk, stack),
		       size);
}
