/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_BPF_PYTHON_H
#define OPKI_BPF_PYTHON_H

/*
 * The gate's part in reading CPython's frames. The verifier checks a global function only once, but
 * a loop once for each turn, so each long loop is two short ones that call such functions.
 */
#include "driver/capture/python.h"

#define SEEKS_AT_ONCE 32
#define STEPS_AT_ONCE 16
#define GLOBAL(declaration) \
	declaration;        \
	__attribute__((noinline)) declaration

/* One kind of program can interrupt another, so each has a walk of its own. */
enum python_user {
	FOR_SAMPLE,
	FOR_WAITER,
	FOR_WAKER,
	PYTHON_USERS
};

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(key_size, sizeof(u32));
	__uint(value_size, sizeof(struct python_process));
	__uint(max_entries, PYTHON_MAX_PROCESSES);
} pythons SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(key_size, sizeof(u32));
	__uint(value_size, sizeof(struct python_walk));
	__uint(max_entries, PYTHON_USERS);
} walks SEC(".maps");

/* By GATE_FRAME_OUTPUT(): events that write to the ring of the sample that is about to come. */
struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__uint(key_size, sizeof(u32));
	__uint(value_size, sizeof(u32));
} frame_outputs SEC(".maps");

python_inline bool python_read(struct python_walk *walk, void *to, u64 size, u64 from)
{
	return !bpf_probe_read_user(to, size, (void *)from);
}

static __always_inline struct python_walk *walk_of(u32 user)
{
	return bpf_map_lookup_elem(&walks, &user);
}

GLOBAL(int seek_once(u32 user))
{
	struct python_walk *walk = walk_of(user);

	return walk && python_seek(walk);
}

GLOBAL(int seek_some(u32 user))
{
#pragma nounroll
	for (int i = 0; i < SEEKS_AT_ONCE; i++)
		if (!seek_once(user))
			return false;
	return true;
}

GLOBAL(int step_once(u32 user))
{
	struct python_walk *walk = walk_of(user);

	return walk && python_step(walk);
}

GLOBAL(int step_some(u32 user))
{
#pragma nounroll
	for (int i = 0; i < STEPS_AT_ONCE; i++)
		if (!step_once(user))
			return false;
	return true;
}

GLOBAL(int seek_thread(u32 user))
{
#pragma nounroll
	for (int i = 0; i < PYTHON_MAX_THREADS / SEEKS_AT_ONCE; i++)
		if (!seek_some(user))
			break;
	return 0;
}

/* Returns false unless the process is a Python. */
GLOBAL(int walk_python(u32 user, u32 pid))
{
	const struct python_process *process = bpf_map_lookup_elem(&pythons, &pid);
	struct python_walk *walk = walk_of(user);
	u64 fs_base;

	if (!process || !walk ||
	    bpf_probe_read_kernel(&fs_base, sizeof(fs_base),
				  (void *)bpf_get_current_task() + process->task_fs_base))
		return false;
	walk->process = *process;
	if (!python_begin(walk, pid, fs_base, bpf_ktime_get_ns()))
		seek_thread(user);
#pragma nounroll
	for (int i = 0; i < PYTHON_MAX_FRAMES / STEPS_AT_ONCE; i++)
		if (!step_some(user))
			break;
	return true;
}

/* Returns false if the ring was full. That loss is counted, and stands for the sample's. */
static __always_inline bool send_python_frames(void *context, enum python_user user, u32 pid)
{
	const long no_room = -28; /* ENOSPC */
	struct python_walk *walk = walk_python(user, pid) ? walk_of(user) : NULL;
	u64 size = walk ? python_end(walk) : 0;
	long ret;

	if (!size)
		return true;
	ret = bpf_perf_event_output(
		context, &frame_outputs,
		GATE_FRAME_OUTPUT(bpf_get_smp_processor_id(), user != FOR_SAMPLE), &walk->stack,
		size);
	if (ret)
		python_note_loss(walk);
	return ret != no_room;
}

#endif
