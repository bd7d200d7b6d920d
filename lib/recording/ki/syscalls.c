/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "recording/ki/syscalls.h"

#include <string.h>

#define IGNORE(...)

static const struct ki_syscall calls64[] = {
#define BOTH(name, nr64, nr32, args) [nr64] = { #name, args },
#define ONLY64(name, nr, args) [nr] = { #name, args },
#define ONLY32 IGNORE
#include "recording/ki/syscall_table.h"
#undef BOTH
#undef ONLY64
#undef ONLY32
};

static const struct {
	struct ki_syscall call;
	int native;
} calls32[] = {
#define BOTH(name, nr64, nr32, args) [nr32] = { { #name, args }, nr64 },
#define ONLY64 IGNORE
#define ONLY32(name, nr, nr64, args) [nr] = { { #name, args }, nr64 },
#include "recording/ki/syscall_table.h"
};

const struct ki_syscall *ki_syscall(bool is32bit, int nr)
{
	if (nr < 0 || (size_t)nr >= (is32bit ? ARRAY_SIZE(calls32) : ARRAY_SIZE(calls64)))
		return NULL;

	const struct ki_syscall *call = is32bit ? &calls32[nr].call : &calls64[nr];

	return call->name ? call : NULL;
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

int ki_syscall_native(int nr32)
{
	return ki_syscall(true, nr32) ? calls32[nr32].native : -1;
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
