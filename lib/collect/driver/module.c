// SPDX-License-Identifier: GPL-2.0-or-later
/* Loading and unloading opki.ko. */
#include <spawn.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <opki/driver.h>

#include "base/file.h"
#include "collect/driver/driver.h"

#define WITHOUT "the tools also work without the driver"
/* A collector that has just been killed takes a moment to let go. */
#define UNLOAD_WAIT_NS (2 * NS_PER_S)
#define UNLOAD_POLL_US 10000

static int explain_load(const char *path, int code, struct err *err)
{
	switch (code) {
	case ENOEXEC:
	case ENOENT:
	case EINVAL:
		return fail(err, -code, "%s was built for another kernel; run make module", path);
	case EKEYREJECTED:
	case ENOKEY:
		return fail(
			err, -code,
			"this kernel loads only signed modules; sign %s with an enrolled key, or do without: " WITHOUT,
			path);
	case EPERM:
		return fail(
			err, -code,
			"loading modules is forbidden here (lockdown, kernel.modules_disabled or a container); " WITHOUT);
	default:
		return fail_code(err, -code, "cannot load %s", path);
	}
}

/* Keeps the last line that modprobe prints, which is its verdict. */
static int run_modprobe(char *said, size_t size)
{
	static char *const arguments[] = { "modprobe", OPKI_DRIVER_NAME, NULL };
	static char *const environment[] = { "LC_ALL=C", NULL };
	posix_spawn_file_actions_t actions;
	__auto_fclose FILE *output = tmpfile();
	int code, status;
	pid_t child;

	if (!output)
		return -errno;
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, fileno(output), STDERR_FILENO);
	code = posix_spawn(&child, "/sbin/modprobe", &actions, NULL, arguments, environment);
	posix_spawn_file_actions_destroy(&actions);
	if (code)
		return -code;
	if (waitpid(child, &status, 0) < 0)
		return -errno;
	rewind(output);
	while (fgets(said, size, output))
		said[strcspn(said, "\n")] = '\0';
	return status ? -ENOENT : 0;
}

static int load_installed(struct err *err)
{
	char said[256] = "no modprobe";
	int ret = run_modprobe(said, sizeof(said));

	if (!ret)
		return 0;
	return fail(
		err, ret,
		"cannot load the driver (%s); build it with make module, or install the DKMS package; " WITHOUT,
		said);
}

/* One built beside the tools goes before one that modprobe knows, because it is sure to match. */
static int load(struct err *err)
{
	__auto_free char *path = installed_path("driver/" OPKI_DRIVER_NAME ".ko");
	__auto_close int fd = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;

	if (access("/proc/modules", F_OK))
		return fail(err, -ENOSYS, "this kernel cannot load modules; " WITHOUT);
	if (geteuid())
		return fail(err, -EPERM, "only root can load the driver; use sudo");
	if (fd < 0)
		return load_installed(err);
	if (syscall(SYS_finit_module, fd, "", 0) && errno != EEXIST)
		return explain_load(path, errno, err);
	return 0;
}

int driver_load(struct err *err)
{
	int ret = driver_probe(err);

	if (ret != -ENOENT)
		return ret;
	return load(err) ?: driver_probe(err);
}

int driver_unload(struct err *err)
{
	u64 deadline = now_ns() + UNLOAD_WAIT_NS;

	if (access("/sys/module/" OPKI_DRIVER_NAME, F_OK))
		return 0;
	while (syscall(SYS_delete_module, OPKI_DRIVER_NAME, O_NONBLOCK) && errno != ENOENT) {
		if (errno == EPERM)
			return fail(err, -EPERM, "only root can unload the driver; use sudo");
		if (errno != EWOULDBLOCK)
			return fail_errno(err, "cannot unload the driver");
		if (now_ns() > deadline)
			return fail(
				err, -EBUSY,
				"another collection is using the driver; stop it (fuser /dev/" OPKI_DRIVER_NAME
				" names it)");
		usleep(UNLOAD_POLL_US);
	}
	return 0;
}
