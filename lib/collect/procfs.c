// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/procfs.h"

#include <dirent.h>
#include <limits.h>
#include <linux/magic.h>
#include <mntent.h>
#include <sys/vfs.h>

#include "base/file.h"
#include "base/map.h"

/* The kernel's PROC_PID_INIT_INO */
#define INITIAL_PID_NAMESPACE 0xeffffffcU
#define MAX_GENERATIONS 4096

bool proc_is_ours(void)
{
	char link[16] = "";

	return readlink("/proc/self", link, sizeof(link) - 1) > 0 &&
	       strtol(link, NULL, 10) == getpid();
}

bool proc_inner_namespace(struct stat *namespace)
{
	return !stat("/proc/self/ns/pid", namespace) && namespace->st_ino != INITIAL_PID_NAMESPACE;
}

static int list_numbers(const char *path, id_list *ids)
{
	DIR *directory = opendir(path);
	const struct dirent *entry;
	int ret = 0;

	if (!directory)
		return 0;
	while (!ret && (entry = readdir(directory))) {
		u32 id = strtoul(entry->d_name, NULL, 10);

		if (id && !array_append(ids, id))
			ret = -ENOMEM;
	}
	closedir(directory);
	return ret;
}

int proc_processes(id_list *pids)
{
	return list_numbers("/proc", pids);
}

struct proc_path proc_path(u32 id, const char *name)
{
	struct proc_path path;

	snprintf(path.text, sizeof(path.text), "/proc/%u/%s", id, name);
	return path;
}

int proc_threads(u32 pid, id_list *tids)
{
	return list_numbers(proc_path(pid, "task").text, tids);
}

static FILE *open_task_file(u32 tid, const char *name)
{
	return fopen(proc_path(tid, name).text, "re");
}

s64 proc_status_number(u32 tid, const char *key)
{
	__auto_fclose FILE *status = open_task_file(tid, "status");
	size_t length = strlen(key);
	char line[512];

	while (status && fgets(line, sizeof(line), status)) {
		const char *last = strrchr(line, '\t');

		if (last && !strncmp(line, key, length) && line[length] == ':')
			return strtoll(last, NULL, 10);
	}
	return -1;
}

s64 proc_process_of(u32 tid)
{
	return proc_status_number(tid, "Tgid");
}

int proc_check_tasks(const id_list *pids, const id_list *tids, const char *tid_flag,
		     struct err *err)
{
	for (size_t i = 0; i < pids->count; i++) {
		u32 pid = pids->items[i];
		s64 process = proc_process_of(pid);

		if (process < 0)
			return fail(err, -ESRCH, "there is no process %u; check the pid", pid);
		if (process != pid)
			return fail(
				err, -ESRCH,
				"%u is a thread of process %lld; use %s=%u, or name the process",
				pid, process, tid_flag, pid);
	}
	for (size_t i = 0; i < tids->count; i++)
		if (proc_process_of(tids->items[i]) < 0)
			return fail(err, -ESRCH, "there is no thread %u; check the tid",
				    tids->items[i]);
	return 0;
}

static bool is_running(u32 tid)
{
	/* A task gives up its table of descriptors as it exits. */
	return proc_status_number(tid, "FDSize") > 0;
}

bool proc_tasks_ended(const id_list *pids, const id_list *tids)
{
	/* A process lives on in its other threads after its first has ended. */
	for (size_t i = 0; i < pids->count; i++)
		if (is_running(pids->items[i]) || proc_status_number(pids->items[i], "Threads") > 1)
			return false;
	for (size_t i = 0; i < tids->count; i++)
		if (is_running(tids->items[i]))
			return false;
	return pids->count || tids->count;
}

bool proc_read_stat(u32 id, bool thread_only, struct proc_stat *stat)
{
	__auto_close int fd = -1;
	char own[24], text[1024], *at;
	ssize_t size;

	snprintf(own, sizeof(own), "task/%u/stat", id);
	fd = open(proc_path(id, thread_only ? own : "stat").text, O_RDONLY | O_CLOEXEC);
	size = fd < 0 ? 0 : read(fd, text, sizeof(text) - 1);
	text[max(size, (ssize_t)0)] = 0;
	at = strrchr(text, ')'); /* the name before it may hold anything */
	if (!at || strlen(at) < strlen(") S "))
		return false;
	stat->state = at[2];
	at += strlen(") S");
	for (int field = STAT_PARENT; field < STAT_FIELDS; field++)
		stat->fields[field] = strtoull(at, &at, 10);
	return true;
}

s64 proc_stat_number(u32 tid, enum proc_stat_field field)
{
	struct proc_stat stat;

	return proc_read_stat(tid, false, &stat) ? (s64)stat.fields[field] : -1;
}

u64 thread_cpu_ns(void)
{
	struct timespec time;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
	return time.tv_sec * NS_PER_S + time.tv_nsec;
}

s64 proc_parent_of(u32 pid)
{
	return proc_stat_number(pid, STAT_PARENT);
}

static bool descends_from(u32 pid, const id_list *roots, const struct map *parents)
{
	u32 self = getpid();

	for (int i = 0; pid && pid != self && i < MAX_GENERATIONS; i++) {
		if (id_list_has(roots, pid))
			return true;
		pid = map_get(parents, pid);
	}
	return false;
}

int proc_family(const id_list *roots, id_list *pids)
{
	__cleanup(map_free) struct map parents = { 0 };
	__auto_ids id_list all = { 0 };
	int ret = roots->count ? proc_processes(&all) : 0;

	for (size_t i = 0; !ret && i < all.count; i++) {
		s64 parent = proc_parent_of(all.items[i]);

		if (parent > 0)
			ret = map_set(&parents, all.items[i], parent);
	}
	for (size_t i = 0; !ret && i < all.count; i++)
		if (descends_from(all.items[i], roots, &parents))
			ret = id_list_add(pids, all.items[i]);
	return ret;
}

int sys_cpu_list(const char *path, id_list *cpus, struct err *err)
{
	char line[8192];
	int ret = file_read_line(path, line, sizeof(line));

	if (ret == -ENOENT)
		return fail(err, ret, "cannot read %s; mount /sys", path);
	if (ret)
		return fail_code(err, ret, "cannot read %s", path);
	return *line ? parse_id_list(path, line, USHRT_MAX, cpus, err) : 0;
}

static int open_if_cgroup(const char *mount, const char *name)
{
	__auto_close int fd = -1;
	char path[PATH_MAX];
	struct statfs fs;

	snprintf(path, sizeof(path), "%s/%s", mount, name);
	fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	return fd >= 0 && !fstatfs(fd, &fs) && fs.f_type == CGROUP2_SUPER_MAGIC ? take_fd(&fd) : -1;
}

int cgroup_open(const char *name, struct err *err)
{
	int fd = open_if_cgroup("", name);
	FILE *mounts = fd < 0 ? setmntent("/proc/self/mounts", "re") : NULL;
	char strings[2 * PATH_MAX];
	struct mntent mount;

	while (mounts && fd < 0 && getmntent_r(mounts, &mount, strings, sizeof(strings)))
		if (!strcmp(mount.mnt_type, "cgroup2"))
			fd = open_if_cgroup(mount.mnt_dir, name);
	if (mounts)
		endmntent(mounts);
	if (fd >= 0)
		return fd;
	return fail(
		err, -ENOENT,
		"there is no version 2 cgroup '%s'; give the path that follows 0:: in /proc/PID/cgroup",
		name);
}

/* Where both versions are mounted, the unified one may be unused; then the CPU's has the answer. */
bool proc_cgroup(u32 pid, char *path, size_t size)
{
	__auto_fclose FILE *file = open_task_file(pid, "cgroup");
	char line[PATH_MAX];

	*path = 0;
	while (file && fgets(line, sizeof(line), file)) {
		const char *own = strstr(line, ":/");

		if (!own ||
		    (strncmp(line, "0::", 3) && !strstr(line, ":cpu:") && !strstr(line, ":cpu,")))
			continue;
		line[strcspn(line, "\n")] = 0;
		if (!*path || own[2])
			snprintf(path, size, "%s", own + 1);
	}
	return *path;
}
