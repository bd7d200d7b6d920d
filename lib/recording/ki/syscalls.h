/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_KI_SYSCALLS_H
#define OPKI_KI_SYSCALLS_H

/* The x86-64 and i386 system calls. */
#include <opki/syscalls.h>

#include "recording/ki/batch.h"

/* A row of include/opki/syscall_table.h. */
struct ki_syscall {
	const char *name;
	const char *args;
	u8 role; /* an enum ki_role */
	u8 appendage; /* an enum ki_appendage */
};

/* By is32bit, and by the number plus one. A number that the ABI does not have is all zeros. */
extern const struct ki_syscall ki_syscalls[2][KI_SYSCALL_LIMIT + 1];

/* These two take the number of a checked record, which may be -1. */
static inline enum ki_role ki_syscall_role(bool is32bit, int nr)
{
	return ki_syscalls[is32bit][nr + 1].role;
}

static inline enum ki_appendage ki_syscall_appendage(bool is32bit, int nr)
{
	return ki_syscalls[is32bit][nr + 1].appendage;
}

static inline bool ki_role_has_descriptors(enum ki_role role)
{
	return role >= KI_ROLE_READ && role <= KI_ROLE_FCNTL;
}

static inline bool ki_role_is_futex(enum ki_role role)
{
	return role >= KI_ROLE_FUTEX && role <= KI_ROLE_FUTEX_REQUEUE;
}

/* Which arguments of a call hold its descriptors. One of the two is argument 0. */
struct ki_copy_arguments {
	u8 from;
	u8 to;
};

/* Of a call whose role is KI_ROLE_COPY. */
struct ki_copy_arguments ki_copy_arguments(bool is32bit, int nr);

/* NULL for a number that the ABI does not have. */
const struct ki_syscall *ki_syscall(bool is32bit, int nr);
/* The name, or "syscall_N" written in buf. */
const char *ki_syscall_name(char buf[24], bool is32bit, int nr);
/* The number, or -1 if the ABI has no call of that name. */
int ki_syscall_number(bool is32bit, const char *name);

static inline bool ki_syscall_failed(s64 ret)
{
	return ret < 0 && ret >= -4095;
}

/* "ENOENT" for 2, with the kernel's own such as "ERESTARTSYS"; or NULL. */
const char *ki_errno_name(int errnum);

#endif
