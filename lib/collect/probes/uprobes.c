// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/probes/uprobes.h"

#include <signal.h>
#include <sys/stat.h>

#include "base/file.h"
#include "events/tracepoints.h"

#define CONTROL "uprobe_events"
#define MAX_LISTING_SIZE (16 << 20)
#define MAX_ID_SIZE 32

/* The group's name has the collector's PID namespace and pid, which tell when it is stale. */
static int name_prefix(char *text, size_t size)
{
	struct stat namespace = { 0 };

	stat("/proc/self/ns/pid", &namespace);
	return snprintf(text, size, "opki_%llx_", (u64) namespace.st_ino);
}

/* A line starts with "p:GROUP/EVENT". The kernel keeps a definition that is in use. */
static void remove_unowned(const struct uprobes *uprobes)
{
	__auto_free char *listing = NULL;
	char prefix[32], *rest, *line;
	int length = name_prefix(prefix, sizeof(prefix));
	struct err ignored;

	file_read(uprobes->tracefs, CONTROL, MAX_LISTING_SIZE, &listing, NULL, &ignored);
	for (rest = listing; (line = strsep(&rest, "\n"));) {
		const char *name = strchr(line, ':');
		pid_t pid = name && !strncmp(++name, prefix, length) ?
				    (pid_t)strtol(name + length, NULL, 10) :
				    0;

		if (pid > 0 && (pid == getpid() || (kill(pid, 0) && errno == ESRCH)))
			dprintf(uprobes->control, "-:%.*s\n", (int)strcspn(name, " "), name);
	}
}

int uprobes_open(struct uprobes *uprobes, struct err *err)
{
	int length = name_prefix(uprobes->group, sizeof(uprobes->group));

	snprintf(uprobes->group + length, sizeof(uprobes->group) - length, "%d", getpid());
	uprobes->tracefs = open_tracefs();
	uprobes->control = openat(uprobes->tracefs, CONTROL, O_WRONLY | O_APPEND | O_CLOEXEC);
	if (uprobes->control >= 0) {
		remove_unowned(uprobes);
		return 0;
	}
	if (errno == ENOENT)
		return fail(err, -EOPNOTSUPP,
			    "this kernel has no uprobes (CONFIG_UPROBE_EVENTS); leave out --probe");
	return fail(err, -EACCES, "--probe needs to write to tracefs; %s",
		    geteuid() ? "run it with sudo" : "mount that at /sys/kernel/tracing");
}

int uprobes_define(struct uprobes *uprobes, u32 number, int fd, const struct probe_sites *sites,
		   bool is_return, u64 *id, struct err *err)
{
	char kind = is_return ? 'r' : 'p', path[128];
	__auto_free char *text = NULL;
	int ret;

	/* The file goes by its descriptor, since a definition's path can have no spaces. */
	for (size_t i = 0; i < sites->list.count; i++)
		if (dprintf(uprobes->control, "%c:%s/%c%u /proc/self/fd/%d:0x%llx(0x%llx)\n", kind,
			    uprobes->group, kind, number, fd, sites->list.items[i].offset,
			    sites->list.items[i].semaphore) < 0)
			return fail_errno(err, "the kernel refuses the probe");
	snprintf(path, sizeof(path), "events/%s/%c%u/id", uprobes->group, kind, number);
	ret = file_read(uprobes->tracefs, path, MAX_ID_SIZE, &text, NULL, err);
	if (!ret)
		*id = strtoull(text, NULL, 10);
	return ret;
}

void uprobes_close(struct uprobes *uprobes)
{
	if (uprobes->control >= 0)
		remove_unowned(uprobes);
	cleanup_close(&uprobes->control);
	cleanup_close(&uprobes->tracefs);
}
