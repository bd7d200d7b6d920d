// SPDX-License-Identifier: GPL-2.0-or-later
#include "daemon/helper.h"

#include <signal.h>
#include <string.h>
#include <sys/prctl.h>

#include "base/file.h"
#include "daemon/privilege.h"

static __attribute__((noreturn)) void run_child(int program, char *name, const int *fds,
						size_t count)
{
	char *argv[] = { name, NULL };
	int moved[HELPER_MAX_FDS];
	sigset_t none;

	program = fcntl(program, F_DUPFD_CLOEXEC, HELPER_MAX_FDS);
	for (size_t i = 0; i < count; i++)
		moved[i] = fcntl(fds[i], F_DUPFD_CLOEXEC, HELPER_MAX_FDS);
	for (size_t i = 0; i < count; i++)
		if (moved[i] >= 0)
			dup2(moved[i], i);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	if (privilege_drop_all() && !prctl(PR_SET_PDEATHSIG, SIGKILL))
		fexecve(program, argv, environ);
	_exit(127);
}

int helper_start(const char *program, const char *otherwise, const int *fds, size_t count,
		 struct err *err)
{
	__auto_free char *path = installed_path(program);
	/* Opened here, as it may lie in a directory that only root can enter. */
	__auto_close int fd = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
	pid_t pid;

	if (!path)
		return fail_memory(err);
	if (fd < 0)
		return fail(err, -errno, "cannot run %s; install it, or %s", path, otherwise);
	pid = fork();
	if (!pid)
		run_child(fd, strrchr(path, '/') + 1, fds, count);
	return pid < 0 ? fail_errno(err, "cannot start %s", path) : pid;
}
