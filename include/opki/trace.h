/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_TRACE_H
#define OPKI_TRACE_H

/* What the collector tells the kernel side of a trace, BPF or the module. Any values are safe. */
#include <opki/ki.h>
#include <opki/ring.h>

#define TRACE_MAX_RECORD 2048
#define TRACE_RING_BYTES(size) RING_BYTES(size, TRACE_MAX_RECORD)

#define TRACE_MAX_DEVS 32
#define TRACE_MAX_SYSCALLS 1024
#define TRACE_HARDCLOCK_HZ 100

/* Linux gives no id this large. A task outside our PID namespace gets its global id plus this. */
#define TRACE_ID_LIMIT (1 << 22)

enum trace_flag {
	TRACE_BY_TASK = 0x1,
	TRACE_BY_CGROUP = 0x2,
	TRACE_BY_CPU = 0x4,
	TRACE_BY_DEV = 0x8,
	TRACE_MATCH_ANY = 0x10, /* one filter is enough, as in LiKI; otherwise all must pass */
	TRACE_MSR = 0x20,
	TRACE_PAUSED = 0x40, /* the hooks are attached, but write nothing */
};

#define TRACE_FILTERS (TRACE_BY_TASK | TRACE_BY_CGROUP | TRACE_BY_CPU | TRACE_BY_DEV)

struct trace_config {
	u64 types;
	u64 cgroup; /* the id of a version 2 cgroup; fixed once a hook is attached */
	u64 stack_interval; /* least nanoseconds between two stacks on a CPU, hardclock's aside */
	u32 flags;
	u32 pid_namespace; /* the inode number of the collector's; 0 for the initial one */
	s32 collector; /* the thread whose own system calls are left out; 0: none */
	u32 dev_count;
	u32 devs[TRACE_MAX_DEVS];
	u8 cpus[KI_MAX_CPUS / 8];
	u8 ignored_syscalls[2][TRACE_MAX_SYSCALLS / 8]; /* by is32bit */
};

/* Why an id passes TRACE_BY_TASK. The kernel side sets the marks of new tasks. */
enum trace_mark_bit {
	TRACE_MARK_THREAD = 0x1,
	TRACE_MARK_PROCESS = 0x2,
	TRACE_MARK_FAMILY = 0x4, /* a process, and those that it starts */
	TRACE_MARK_ON_EXEC = 0x8, /* becomes TRACE_MARK_FAMILY at the next exec */
};

#define TRACE_EVERY_ID 0xffffffffU

struct trace_mark {
	u32 id; /* below TRACE_ID_LIMIT, or TRACE_EVERY_ID to clear */
	u16 set;
	u16 clear;
};

/* In a ring only: the name of a file that was read or written. It is no LiKI record. */
#define TRACE_FILE_NAME 128
#define TRACE_MAX_PATH 1024

struct trace_file_name {
	struct ki_header h;
	u64 inode;
	u32 dev;
	u16 size; /* of parts */
	u16 is_pipe;
	/* Each ends with a NUL. Joined last to first with slashes, they are the path. */
	char parts[];
};

#endif
