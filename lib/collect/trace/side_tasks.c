// SPDX-License-Identifier: GPL-2.0-or-later
/* The side files about tasks. A filtered trace describes only the processes that it follows. */
#include <dirent.h>
#include <limits.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "base/file.h"
#include "collect/procfs.h"
#include "collect/trace/side.h"

#define MAX_CGROUP_DEPTH 16
#define MAX_DESCRIPTORS 4096 /* of each process */
#define MAX_WORD 120 /* kiinfo's buffers are small */

static DIR *open_folder(int parent, const char *path)
{
	int fd = openat(parent, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	DIR *folder = fd < 0 ? NULL : fdopendir(fd);

	if (!folder)
		cleanup_close(&fd);
	return folder;
}

/* Adds the processes of a cgroup and of those below it. */
static int add_cgroup(int parent, const char *name, int depth, id_list *pids)
{
	DIR *folder = depth < MAX_CGROUP_DEPTH ? open_folder(parent, name) : NULL;
	__auto_free char *text = NULL;
	struct dirent *entry;
	struct err gone;
	int ret = 0;

	if (!folder)
		return 0;
	if (!file_read(dirfd(folder), "cgroup.procs", 64 << 20, &text, NULL, &gone))
		for (char *rest = text, *line; !ret && (line = strsep(&rest, "\n")) && *line;)
			ret = id_list_add(pids, strtoul(line, NULL, 10));
	while (!ret && (entry = readdir(folder)))
		if (entry->d_type == DT_DIR && entry->d_name[0] != '.')
			ret = add_cgroup(dirfd(folder), entry->d_name, depth + 1, pids);
	closedir(folder);
	return ret;
}

static int list_processes(const struct side_files *side, id_list *pids)
{
	const struct collect_filter *filter = side->filter;
	int ret;

	if (!proc_is_ours())
		return 0;
	if (!filter_has_tasks(filter))
		return side->cgroup_fd < 0 ? proc_processes(pids) :
					     add_cgroup(side->cgroup_fd, ".", 0, pids);
	ret = filter->pids.count ? proc_family(&filter->pids, pids) : 0;
	for (size_t i = 0; !ret && i < filter->tids.count; i++) {
		s64 pid = proc_process_of(filter->tids.items[i]);

		if (pid > 0)
			ret = id_list_add(pids, pid);
	}
	return ret;
}

/* One column of a line, however odd the text. */
static void print_word(FILE *out, char *text, size_t most)
{
	for (size_t i = 0; i < most && text[i]; i++)
		putc((unsigned char)text[i] <= ' ' ? '?' : text[i], out);
	if (!text[0])
		putc('?', out);
}

/* Arguments may be secret, and kiinfo uses only the command. */
static void print_ps(FILE *out, u32 pid)
{
	s64 parent = proc_parent_of(pid);
	char command[256] = "", name[32] = "";
	__auto_ids id_list tids = {};
	struct stat owner;

	if (stat(proc_path(pid, "").text, &owner) || proc_threads(pid, &tids))
		return;
	file_read_line(proc_path(pid, "cmdline").text, command, sizeof(command));
	if (!command[0]) {
		file_read_line(proc_path(pid, "comm").text, name, sizeof(name));
		snprintf(command, sizeof(command), "[%s]", name);
	}
	for (size_t i = 0; i < tids.count; i++) {
		fprintf(out, "u%-7u %5u %5lld %5u  0 %4zu 00:00 ?        00:00:00 ", owner.st_uid,
			pid, parent, tids.items[i], tids.count);
		print_word(out, command, MAX_WORD);
		putc('\n', out);
	}
}

static void print_cgroup(FILE *out, u32 pid)
{
	fprintf(out, "%s\n", proc_path(pid, "cgroup").text);
	side_print_file(out, proc_path(pid, "cgroup").text);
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

/* Sockets are left out, as their records name them. Nothing here waits for a file server. */
static void print_descriptor(FILE *out, u32 pid, int folder, const char *fd)
{
	char path[PATH_MAX] = "";
	struct statx file;
	bool is_device;

	if (statx(folder, fd, AT_STATX_DONT_SYNC, STATX_TYPE | STATX_INO, &file) ||
	    !lsof_type(file.stx_mode) || readlinkat(folder, fd, path, sizeof(path) - 1) <= 0)
		return;
	is_device = S_ISBLK(file.stx_mode) || S_ISCHR(file.stx_mode);
	fprintf(out, "- %7u - %4su %6s %u,%u 0t0 %llu ", pid, fd, lsof_type(file.stx_mode),
		is_device ? file.stx_rdev_major : file.stx_dev_major,
		is_device ? file.stx_rdev_minor : file.stx_dev_minor, (u64)file.stx_ino);
	print_word(out, path[0] == '/' ? path : "pipe", 2 * MAX_WORD);
	putc('\n', out);
}

static void print_lsof(FILE *out, u32 pid)
{
	DIR *folder = open_folder(AT_FDCWD, proc_path(pid, "fd").text);
	struct dirent *entry;

	if (!folder)
		return;
	for (int count = 0; count < MAX_DESCRIPTORS && (entry = readdir(folder)); count++)
		if (entry->d_name[0] != '.')
			print_descriptor(out, pid, dirfd(folder), entry->d_name);
	closedir(folder);
}

/* A side file with a heading, and then some lines for each process. */
struct listing {
	const char *name;
	const char *heading;
	void (*print)(FILE *out, u32 pid);
	const id_list *pids;
};

static void print_listing(FILE *out, void *subject)
{
	const struct listing *listing = subject;

	fputs(listing->heading, out);
	for (size_t i = 0; i < listing->pids->count; i++)
		listing->print(out, listing->pids->items[i]);
}

static int write_listings(const struct side_files *side, struct listing *listings, size_t count,
			  struct err *err)
{
	__auto_ids id_list pids = {};
	int ret = list_processes(side, &pids) ? fail_memory(err) : 0;

	for (size_t i = 0; !ret && i < count; i++) {
		struct listing listing = listings[i];

		listing.pids = &pids;
		ret = side_file_write(side, listing.name, print_listing, &listing, err);
	}
	return ret;
}

int side_files_descriptors(const struct side_files *side, struct err *err)
{
	struct listing lsof = { "lsof", "COMMAND PID USER FD TYPE DEVICE SIZE/OFF NODE NAME\n",
				print_lsof };

	return write_listings(side, &lsof, 1, err);
}

int side_files_tasks(const struct side_files *side, struct err *err)
{
	struct listing listings[] = {
		{ "ps-eLf", "UID        PID  PPID   LWP  C NLWP STIME TTY          TIME CMD\n",
		  print_ps },
		{ "proc_cgroup", "", print_cgroup },
	};

	return write_listings(side, listings, ARRAY_SIZE(listings), err);
}
