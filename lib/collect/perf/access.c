// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/perf/access.h"

#include <sched.h>
#include <sys/syscall.h>

#include "base/file.h"

int perf_open(const struct perf_event_attr *attr, int pid, int cpu, int leader, unsigned long flags)
{
	struct perf_event_attr copy = *attr; /* the kernel may write its size */
	int fd =
		syscall(SYS_perf_event_open, &copy, pid, cpu, leader, flags | PERF_FLAG_FD_CLOEXEC);

	return fd < 0 ? err_negative(-errno) : fd;
}

struct perf_event_attr perf_dummy(void)
{
	return (struct perf_event_attr){
		.size = sizeof(struct perf_event_attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.exclude_kernel = 1,
		.exclude_hv = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
	};
}

bool perf_accepts(const struct perf_event_attr *attr)
{
	struct perf_event_attr idle = *attr;
	__auto_close int fd = -1;

	idle.disabled = 1;
	fd = perf_open(&idle, 0, -1, -1, 0);
	return fd >= 0;
}

bool perf_accepts_cgroup(int cgroup_fd)
{
	struct perf_event_attr attr = perf_dummy();
	__auto_close int fd = -1;

	attr.disabled = 1;
	fd = perf_open(&attr, cgroup_fd, max(sched_getcpu(), 0), -1, PERF_FLAG_PID_CGROUP);
	return fd >= 0;
}

s64 perf_sysctl(const char *name, s64 otherwise)
{
	char path[96];
	s64 value;

	snprintf(path, sizeof(path), "/proc/sys/kernel/perf_event_%s", name);
	return file_read_number(path, &value) ? otherwise : value;
}

static int explain_denial(enum perf_right right, int code, struct err *err)
{
	static const char *const subjects[] = { "its own programs", "kernel code",
						"the whole system" };
	s64 level = perf_sysctl("paranoid", 2);
	int needed = 2 - right;

	/* Debian and Ubuntu add these levels, and their check knows only of CAP_SYS_ADMIN. */
	if (level > PERF_MAX_MAINLINE_PARANOID)
		return fail(
			err, code,
			"no permission for this user to sample %s, as kernel.perf_event_paranoid is %lld, at which even CAP_PERFMON is not enough; run as root with CAP_SYS_ADMIN, or have root run: sysctl kernel.perf_event_paranoid=%d",
			subjects[right], level, needed);
	if (level > needed)
		return fail(
			err, code,
			"no permission for this user to sample %s, as kernel.perf_event_paranoid is %lld; run as root, or have root run: sysctl kernel.perf_event_paranoid=%d",
			subjects[right], level, needed);
	return fail(
		err, code,
		"no permission to call perf_event_open, which a seccomp filter or a security module forbids; in a container, add the PERFMON capability");
}

int perf_check_right(enum perf_right right, struct err *err)
{
	struct perf_event_attr attr = perf_dummy();
	bool wide = right == PERF_ALL_TASKS;
	__auto_close int fd = -1;

	attr.disabled = 1;
	attr.exclude_kernel = right != PERF_KERNEL_CODE;
	fd = perf_open(&attr, wide ? -1 : 0, wide ? max(sched_getcpu(), 0) : -1, -1, 0);
	if (fd == -EACCES || fd == -EPERM)
		return explain_denial(right, fd, err);
	if (fd == -ENOSYS)
		return fail(
			err, fd,
			"this kernel has no perf_event_open; use one built with CONFIG_PERF_EVENTS");
	return fd < 0 ? fail_code(err, fd, "cannot use perf_event_open") : 0;
}

static bool may_watch(int pid)
{
	struct perf_event_attr attr = perf_dummy();
	__auto_close int fd = perf_open(&attr, pid, -1, -1, 0);

	return fd >= 0;
}

int perf_explain(int code, const char *event, int pid, struct err *err)
{
	switch (code) {
	case -EACCES:
	case -EPERM:
		if (perf_check_right(pid < 0 ? PERF_ALL_TASKS : PERF_OWN_TASKS, err))
			return code;
		if (pid > 0 && !may_watch(pid))
			return fail(
				err, code,
				"no permission to record task %d, which is another user's or privileged; run as root",
				pid);
		return fail(err, code, "no permission to sample %s; run as root", event);
	case -ENOENT:
	case -EOPNOTSUPP:
	case -ENODEV:
	case -EINVAL:
		return fail(
			err, code,
			"this machine cannot sample %s with these options; choose another event from ophelp",
			event);
	case -EBUSY:
		return fail(
			err, code,
			"another program holds the counters that %s needs; stop it, or sample cpu-clock",
			event);
	default:
		return fail_code(err, code, "cannot open %s", event);
	}
}
