// SPDX-License-Identifier: GPL-2.0-or-later
#include "control/command.h"

#include <limits.h>
#include <poll.h>
#include <pwd.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "control/user.h"

static int check_program(const char *path)
{
	struct stat st;

	if (stat(path, &st) || access(path, X_OK))
		return -errno;
	return S_ISREG(st.st_mode) ? 0 : -EACCES;
}

/* Done ahead, so that a misspelt command displaces no recording and a trace shows one exec. */
static int find_program(const char *name, char path[PATH_MAX])
{
	const char *folders = getenv("PATH") ?: "/usr/local/bin:/usr/bin:/bin";
	int ret = -ENOENT;

	snprintf(path, PATH_MAX, "%s", name);
	if (!*name || strchr(name, '/'))
		return check_program(path);
	for (const char *end;; folders = end + 1) {
		end = strchrnul(folders, ':');
		snprintf(path, PATH_MAX, "%.*s%s/%s", (int)(end - folders), folders,
			 end == folders ? "." : "", name);
		if (!check_program(path))
			return 0;
		if (!access(path, F_OK))
			ret = -EACCES;
		if (!*end)
			return ret;
	}
}

static int leave_sudo(void)
{
	const struct passwd *entry;
	struct user user;

	if (!sudo_user(&user))
		return 0;
	entry = getpwuid(user.uid);
	if (entry) {
		setenv("HOME", entry->pw_dir, 1);
		setenv("USER", entry->pw_name, 1);
		setenv("LOGNAME", entry->pw_name, 1);
	}
	return become_user(user, true);
}

static __attribute__((noreturn)) void hold_and_run(int gate, char *const *argv)
{
	/* With poll() and not read(), so that a trace's count of reads is the command's own. */
	struct pollfd word = { gate, POLLIN };
	char path[PATH_MAX];
	struct err err;
	int ret = leave_sudo() ?: find_program(argv[0], path);

	if (send(gate, &ret, sizeof(ret), MSG_NOSIGNAL) < 0 || ret)
		_exit(0);
	while (poll(&word, 1, -1) < 0)
		;
	if (word.revents & POLLHUP)
		_exit(0);
	execvp(path, argv);
	fail_errno(&err, "cannot run %s", path);
	_exit(err_report(&err));
}

int command_prepare(struct command *command, char *const *argv, struct err *err)
{
	int ends[2], ret = -ECHILD;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return fail_errno(err, "cannot start %s", argv[0]);
	command->pid = fork();
	if (!command->pid) {
		close(ends[0]);
		hold_and_run(ends[1], argv);
	}
	close(ends[1]);
	if (command->pid < 0 || read(ends[0], &ret, sizeof(ret)) < 0)
		ret = err_negative(-errno);
	command->gate = ends[0];
	command->pid = max(command->pid, 0);
	return ret ? fail_code(err, ret, "cannot run '%s'", argv[0]) : 0;
}

/* Our end stays open until the child's has closed with its exec, since a hang-up calls it off. */
void command_release(struct command *command)
{
	__auto_close int gate = take_fd(&command->gate);
	struct pollfd gone = { gate, POLLIN };

	if (send(gate, "", 1, MSG_NOSIGNAL) > 0)
		poll(&gone, 1, -1);
}

bool command_has_ended(struct command *command)
{
	siginfo_t end = { 0 };

	if (command->pid && !waitid(P_PID, command->pid, &end, WEXITED | WNOHANG | WNOWAIT) &&
	    end.si_pid) {
		command->status = end.si_status + (end.si_code == CLD_EXITED ? 0 : 128);
		command->zombie = command->pid;
		command->pid = 0;
	}
	return !command->pid;
}

int command_close(struct command *command)
{
	if (command->gate >= 0) {
		close(take_fd(&command->gate));
		command->zombie = command->pid;
	} else if (!command_has_ended(command)) {
		return 1;
	}
	if (command->zombie)
		waitpid(command->zombie, NULL, 0);
	return command->status;
}

static bool is_ignored(int number)
{
	struct sigaction action;

	return !sigaction(number, NULL, &action) && action.sa_handler == SIG_IGN;
}

int command_catch_signals(struct err *err)
{
	sigset_t signals;
	int fd;

	sigemptyset(&signals);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGQUIT);
	sigaddset(&signals, SIGTERM);
	sigaddset(&signals, SIGCHLD);
	/* A blocked signal arrives even if it is ignored, which would undo nohup. */
	if (!is_ignored(SIGHUP))
		sigaddset(&signals, SIGHUP);
	signal(SIGCHLD, SIG_DFL); /* were it ignored, the command's status would be lost */
	sigprocmask(SIG_BLOCK, &signals, NULL);
	fd = signalfd(-1, &signals, SFD_CLOEXEC);
	return fd < 0 ? fail_errno(err, "cannot catch signals") : fd;
}

bool command_take_signal(const struct command *command, int signal_fd)
{
	struct signalfd_siginfo info;
	int number;

	if (read(signal_fd, &info, sizeof(info)) != sizeof(info) || info.ssi_signo == SIGCHLD)
		return false;
	if (!command->pid)
		return true;
	number = info.ssi_signo;
	/* The terminal's keys reach the command by themselves. */
	if (info.ssi_code == SI_KERNEL && number != SIGHUP)
		return false;
	/* A shell starts its background jobs deaf to SIGINT. */
	kill(command->pid, is_ignored(number) ? SIGTERM : number);
	return true;
}
