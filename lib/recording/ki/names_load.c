/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads the side files of a trace, with a parser of lines for each. */
#include <ctype.h>
#include <limits.h>

#include "base/file.h"
#include "recording/ki/kernel.h"
#include "recording/ki/names_private.h"

#define MAX_SIDE_FILE (256 << 20)
#define DOCKER_ID_LENGTH 12
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* What one file's earlier lines have said. */
struct section {
	const char *heading;
	long number;
};

typedef void line_parser(struct ki_names *names, char *line, struct section *section);

/* Splits off the next word; "" at the end of the line. */
static char *take_word(char **rest)
{
	char *word = *rest + strspn(*rest, " \t");
	char *end = word + strcspn(word, " \t");

	*rest = end + strspn(end, " \t");
	*end = 0;
	return word;
}

/* A decimal number and whatever follows it, or -1. */
static long leading_number(const char *text)
{
	return isdigit((u8)*text) ? min(strtol(text, NULL, 10), (long)INT_MAX) : -1;
}

/* "8:0" or "8,0" */
static u32 parse_dev(const char *text)
{
	const char *minor = strpbrk(text, ":,");

	return minor ? KI_DEV(leading_number(text), leading_number(minor + 1) & 0xfffff) : 0;
}

static void parse_uname(struct ki_names *names, char *line, struct section *section)
{
	char release[65];

	if (!names->uname && sscanf(line, "%*s %*s %64s", release) == 1) {
		names->uname = line;
		names->kernel = ki_kernel_parse(release);
	}
}

bool ki_parse_ps_line(char *line, s32 *tid, struct ki_task_name *task)
{
	/* Of UID PID PPID LWP C NLWP STIME TTY TIME CMD. */
	enum {
		PID = 1,
		PPID = 2,
		LWP = 3,
		CMD = 9
	};
	const char *columns[CMD];

	for (int i = 0; i < CMD; i++)
		columns[i] = take_word(&line);
	*tid = leading_number(columns[LWP]);
	task->pid = leading_number(columns[PID]);
	task->parent = leading_number(columns[PPID]);
	if (task->pid < 0 || *tid < 0 || !*line)
		return false;
	task->name = ki_cut_program_name(line);
	return true;
}

static void parse_ps(struct ki_names *names, char *line, struct section *section)
{
	struct ki_task_name task;
	s32 tid;

	if (ki_parse_ps_line(line, &tid, &task))
		ki_names_set_task(names, tid, task);
}

static void add_inode(struct ki_names *names, struct ki_inode_name name)
{
	struct ki_inode_name *slot = array_add(&names->inodes);

	if (slot)
		*slot = name;
}

/* COMMAND PID USER FD TYPE DEVICE SIZE/OFF NODE NAME, where three may be blank. */
static void parse_lsof(struct ki_names *names, char *line, struct section *section)
{
	const char *start = line, *columns[3] = { "", "", "" };

	if (!section->number) {
		const char *name = strstr(line, " NAME");

		section->number = name ? name + 1 - line : -1;
		if (name)
			return;
	}
	take_word(&line);

	long pid = leading_number(take_word(&line));

	take_word(&line);

	long fd = leading_number(take_word(&line));
	struct ki_open_file file = { .type = take_word(&line) };

	for (int i = 0; i < 3 && *line != '/' && line - start != section->number; i++)
		columns[i] = take_word(&line);
	if (pid < 0 || !*line)
		return;
	file.name = line;
	file.dev = parse_dev(columns[0]);
	file.inode = strtoull(*columns[2] ? columns[2] : columns[1], NULL, 10);
	if (!strcmp(file.type, "REG"))
		add_inode(names, (struct ki_inode_name){ file.dev, file.inode, 0, file.name });
	if (fd >= 0)
		ki_names_set_fd(names, pid, fd, file);
}

static void unescape_octal(char *text)
{
	char *out = text;

	while (*text) {
		if (*text == '\\' && strspn(text + 1, "01234567") >= 3) {
			*out++ = (text[1] - '0') << 6 | (text[2] - '0') << 3 | (text[3] - '0');
			text += 4;
		} else {
			*out++ = *text++;
		}
	}
	*out = 0;
}

/* TIME MAJOR:MINOR INODE PATH */
static void parse_files(struct ki_names *names, char *line, struct section *section)
{
	struct ki_inode_name name = { .time = strtoull(take_word(&line), NULL, 10) };

	name.dev = parse_dev(take_word(&line));
	name.inode = strtoull(take_word(&line), NULL, 10);
	name.path = line;
	unescape_octal(line);
	if (*line)
		add_inode(names, name);
}

/* `ls -lR /dev`. A name under /dev/mapper says more than dm-N, which it is a link to. */
static void parse_dev_listing(struct ki_names *names, char *line, struct section *section)
{
	char *arrow = strstr(line, " -> ../dm-"), *path;
	unsigned int major, minor;
	u32 dev;

	if (line[0] == '/') {
		line[strlen(line) - 1] = 0;
		section->heading = line;
		return;
	}
	if (!section->heading)
		return;
	if (arrow && !strcmp(section->heading, "/dev/mapper") &&
	    ki_names_find_disk(names, arrow + strlen(" -> ../"), &dev)) {
		*arrow = 0;
	} else if (line[0] == 'b' &&
		   sscanf(line, "%*s %*s %*s %*s %9u, %9u", &major, &minor) == 2) {
		dev = KI_DEV(major, minor);
		if (map_get(&names->disks, dev))
			return;
	} else {
		return;
	}

	const char *space = strrchr(line, ' ');

	if (space && asprintf(&path, "%s/%s", section->heading, space + 1) > 0 &&
	    ki_names_keep(names, path))
		map_set_pointer(&names->disks, dev, path);
}

/* A line /proc/PID/cgroup, then that file. The CPU controller's group is the one that matters. */
static void parse_cgroups(struct ki_names *names, char *line, struct section *section)
{
	if (!strncmp(line, "/proc/", strlen("/proc/"))) {
		*section = (struct section){ .number = leading_number(line + strlen("/proc/")) };
		return;
	}
	strsep(&line, ":");

	char *controllers = strsep(&line, ":"), *controller;

	if (!line || section->number <= 0 || section->heading)
		return;
	if (!*controllers)
		map_set_pointer(&names->cgroups, section->number, line);
	while ((controller = strsep(&controllers, ",")))
		if (!strcmp(controller, "cpu") &&
		    !map_set_pointer(&names->cgroups, section->number, line))
			section->heading = line;
}

/* `docker ps`: the id comes first and the name last. */
static void parse_docker(struct ki_names *names, char *line, struct section *section)
{
	const char *id = take_word(&line), *space = strrchr(line, ' ');

	if (space && strspn(id, "0123456789abcdef") >= DOCKER_ID_LENGTH &&
	    array_add(&names->containers))
		names->containers.items[names->containers.count - 1] =
			(struct ki_container){ id, space + 1 };
}

/* "disk MAJOR:MINOR TEXT" or "irq N TEXT" */
static void parse_pci(struct ki_names *names, char *line, struct section *section)
{
	const char *kind = take_word(&line), *number = take_word(&line);

	if (*line && !strcmp(kind, "disk"))
		map_set_pointer(&names->disk_pci, parse_dev(number), line);
	else if (*line && !strcmp(kind, "irq"))
		map_set_pointer(&names->irq_pci, leading_number(number), line);
}

static void parse_cpuinfo(struct ki_names *names, char *line, struct section *section)
{
	const char *key = strsep(&line, ":");
	long number = line ? leading_number(take_word(&line)) : -1;
	struct ki_cpu_place *place;

	if (!strncmp(key, "processor", strlen("processor"))) {
		section->number = number;
		ki_names_add_cpu(names, number, -1);
	}
	if (!ki_names_cpu(names, section->number))
		return;
	place = &names->cpus[section->number];
	if (!strncmp(key, "physical id", strlen("physical id")))
		place->package = number;
	else if (!strncmp(key, "core id", strlen("core id")))
		place->core = number;
}

static void add_volume_part(struct ki_names *names, u32 volume, u32 disk)
{
	struct ki_volume_part *part = volume && disk ? array_add(&names->volume_parts) : NULL;

	if (part)
		*part = (struct ki_volume_part){ volume, disk };
}

/* MAJOR:MINOR of a volume, and of a disk below it. */
static void parse_volumes(struct ki_names *names, char *line, struct section *section)
{
	u32 volume = parse_dev(take_word(&line));

	add_volume_part(names, volume, parse_dev(take_word(&line)));
}

/* `multipath -l`: a map's name starts a line, and each path reads "|- 1:0:0:1 sdb 8:16 ...". */
static void parse_multipath(struct ki_names *names, char *line, struct section *section)
{
	char dev[24];
	u32 map;

	if (strstr(line, " dm-"))
		section->number = ki_names_find_disk(names, take_word(&line), &map) ? map : 0;
	else if (sscanf(line, "%*[ |`-]%*9u:%*9u:%*9u:%*9u %*s %23s", dev) == 1)
		add_volume_part(names, section->number, parse_dev(dev));
}

/* A row a node: its number, then its CPUs. */
static void parse_mpsched(struct ki_names *names, char *line, struct section *section)
{
	long node = leading_number(take_word(&line));

	while (node >= 0 && *line)
		ki_names_add_cpu(names, leading_number(take_word(&line)), node);
}

static char *read_side_file(const struct recording *recording, const char *kind)
{
	char name[NAME_MAX + 32], *text;
	struct err ignored;

	snprintf(name, sizeof(name), "%s.%s", kind, recording->trace.tag);

	__auto_close int fd = ki_files_open(recording, name, &ignored);

	return fd < 0 || file_read_fd(fd, name, MAX_SIDE_FILE, &text, NULL, &ignored) ? NULL : text;
}

static void parse_lines(struct ki_names *names, char *text, line_parser *parse)
{
	struct section section = { 0 };
	char *line;

	if (text && !strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)))
		text += strlen(BYTE_ORDER_MARK);
	while ((line = strsep(&text, "\n"))) {
		size_t length = strlen(line);

		while (length && (line[length - 1] == '\r' || line[length - 1] == ' '))
			line[--length] = 0;
		if (length)
			parse(names, line, &section);
	}
}

/* The detail is an object that gives each flag's value: { "SYNC": 2048, ... }. */
static void take_block_flags(struct ki_names *names, const struct manifest *manifest)
{
	json_t *flags = manifest_detail(manifest, "block_flags");

	for (void *at = json_object_iter(flags); at; at = json_object_iter_next(flags, at)) {
		u64 value = json_integer_value(json_object_iter_value(at));

		if (__builtin_popcountll(value) != 1)
			continue;
		names->block_flags[__builtin_ctzll(value)] =
			ki_names_keep(names, strdup(json_object_iter_key(at)));
		names->has_block_flags = true;
	}
}

struct ki_names *ki_names_new(const struct manifest *manifest)
{
	struct ki_names *names = calloc(1, sizeof(*names));

	if (!names)
		return NULL;
	names->kernel = ki_kernel_parse(manifest->kernel);
	take_block_flags(names, manifest);
	return names;
}

struct ki_names *ki_names_load(const struct recording *recording)
{
	/* A later file overrides an earlier one. */
	static const struct {
		const char *kind;
		line_parser *parse;
	} side_files[] = {
		{ "uname-a", parse_uname },
		{ "ps-eLf", parse_ps },
		{ "lsof", parse_lsof },
		{ "files", parse_files },
		{ "ll_R_dev_all", parse_dev_listing },
		{ "proc_cgroup", parse_cgroups },
		{ "docker_ps", parse_docker },
		{ "pci", parse_pci },
		{ "cpuinfo", parse_cpuinfo },
		{ "mpsched", parse_mpsched },
		{ "volumes", parse_volumes },
		{ "multipath-l", parse_multipath },
	};
	struct ki_names *names = ki_names_new(&recording->manifest);

	if (!names)
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(side_files); i++)
		parse_lines(names,
			    ki_names_keep(names, read_side_file(recording, side_files[i].kind)),
			    side_files[i].parse);
	array_sort(&names->inodes, ki_inode_order);
	return names;
}

struct ki_names *ki_names_load_cpus(const struct recording *recording)
{
	struct ki_names *names = calloc(1, sizeof(*names));

	if (names)
		parse_lines(names, ki_names_keep(names, read_side_file(recording, "cpuinfo")),
			    parse_cpuinfo);
	return names;
}
