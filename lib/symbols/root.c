// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "symbols/images.h"

/* Opening a device can have effects, and opening a pipe can wait for ever. */
static int open_regular(int root, const char *path, u64 resolve)
{
	struct open_how how = { .flags = O_PATH | O_CLOEXEC, .resolve = resolve };
	__auto_close int handle = resolve ? syscall(SYS_openat2, root, path, &how, sizeof(how)) :
					    open(path, how.flags);
	struct stat status;

	if (handle < 0 || fstat(handle, &status))
		return -errno;
	if (!S_ISREG(status.st_mode) || !status.st_size)
		return -ENOENT;
	how.flags = O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY;
	return resolve ? syscall(SYS_openat2, root, path, &how, sizeof(how)) :
			 open(path, how.flags);
}

int open_in_root(const char *root, const char *path)
{
	__auto_dir struct dir top = DIR_CLOSED;
	struct err ignored;
	int fd;

	if (!root)
		return open_regular(AT_FDCWD, path, 0);
	if (dir_open(&top, root, false, &ignored))
		return -ENOENT;
	fd = open_regular(top.fd, path, RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS);
	/* Before Linux 5.6, or in a sandbox: follow no link at all. */
	return fd == -ENOSYS || fd == -EPERM ? dir_open_file(&top, path, &ignored) : fd;
}
