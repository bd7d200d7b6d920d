// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/hash.h>
#include <linux/overflow.h>
#include <linux/sched.h>
#include <linux/timekeeping.h>
#include <linux/uaccess.h>
#include <linux/vmalloc.h>

#include "capture/python.h"
#include "python.h"

#define BUCKET_BITS 10
#define BUCKET_SIZE 12

/*
 * An NMI may read an entry while it changes. That costs at most one sample's frames, since any
 * values give only reads of user memory that are bounded and may fail.
 */
struct pythons {
	struct opki_python table[1 << BUCKET_BITS][BUCKET_SIZE];
	struct pythons_cpu {
		bool busy; /* an NMI can interrupt a timer's sample */
		struct python_walk walk;
	} cpus[];
};

python_inline bool python_read(struct python_walk *walk, void *to, u64 size, u64 from)
{
	return !copy_from_user_nmi(to, (void __user *)(unsigned long)from, size);
}

/* The entry in the bucket of `pid` that has `wanted` for its pid. */
static struct opki_python *find_entry(struct pythons *pythons, u32 pid, u32 wanted)
{
	struct opki_python *bucket = pythons->table[hash_32(pid, BUCKET_BITS)];

	for (int i = 0; i < BUCKET_SIZE; i++)
		if (smp_load_acquire(&bucket[i].pid) == wanted)
			return &bucket[i];
	return NULL;
}

int pythons_set(struct pythons **pythons, const struct opki_python *request)
{
	struct opki_python *entry;

	if (!request->pid)
		return -EINVAL;
	if (!*pythons)
		smp_store_release(pythons, vzalloc(struct_size(*pythons, cpus, nr_cpu_ids)));
	if (!*pythons)
		return -ENOMEM;
	entry = find_entry(*pythons, request->pid, request->pid) ?:
			find_entry(*pythons, request->pid, 0);
	if (!entry)
		return -ENOSPC;
	entry->process = request->process;
	smp_store_release(&entry->pid, request->process.layout.minor ? request->pid : 0);
	return 0;
}

void pythons_free(struct pythons *pythons)
{
	vfree(pythons);
}

static u64 control_block(void)
{
#ifdef CONFIG_X86_64
	return current->thread.fsbase;
#else
	return 0;
#endif
}

const struct python_stack *pythons_get_frames(struct pythons *pythons, u32 pid)
{
	const struct opki_python *entry = pythons && pid ? find_entry(pythons, pid, pid) : NULL;
	struct pythons_cpu *cpu = entry ? &pythons->cpus[smp_processor_id()] : NULL;

	if (!cpu || READ_ONCE(cpu->busy))
		return NULL;
	WRITE_ONCE(cpu->busy, true);
	barrier();
	cpu->walk.process = entry->process;
	if (python_walk_thread(&cpu->walk, pid, control_block(), ktime_get_mono_fast_ns()))
		return &cpu->walk.stack;
	pythons_put_frames(pythons, true);
	return NULL;
}

void pythons_put_frames(struct pythons *pythons, bool delivered)
{
	struct pythons_cpu *cpu = &pythons->cpus[smp_processor_id()];

	if (!delivered)
		python_note_loss(&cpu->walk);
	barrier();
	WRITE_ONCE(cpu->busy, false);
}
