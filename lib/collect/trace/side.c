// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/trace/side.h"

#include <opki/ki.h>
#include <sys/utsname.h>

struct side_name {
	char text[64];
};

static struct side_name name_of(const struct side_files *side, const char *name)
{
	struct side_name full;

	snprintf(full.text, sizeof(full.text), "%s.%s", name, side->tag);
	return full;
}

int side_file_write(const struct side_files *side, const char *name,
		    void (*print)(FILE *out, void *subject), void *subject, struct err *err)
{
	__auto_free char *text = NULL;
	size_t size = 0;
	FILE *out = open_memstream(&text, &size);

	if (!out)
		return fail_memory(err);
	print(out, subject);
	if (fclose(out))
		return fail_memory(err);
	return dir_replace_file(side->dir, name_of(side, name).text, text, size, err);
}

void side_print_file(FILE *out, const char *path)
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

static void print_uname(FILE *out, void *unused)
{
	struct utsname host;

	uname(&host);
	fprintf(out, "%s %s %s %s %s GNU/Linux\n", host.sysname, host.nodename, host.release,
		host.version, host.machine);
}

static void print_cpuinfo(FILE *out, void *unused)
{
	side_print_file(out, "/proc/cpuinfo");
}

static void print_kallsyms(FILE *out, void *subject)
{
	struct kallsyms *kallsyms = subject;

	/* kiinfo needs at least one. */
	if (!kallsyms->symbols.count)
		fprintf(out, "%016x T _stext\n", 0);
	kallsyms_print_used(kallsyms, out);
}

/* Records of earlier runs still need their symbols. */
static void use_earlier_symbols(const struct side_files *side, struct kallsyms *kallsyms)
{
	__auto_free char *text = NULL;
	struct err none;
	char *line;

	if (dir_read_file(side->dir, name_of(side, "kallsyms").text, KALLSYMS_MAX_SIZE, &text, NULL,
			  &none))
		return;
	for (char *rest = text; (line = strsep(&rest, "\n"));)
		kallsyms_use(kallsyms, strtoull(line, NULL, 16));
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

int side_files_begin(struct side_files *side, struct kallsyms *kallsyms, struct err *err)
{
	static const struct {
		const char *name;
		void (*print)(FILE *out, void *subject);
	} files[] = {
		{ "uname-a", print_uname },	{ "cpuinfo", print_cpuinfo },
		{ "kallsyms", print_kallsyms }, { "ll_R_dev_all", side_print_disks },
		{ "pci", side_print_pci },
	};
	int ret = open_names(side, err);

	use_earlier_symbols(side, kallsyms);
	for (size_t i = 0; !ret && i < ARRAY_SIZE(files); i++)
		ret = side_file_write(side, files[i].name, files[i].print, kallsyms, err);
	/* The descriptors are those from before the first run. */
	if (!ret && dir_file_size(side->dir, name_of(side, "lsof").text) < 0)
		ret = side_files_descriptors(side, err);
	return ret;
}

void side_files_name(void *context, u64 time, u32 dev, u64 inode, const char *path)
{
	struct side_files *side = context;

	if (!side->names || (side->names_limit && side->names_size >= side->names_limit))
		return;
	side->names_size += fprintf(side->names, "%llu %u:%u %llu ", time, KI_DEV_MAJOR(dev),
				    KI_DEV_MINOR(dev), inode) +
			    strlen(path) + 1;
	print_escaped(side->names, path, "\r\n");
	putc('\n', side->names);
}

int side_files_flush(struct side_files *side, struct kallsyms *kallsyms, struct err *err)
{
	if (fflush(side->names))
		return fail_errno(err, "cannot write %s/%s", side->dir->path,
				  name_of(side, "files").text);
	return kallsyms->changed ?
		       side_file_write(side, "kallsyms", print_kallsyms, kallsyms, err) :
		       0;
}

void side_files_close(struct side_files *side)
{
	cleanup_fclose(&side->names);
	side->names = NULL;
}
