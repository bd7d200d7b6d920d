/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_KI_KERNEL_H
#define OPKI_KI_KERNEL_H

/* Fields that hold the kernel's raw words, whose meaning depends on its version. */
#include "base/util.h"

#define KI_KERNEL(major, minor) ((major) << 8 | (minor))
/* Where a trace does not say, it is taken to be from a recent kernel. */
#define KI_KERNEL_RECENT KI_KERNEL(6, 1)

/* From a release such as "6.1.0-59-amd64"; KI_KERNEL_RECENT if it is not one. */
u32 ki_kernel_parse(const char *release);

enum ki_block_op {
	KI_OP_READ,
	KI_OP_WRITE,
	KI_OP_FLUSH,
	KI_OP_DISCARD,
	KI_OP_OTHER
};

enum ki_block_op ki_block_op(u32 kernel, u64 cmd_flags);
const char *ki_block_op_name(enum ki_block_op op);
/* The name of one bit of cmd_flags, as "SYNC"; NULL for the operation's bits and unknown ones. */
const char *ki_block_flag_name(u32 kernel, unsigned int bit);

enum ki_task_state {
	KI_TASK_RUNNABLE, /* preempted, yielding, or woken on its way to sleep */
	KI_TASK_SLEEPING,
	KI_TASK_BLOCKED, /* uninterruptible */
	KI_TASK_IDLE, /* a kernel thread with nothing to do */
	KI_TASK_STOPPED, /* by a signal or a debugger */
	KI_TASK_DEAD,
};

enum ki_task_state ki_task_state(u32 kernel, s64 prev_state);
/* "runnable", "sleeping", "blocked", "idle", "stopped" or "dead". */
const char *ki_task_state_name(enum ki_task_state state);

/* "TIMER", "NET_RX" and so on, or NULL. */
const char *ki_softirq_name(int vec);

#endif
