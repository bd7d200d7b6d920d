/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "recording/ki/kernel.h"

u32 ki_kernel_parse(const char *release)
{
	char *end;
	unsigned long major = strtoul(release, &end, 10);

	if (*end != '.' || major < 2 || major > 255)
		return KI_KERNEL_RECENT;
	return KI_KERNEL(major, min(strtoul(end + 1, NULL, 10), 255UL));
}

/* Before 4.8 the operation is a matter of flags. Only 3.7 and later are told apart in full. */
static enum ki_block_op op_from_flags(u32 kernel, u64 flags)
{
	u64 flush = kernel >= KI_KERNEL(3, 18) ? 1 << 13 : 1 << 12;

	if (kernel >= KI_KERNEL(3, 7) && flags & 1 << 7)
		return KI_OP_DISCARD;
	if (kernel >= KI_KERNEL(3, 7) && flags & flush)
		return KI_OP_FLUSH;
	return flags & 1 ? KI_OP_WRITE : KI_OP_READ;
}

enum ki_block_op ki_block_op(u32 kernel, u64 cmd_flags)
{
	static const u8 from_4_8[8] = { KI_OP_READ,  KI_OP_WRITE, KI_OP_DISCARD, KI_OP_OTHER,
					KI_OP_OTHER, KI_OP_FLUSH, KI_OP_OTHER,	 KI_OP_OTHER };

	if (kernel >= KI_KERNEL(4, 10))
		return min(cmd_flags & 0xff, (u64)KI_OP_OTHER);
	if (kernel >= KI_KERNEL(4, 8))
		return from_4_8[cmd_flags >> 61];
	return op_from_flags(kernel, cmd_flags);
}

const char *ki_block_op_name(enum ki_block_op op)
{
	static const char *const names[] = { "read", "write", "flush", "discard", "other" };

	return names[op];
}

#define FAILFAST "FAILFAST_DEV", "FAILFAST_TRANSPORT", "FAILFAST_DRIVER"
#define MODERN_FLAGS                                                                         \
	FAILFAST, "SYNC", "META", "PRIO", "NOMERGE", "IDLE", "INTEGRITY", "FUA", "PREFLUSH", \
		"RAHEAD", "BACKGROUND"

/* Newest first. Bits that moved from release to release are left without a name. */
static const struct {
	u32 since;
	u32 first_bit;
	const char *names[17];
} block_flags[] = {
	{ KI_KERNEL(6, 4), 8, { MODERN_FLAGS, "NOWAIT", "POLLED", "ALLOC_CACHE" } },
	{ KI_KERNEL(5, 19), 8, { MODERN_FLAGS, "NOWAIT", "CGROUP_PUNT", "POLLED", "ALLOC_CACHE" } },
	{ KI_KERNEL(4, 15), 8, { MODERN_FLAGS, "NOWAIT" } },
	{ KI_KERNEL(4, 10), 8, { MODERN_FLAGS } },
	{ KI_KERNEL(4, 8),
	  0,
	  { FAILFAST, "SYNC", "META", "PRIO", "NOIDLE", "INTEGRITY", "FUA", "PREFLUSH",
	    "RAHEAD" } },
	{ KI_KERNEL(3, 18),
	  1,
	  { FAILFAST, "SYNC", "META", "PRIO", NULL, "SECURE", "WRITE_SAME", "NOIDLE", "INTEGRITY",
	    "FUA", NULL, "RAHEAD" } },
	{ KI_KERNEL(3, 7),
	  1,
	  { FAILFAST, "SYNC", "META", "PRIO", NULL, "SECURE", "WRITE_SAME", "NOIDLE", "FUA", NULL,
	    "RAHEAD" } },
	{ 0, 1, { FAILFAST } },
};

const char *ki_block_flag_name(u32 kernel, unsigned int bit)
{
	size_t i = 0;

	while (kernel < block_flags[i].since)
		i++;
	bit -= block_flags[i].first_bit;
	return bit < ARRAY_SIZE(block_flags[i].names) ? block_flags[i].names[bit] : NULL;
}

enum ki_task_state ki_task_state(u32 kernel, s64 prev_state)
{
	enum {
		UNINTERRUPTIBLE = 2,
		STOPPED = 4,
		TRACED = 8,
		NOLOAD = 0x400
	};
	/* 4.14 moved TASK_PARKED down, and these two up. */
	s64 dead = kernel >= KI_KERNEL(4, 14) ? 0x80 : 0x40;
	s64 waking = kernel >= KI_KERNEL(4, 14) ? 0x200 : 0x100;

	if (!prev_state || prev_state == waking)
		return KI_TASK_RUNNABLE;
	if (prev_state & dead)
		return KI_TASK_DEAD;
	if (prev_state & (STOPPED | TRACED))
		return KI_TASK_STOPPED;
	if (prev_state & UNINTERRUPTIBLE)
		return prev_state & NOLOAD ? KI_TASK_IDLE : KI_TASK_BLOCKED;
	return KI_TASK_SLEEPING;
}

const char *ki_task_state_name(enum ki_task_state state)
{
	static const char *const names[] = { "runnable", "sleeping", "blocked",
					     "idle",	 "stopped",  "dead" };

	return names[state];
}

const char *ki_softirq_name(int vec)
{
	static const char *const names[] = { "HI",	 "TIMER",   "NET_TX", "NET_RX",	 "BLOCK",
					     "IRQ_POLL", "TASKLET", "SCHED",  "HRTIMER", "RCU" };

	return vec >= 0 && (size_t)vec < ARRAY_SIZE(names) ? names[vec] : NULL;
}
