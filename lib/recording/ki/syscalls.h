/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_KI_SYSCALLS_H
#define OPKI_KI_SYSCALLS_H

/* The x86-64 and i386 system calls. */
#include "recording/ki/batch.h"

struct ki_syscall {
	const char *name;
	/*
	 * The arguments, as "fd:f buf:p count:u". The letter is the kind: d int, l long, u
	 * unsigned, x hex, o octal, p pointer, s path, f descriptor, and capitals for the sets of
	 * names in render/records/constants.c. NULL where they are not known.
	 */
	const char *args;
};

/* NULL for a number that the ABI does not have. */
const struct ki_syscall *ki_syscall(bool is32bit, int nr);
/* The name, or "syscall_N" written in buf. */
const char *ki_syscall_name(char buf[24], bool is32bit, int nr);
/* The number, or -1 if the ABI has no call of that name. */
int ki_syscall_number(bool is32bit, const char *name);
/* The x86-64 call that does the job of an i386 one (mmap for mmap2), or -1. */
int ki_syscall_native(int nr32);

static inline bool ki_syscall_failed(s64 ret)
{
	return ret < 0 && ret >= -4095;
}

/* "ENOENT" for 2, with the kernel's own such as "ERESTARTSYS"; or NULL. */
const char *ki_errno_name(int errnum);

#endif
