/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_KI_SYSCALLS_H
#define OPKI_KI_SYSCALLS_H

/* The x86-64 and i386 system calls. */
#include "recording/ki/batch.h"

/* The x86-64 numbers of the calls whose records need decoding of their own. */
enum {
	KI_NR_READ = 0,
	KI_NR_WRITE = 1,
	KI_NR_POLL = 7,
	KI_NR_MMAP = 9,
	KI_NR_BRK = 12,
	KI_NR_PREAD = 17,
	KI_NR_PWRITE = 18,
	KI_NR_READV = 19,
	KI_NR_WRITEV = 20,
	KI_NR_SELECT = 23,
	KI_NR_MREMAP = 25,
	KI_NR_SHMAT = 30,
	KI_NR_SENDFILE = 40,
	KI_NR_SENDTO = 44,
	KI_NR_RECVFROM = 45,
	KI_NR_SENDMSG = 46,
	KI_NR_RECVMSG = 47,
	KI_NR_IO_GETEVENTS = 208,
	KI_NR_IO_SUBMIT = 209,
	KI_NR_PSELECT = 270,
	KI_NR_PPOLL = 271,
	KI_NR_PREADV = 295,
	KI_NR_PWRITEV = 296,
	KI_NR_RECVMMSG = 299,
	KI_NR_SENDMMSG = 307,
	KI_NR_PREADV2 = 327,
	KI_NR_PWRITEV2 = 328,
};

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
