// SPDX-License-Identifier: GPL-2.0-or-later
#include <dirent.h>
#include <limits.h>
#include <sys/stat.h>

#include "base/file.h"
#include "collect/machine/survey.h"
#include "collect/procfs.h"

#define MAX_CGROUP_DEPTH 16
#define MAX_DESCRIPTORS 4096 /* of each process */

static DIR *open_directory(int parent, const char *path)
{
	int fd = openat(parent, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	DIR *directory = fd < 0 ? NULL : fdopendir(fd);

	if (!directory)
		cleanup_close(&fd);
	return directory;
}

/* Adds the processes of a cgroup and of those below it. */
static int add_cgroup(int parent, const char *name, int depth, id_list *pids)
{
	DIR *directory = depth < MAX_CGROUP_DEPTH ? open_directory(parent, name) : NULL;
	__auto_free char *text = NULL;
	struct dirent *entry;
	struct err gone;
	int ret = 0;

	if (!directory)
		return 0;
	if (!file_read(dirfd(directory), "cgroup.procs", 64 << 20, &text, NULL, &gone))
		for (char *rest = text, *line; !ret && (line = strsep(&rest, "\n")) && *line;)
			ret = id_list_add(pids, strtoul(line, NULL, 10));
	while (!ret && (entry = readdir(directory)))
		if (entry->d_type == DT_DIR && entry->d_name[0] != '.')
			ret = add_cgroup(dirfd(directory), entry->d_name, depth + 1, pids);
	closedir(directory);
	return ret;
}

static int add_tasks(const struct collect_filter *filter, id_list *pids)
{
	int ret = filter->pids.count ? proc_family(&filter->pids, pids) : 0;

	for (size_t i = 0; !ret && i < filter->tids.count; i++) {
		s64 pid = proc_process_of(filter->tids.items[i]);

		if (pid > 0)
			ret = id_list_add(pids, pid);
	}
	return ret;
}

int survey_processes(const struct collect_filter *filter, id_list *pids, struct err *err)
{
	struct err removed;
	__auto_close int cgroup = filter->cgroup ? cgroup_open(filter->cgroup, &removed) : -1;
	int ret = 0;

	if (!proc_is_ours())
		return 0;
	if (filter_has_tasks(filter))
		ret = add_tasks(filter, pids);
	else if (cgroup >= 0)
		ret = add_cgroup(cgroup, ".", 0, pids);
	else if (!filter->cgroup)
		ret = proc_processes(pids);
	return ret ? fail_memory(err) : 0;
}

bool survey_process(u32 pid, struct surveyed_process *process)
{
	char name[32] = "";
	struct stat owner;

	*process = (struct surveyed_process){ .parent = proc_parent_of(pid) };
	if (stat(proc_path(pid, "").text, &owner) || proc_threads(pid, &process->threads))
		return false;
	process->uid = owner.st_uid;
	file_read_line(proc_path(pid, "cmdline").text, process->command, sizeof(process->command));
	/* A process that sets its title has its arguments in this string too. */
	process->command[strcspn(process->command, " ")] = '\0';
	if (!process->command[0]) {
		file_read_line(proc_path(pid, "comm").text, name, sizeof(name));
		snprintf(process->command, sizeof(process->command), "[%s]", name);
	}
	return true;
}

static const char *lsof_type(mode_t mode)
{
	return S_ISREG(mode)  ? "REG" :
	       S_ISDIR(mode)  ? "DIR" :
	       S_ISBLK(mode)  ? "BLK" :
	       S_ISCHR(mode)  ? "CHR" :
	       S_ISFIFO(mode) ? "FIFO" :
				NULL;
}

/* The file's name is put in path. */
static bool describe_descriptor(int directory, const char *fd, struct ki_open_file *file,
				char path[PATH_MAX])
{
	struct statx status;
	ssize_t length;

	if (statx(directory, fd, AT_STATX_DONT_SYNC, STATX_TYPE | STATX_INO, &status) ||
	    !lsof_type(status.stx_mode))
		return false;
	length = readlinkat(directory, fd, path, PATH_MAX - 1);
	if (length <= 0)
		return false;
	path[length] = '\0';
	*file = (struct ki_open_file){
		.type = lsof_type(status.stx_mode),
		.name = path[0] == '/' ? path : "pipe",
		.dev = S_ISBLK(status.stx_mode) || S_ISCHR(status.stx_mode) ?
			       KI_DEV(status.stx_rdev_major, status.stx_rdev_minor) :
			       KI_DEV(status.stx_dev_major, status.stx_dev_minor),
		.inode = status.stx_ino,
	};
	return true;
}

void survey_descriptors(u32 pid,
			void (*visit)(void *context, u32 pid, u32 fd,
				      const struct ki_open_file *file),
			void *context)
{
	DIR *directory = open_directory(AT_FDCWD, proc_path(pid, "fd").text);
	struct ki_open_file file;
	struct dirent *entry;
	char path[PATH_MAX];

	if (!directory)
		return;
	for (int count = 0; count < MAX_DESCRIPTORS && (entry = readdir(directory)); count++)
		if (entry->d_name[0] != '.' &&
		    describe_descriptor(dirfd(directory), entry->d_name, &file, path))
			visit(context, pid, strtoul(entry->d_name, NULL, 10), &file);
	closedir(directory);
}
