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
