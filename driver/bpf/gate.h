/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_BPF_GATE_H
#define OPKI_BPF_GATE_H

/* What gate.bpf.c shares with lib/collect/perf/gate.c. */
#include <opki/types.h>

/* In a key of the map `ids`: this thread alone, and not a process with its descendants. */
#define GATE_THREAD (1U << 31)

struct gate_setup {
	/* The collector's PID namespace, or zeros for the initial one. */
	u64 namespace_dev;
	u64 namespace_inode;
	bool chooses_all;
	bool has_threads;
	bool has_cgroup;
	bool opens_when_full;
	bool copies_waits;
	bool reads_python;
};

/* A chosen task, by the address of its task_struct. */
struct gate_task {
	u64 left_at; /* when it left the CPU; 0 while it runs */
	u32 tid;
	bool has_family; /* the tasks that it starts are chosen too */
};

struct gate_cpu {
	u64 switches; /* of chosen tasks, away from this CPU */
	/* The task coming in whose stack is wanted, and when it had left; 0 if it is new to us. */
	u64 resuming;
	u64 left_at;
};

/* The raw data of a sample that holds the stack of a wait. */
struct gate_wait {
	u64 from;
	u32 tid; /* of the waiter, if the sample is of its waker */
	u32 is_waker;
};

/* The index in the map `frame_outputs`, for the ring of a CPU's samples or that of its waits. */
#define GATE_FRAME_OUTPUT(cpu, is_of_waits) (2 * (cpu) + (is_of_waits))

/* A wait of 2 to this power nanoseconds always gets a stack, unless there are too many. */
#define GATE_MIN_WAIT_SHIFT 20

#endif
