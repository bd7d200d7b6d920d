/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "recording/ki/syscalls.h"

#include <string.h>

const struct ki_syscall ki_syscalls[2][KI_SYSCALL_LIMIT + 1] = {
#define CALL64(name, nr, role, appendage, args) \
	[0][(nr) + 1] = { name, args, KI_ROLE_##role, KI_APPEND_##appendage },
#define CALL32(name, nr, role, appendage, args) \
	[1][(nr) + 1] = { name, args, KI_ROLE_##role, KI_APPEND_##appendage },
#include <opki/syscall_table.h>
};

const struct ki_syscall *ki_syscall(bool is32bit, int nr)
{
	if (nr < 0 || nr >= KI_SYSCALL_LIMIT || !ki_syscalls[is32bit][nr + 1].name)
		return NULL;
	return &ki_syscalls[is32bit][nr + 1];
}

struct ki_copy_arguments ki_copy_arguments(bool is32bit, int nr)
{
	enum ki_appendage kind = ki_syscall_appendage(is32bit, nr);
	u8 second = ki_second_end_argument(kind);

	return kind == KI_APPEND_SENDFILE ? (struct ki_copy_arguments){ .from = second } :
					    (struct ki_copy_arguments){ .to = second };
}

const char *ki_syscall_name(char buf[24], bool is32bit, int nr)
{
	const struct ki_syscall *call = ki_syscall(is32bit, nr);

	if (call)
		return call->name;
	snprintf(buf, 24, "syscall_%d", nr);
	return buf;
}

int ki_syscall_number(bool is32bit, const char *name)
{
	for (int nr = 0; nr < KI_SYSCALL_LIMIT; nr++) {
		const struct ki_syscall *call = ki_syscall(is32bit, nr);

		if (call && !strcasecmp(call->name, name))
			return nr;
	}
	return -1;
}

const char *ki_errno_name(int errnum)
{
	enum {
		FIRST_INTERNAL = 512
	};
	static const char *const internal[] = {
		"ERESTARTSYS",
		"ERESTARTNOINTR",
		"ERESTARTNOHAND",
		"ENOIOCTLCMD",
		"ERESTART_RESTARTBLOCK",
		"EPROBE_DEFER",
		"EOPENSTALE",
		"ENOPARAM",
		NULL,
		"EBADHANDLE",
		"ENOTSYNC",
		"EBADCOOKIE",
		"ENOTSUPP",
		"ETOOSMALL",
		"ESERVERFAULT",
		"EBADTYPE",
		"EJUKEBOX",
		"EIOCBQUEUED",
	};

	if (errnum < FIRST_INTERNAL)
		return errnum > 0 ? strerrorname_np(errnum) : NULL;
	errnum -= FIRST_INTERNAL;
	return (size_t)errnum < ARRAY_SIZE(internal) ? internal[errnum] : NULL;
}
