// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/file.h"
#include "collect/driver/watchdog.h"

#define CPUS_PATH "/proc/sys/kernel/watchdog_cpumask"
#define CPUS_MAX_SIZE 65536

bool watchdog_is_on(void)
{
	s64 on;

	return !file_read_number("/proc/sys/kernel/nmi_watchdog", &on) && on;
}

/* Unlike the switch, the list of CPUs restarts the watchdog even when its value stays the same. */
int watchdog_rearm(void)
{
	__auto_close int fd = open(CPUS_PATH, O_WRONLY | O_CLOEXEC);
	__auto_free char *cpus = NULL;
	struct err ignored;
	size_t size;

	if (fd < 0)
		return -errno;
	return file_read(AT_FDCWD, CPUS_PATH, CPUS_MAX_SIZE, &cpus, &size, &ignored) ?:
		       write_all(fd, cpus, size);
}
