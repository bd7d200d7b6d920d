/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_CAPTURE_FRAMES_H
#define OPKI_CAPTURE_FRAMES_H

/*
 * A user stack by its frame pointers, for the module and for BPF. In code built without them the
 * register holds anything, and the kernel's own walk then follows a circle to its full depth.
 */
#include <opki/types.h>

struct frames_start {
	u64 ip, sp, fp;
	bool wide; /* 64-bit code */
};

/* Never faults. False if the bytes cannot be read. */
typedef bool frames_read_fn(void *to, u64 size, u64 from);

/* Reads the saved frame pointer and the return address that lie at fp. */
static inline __attribute__((always_inline)) bool frames_read(frames_read_fn *read, u64 fp,
							      bool wide, u64 frame[2])
{
	u32 narrow[2];

	if (wide)
		return !(fp % sizeof(u64)) && read(frame, 2 * sizeof(u64), fp);
	if (fp % sizeof(u32) || !read(narrow, sizeof(narrow), fp))
		return false;
	frame[0] = narrow[0];
	frame[1] = narrow[1];
	return true;
}

/* Stores from 1 to most frames, and returns how many. */
static inline __attribute__((always_inline)) u32
frames_walk(frames_read_fn *read, const struct frames_start *start, u64 *frames, u32 most)
{
	u64 fp = start->wide ? start->fp : (u32)start->fp, lowest = start->sp, frame[2];
	u32 depth = 1;

	frames[0] = start->ip;
	/* Callers lie higher. That also spares most rubbish a fault, which is slow even if
	 * survived. */
	while (depth < most && fp >= lowest && frames_read(read, fp, start->wide, frame)) {
		/* The kernel's half of the addresses is negative. */
		if ((s64)frame[1] <= 0)
			break;
		frames[depth++] = frame[1];
		lowest = fp + 1;
		fp = frame[0];
	}
	return depth;
}

#endif
