/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_CAPTURE_CALLS_H
#define OPKI_CAPTURE_CALLS_H

/* A system call in progress, and what it appends to its records. */
#include <opki/syscalls.h>

#include "record.h"

/* A power of two above every call's number. */
#define CAPTURE_LISTED_CALLS 512

static const u8 call_appendages[2][CAPTURE_LISTED_CALLS] = {
#define CALL64(name, nr, role, appendage, args) [0][nr] = KI_APPEND_##appendage,
#define CALL32(name, nr, role, appendage, args) [1][nr] = KI_APPEND_##appendage,
#include <opki/syscall_table.h>
};

struct call {
	u64 args[6];
	s64 ret;
	u32 appendage; /* an enum ki_appendage */
	u32 is32bit;
};

/* Of the call, not of the task: int 0x80 from a 64-bit task counts. */
capture_inline bool call_is32bit(struct task_struct *task)
{
#ifdef __i386__
	return true;
#else
	return task->thread_info.status & TS_COMPAT;
#endif
}

/* The kernel leaves these registers alone, so they can be read on exit too. */
capture_inline void call_arguments(u64 *args, const struct pt_regs *regs, bool is32bit)
{
	if (is32bit) {
		args[0] = (u32)regs->bx;
		args[1] = (u32)regs->cx;
		args[2] = (u32)regs->dx;
		args[3] = (u32)regs->si;
		args[4] = (u32)regs->di;
		args[5] = (u32)regs->bp;
		return;
	}
#ifndef __i386__
	args[0] = regs->di;
	args[1] = regs->si;
	args[2] = regs->dx;
	args[3] = regs->r10;
	args[4] = regs->r8;
	args[5] = regs->r9;
#endif
}

/* Reads a pointer of the caller's size. */
capture_inline u64 call_pointer(const struct call *call, u64 address)
{
	u64 pointer = 0;

	if (call->is32bit)
		capture_read_user(&pointer, sizeof(u32), address);
	else
		capture_read_user(&pointer, sizeof(u64), address);
	return pointer;
}

#endif
