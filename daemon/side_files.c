// SPDX-License-Identifier: GPL-2.0-or-later
#include "daemon/side_files.h"

#include <glob.h>
#include <limits.h>
#include <sys/utsname.h>

#include "base/file.h"
#include "collect/machine/survey.h"
#include "collect/procfs.h"

#define MAX_WORD 120 /* kiinfo's buffers are small */

/* One side file: a heading, then what print writes once or, for a listing, for each process. */
struct side_form {
	const char *name;
	const char *heading;
	void (*print)(FILE *out);
	void (*print_process)(FILE *out, u32 pid);
};

struct side_name {
	char text[64];
};

static struct side_name name_of(const struct side_files *side, const char *name)
{
	struct side_name full;

	snprintf(full.text, sizeof(full.text), "%s.%s", name, side->tag);
	return full;
}

static int write_form(const struct side_files *side, const struct side_form *form,
		      const id_list *pids, struct err *err)
{
	__auto_free char *text = NULL;
	size_t size = 0;
	FILE *out = open_memstream(&text, &size);

	if (!out)
		return fail_memory(err);
	fputs(form->heading, out);
	if (form->print)
		form->print(out);
	for (size_t i = 0; form->print_process && i < pids->count; i++)
		form->print_process(out, pids->items[i]);
	if (fclose(out))
		return fail_memory(err);
	return dir_replace_file(side->dir, name_of(side, form->name).text, text, size, err);
}

static int write_forms(const struct side_files *side, const struct side_form *forms, size_t count,
		       struct err *err)
{
	__auto_ids id_list pids = {};
	int ret = survey_processes(side->filter, &pids, err);

	for (size_t i = 0; !ret && i < count; i++)
		ret = write_form(side, &forms[i], &pids, err);
	return ret;
}

static void print_file(FILE *out, const char *path)
{
	__auto_fclose FILE *in = fopen(path, "re");
	char buffer[4096];
	size_t size;

	while (in && (size = fread(buffer, 1, sizeof(buffer), in)))
		fwrite(buffer, 1, size, out);
}

/* With the backslash, and the characters in special, as octal escapes. */
static void print_escaped(FILE *out, const char *text, const char *special)
{
	for (; *text; text++)
		if (*text == '\\' || strchr(special, *text))
			fprintf(out, "\\%03o", *text);
		else
			putc(*text, out);
}

static void print_uname(FILE *out)
{
	struct utsname host;

	uname(&host);
	fprintf(out, "%s %s %s %s %s GNU/Linux\n", host.sysname, host.nodename, host.release,
		host.version, host.machine);
}

static void print_cpuinfo(FILE *out)
{
	print_file(out, "/proc/cpuinfo");
}

static void print_disk(void *out, u32 dev, const char *name, const char *mapped)
{
	fprintf(out, "brw------- 1 root root %u, %u Jan  1 00:00 %s\n", KI_DEV_MAJOR(dev),
		KI_DEV_MINOR(dev), name);
}

static void print_mapped_disk(void *out, u32 dev, const char *name, const char *mapped)
{
	if (mapped)
		fprintf(out, "lrwxrwxrwx 1 root root 7 Jan  1 00:00 %.29s -> ../%s\n", mapped,
			name);
}

/* As `ls -lR /dev` lists them. */
static void print_disks(FILE *out)
{
	survey_disks(print_disk, out);
	fputs("\n/dev/mapper:\n", out);
	survey_disks(print_mapped_disk, out);
}

/* As LinuxKI's mpsched: a row for each NUMA node, with its number and then its CPUs. */
static void print_nodes(FILE *out)
{
	int node, cpu, last = -1;
	glob_t found = { 0 };

	glob("/sys/devices/system/node/node*/cpu[0-9]*", 0, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		if (sscanf(found.gl_pathv[i], "/sys/devices/system/node/node%9d/cpu%9d", &node,
			   &cpu) != 2)
			continue;
		if (node != last)
			fprintf(out, "\n%4d    ", last = node);
		fprintf(out, " %d", cpu);
	}
	putc('\n', out);
	globfree(&found);
}

/* Follows a volume's members down to whole disks, which are what requests name. */
static void print_members(FILE *out, u32 volume, const char *directory)
{
	char path[PATH_MAX + 32], dev[32];
	glob_t found = { 0 };

	snprintf(path, sizeof(path), "%s/slaves/*", directory);
	glob(path, 0, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		const char *member = found.gl_pathv[i];

		snprintf(path, sizeof(path), "%s/partition", member);
		snprintf(path, sizeof(path), "%s/%sdev", member, access(path, F_OK) ? "" : "../");
		if (!file_read_line(path, dev, sizeof(dev)))
			fprintf(out, "%u:%u %s\n", KI_DEV_MAJOR(volume), KI_DEV_MINOR(volume), dev);
		print_members(out, volume, member);
	}
	globfree(&found);
}

static void print_volume(void *out, u32 dev, const char *name, const char *mapped)
{
	char directory[64];

	snprintf(directory, sizeof(directory), "/sys/block/%s", name);
	print_members(out, dev, directory);
}

static void print_volumes(FILE *out)
{
	survey_disks(print_volume, out);
}

static void print_function(void *out, bool is_disk, u32 number, const char *text)
{
	if (is_disk)
		fprintf(out, "disk %u:%u %s\n", KI_DEV_MAJOR(number), KI_DEV_MINOR(number), text);
	else
		fprintf(out, "irq %u %s\n", number, text);
}

static void print_pci(FILE *out)
{
	survey_pci(print_function, out);
}

/* The last column of a line, however odd the text. */
static void print_last_word(FILE *out, const char *text, size_t max_length)
{
	for (size_t i = 0; i < max_length && text[i]; i++)
		putc((unsigned char)text[i] <= ' ' ? '?' : text[i], out);
	fputs(text[0] ? "\n" : "?\n", out);
}

static void print_ps(FILE *out, u32 pid)
{
	struct surveyed_process process;
	bool alive = survey_process(pid, &process);

	for (size_t i = 0; alive && i < process.threads.count; i++) {
		fprintf(out, "u%-7u %5u %5lld %5u  0 %4zu 00:00 ?        00:00:00 ", process.uid,
			pid, process.parent, process.threads.items[i], process.threads.count);
		print_last_word(out, process.command, MAX_WORD);
	}
	array_free(&process.threads);
}

static void print_cgroup(FILE *out, u32 pid)
{
	fprintf(out, "%s\n", proc_path(pid, "cgroup").text);
	print_file(out, proc_path(pid, "cgroup").text);
}

static void print_descriptor(void *out, u32 pid, u32 fd, const struct ki_open_file *file)
{
	fprintf(out, "- %7u - %4uu %6s %u,%u 0t0 %llu ", pid, fd, file->type,
		KI_DEV_MAJOR(file->dev), KI_DEV_MINOR(file->dev), file->inode);
	print_last_word(out, file->name, 2 * (size_t)MAX_WORD);
}

static void print_lsof(FILE *out, u32 pid)
{
	survey_descriptors(pid, print_descriptor, out);
}

static int open_names(struct side_files *side, struct err *err)
{
	__auto_close int fd = dir_update_file(side->dir, name_of(side, "files").text, err);

	if (fd < 0)
		return fd;
	side->names = fdopen(fd, "a");
	if (!side->names)
		return fail_memory(err);
	take_fd(&fd);
	return 0;
}

int side_files_begin(struct side_files *side, struct err *err)
{
	static const struct side_form forms[] = {
		{ "uname-a", "", print_uname },
		{ "cpuinfo", "", print_cpuinfo },
		{ "ll_R_dev_all", "/dev:\n", print_disks },
		{ "pci", "", print_pci },
		{ "mpsched", "Domain   Processors\n------   ----------", print_nodes },
		{ "volumes", "", print_volumes },
		{ "lsof", "COMMAND PID USER FD TYPE DEVICE SIZE/OFF NODE NAME\n", NULL,
		  print_lsof },
	};
	/* The descriptors stay those from before the first run. */
	bool has_lsof = dir_file_size(side->dir, name_of(side, "lsof").text) >= 0;

	return open_names(side, err) ?: write_forms(side, forms, ARRAY_SIZE(forms) - has_lsof, err);
}

int side_files_tasks(const struct side_files *side, struct err *err)
{
	static const struct side_form forms[] = {
		{ "ps-eLf", "UID        PID  PPID   LWP  C NLWP STIME TTY          TIME CMD\n",
		  NULL, print_ps },
		{ "proc_cgroup", "", NULL, print_cgroup },
	};

	return write_forms(side, forms, ARRAY_SIZE(forms), err);
}

void side_files_add_name(struct side_files *side, u64 time, u32 dev, u64 inode, const char *path)
{
	if (!side->names || (side->names_limit && side->names_size >= side->names_limit))
		return;
	side->names_size += fprintf(side->names, "%llu %u:%u %llu ", time, KI_DEV_MAJOR(dev),
				    KI_DEV_MINOR(dev), inode) +
			    strlen(path) + 1;
	print_escaped(side->names, path, "\r\n");
	putc('\n', side->names);
}

int side_files_flush(struct side_files *side, struct err *err)
{
	if (fflush(side->names))
		return fail_errno(err, "cannot write %s/%s", side->dir->path,
				  name_of(side, "files").text);
	return 0;
}

void side_files_close(struct side_files *side)
{
	cleanup_fclose(&side->names);
	side->names = NULL;
}
