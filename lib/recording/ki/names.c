/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "recording/ki/kernel.h"
#include "recording/ki/names_private.h"

#define MAX_ADDED_INODES 50000

char *ki_names_keep(struct ki_names *names, char *text)
{
	char **slot = text ? array_add(&names->texts) : NULL;

	if (!slot) {
		free(text);
		return NULL;
	}
	return *slot = text;
}

int ki_inode_order(const void *left, const void *right)
{
	const struct ki_inode_name *a = left, *b = right;

	return compare(a->dev, b->dev) ?: compare(a->inode, b->inode) ?: compare(a->time, b->time);
}

void ki_names_free(struct ki_names *names)
{
	if (!names)
		return;
	for (size_t i = 0; i < names->texts.count; i++)
		free(names->texts.items[i]);
	array_free(&names->texts);
	array_free(&names->tasks);
	array_free(&names->files);
	array_free(&names->inodes);
	array_free(&names->containers);
	array_free(&names->volume_parts);
	map_free(&names->task_by_tid);
	map_free(&names->file_by_fd);
	map_free(&names->cgroups);
	map_free(&names->disks);
	map_free(&names->disk_pci);
	map_free(&names->irq_pci);
	free(names);
}

const char *ki_names_uname(const struct ki_names *names)
{
	return names ? names->uname : NULL;
}

u32 ki_names_kernel(const struct ki_names *names)
{
	return names ? names->kernel : KI_KERNEL_RECENT;
}

const char *ki_names_block_flag(const struct ki_names *names, unsigned int bit)
{
	if (!names || !names->has_block_flags)
		return ki_block_flag_name(ki_names_kernel(names), bit);
	return bit < ARRAY_SIZE(names->block_flags) ? names->block_flags[bit] : NULL;
}

const struct ki_task_name *ki_names_task(const struct ki_names *names, s32 tid)
{
	u64 number = names ? map_get(&names->task_by_tid, tid) : 0;

	return number ? &names->tasks.items[number - 1] : NULL;
}

const struct ki_open_file *ki_names_fd(const struct ki_names *names, s32 pid, s32 fd)
{
	u64 number = names ? map_get(&names->file_by_fd, ki_fd_key(pid, fd)) : 0;

	return number ? &names->files.items[number - 1] : NULL;
}

/* How many names sort before this one, or with it. */
static size_t inode_rank(const struct ki_names *names, const struct ki_inode_name *wanted)
{
	size_t low = 0;

	for (size_t high = names->inodes.count; low < high;) {
		size_t middle = (low + high) / 2;

		if (ki_inode_order(&names->inodes.items[middle], wanted) <= 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

const char *ki_names_inode(const struct ki_names *names, u32 dev, u64 inode, u64 time)
{
	if (!names)
		return NULL;

	size_t rank = inode_rank(names, &(struct ki_inode_name){ dev, inode, time });

	/* The latest name up to that time, or failing that the first one after it. */
	for (size_t i = rank - !!rank; i <= rank && i < names->inodes.count; i++)
		if (names->inodes.items[i].dev == dev && names->inodes.items[i].inode == inode)
			return names->inodes.items[i].path;
	return NULL;
}

void ki_names_add_inode(struct ki_names *names, u32 dev, u64 inode, u64 time, const char *path)
{
	struct ki_inode_name name = { dev, inode, time };
	size_t rank = inode_rank(names, &name), count = names->inodes.count;

	name.path = count < MAX_ADDED_INODES ? ki_names_keep(names, strdup(path)) : NULL;
	if (!name.path || !array_add(&names->inodes))
		return;
	memmove(&names->inodes.items[rank + 1], &names->inodes.items[rank],
		(count - rank) * sizeof(name));
	names->inodes.items[rank] = name;
}

const char *ki_names_cgroup(const struct ki_names *names, s32 pid)
{
	return names ? map_get_pointer(&names->cgroups, pid) : NULL;
}

const char *ki_names_container(const struct ki_names *names, const char *cgroup)
{
	for (size_t i = 0; names && cgroup && i < names->containers.count; i++)
		if (strstr(cgroup, names->containers.items[i].id))
			return names->containers.items[i].name;
	return NULL;
}

const char *ki_names_disk(const struct ki_names *names, u32 dev)
{
	return names ? map_get_pointer(&names->disks, dev) : NULL;
}

bool ki_names_find_disk(const struct ki_names *names, const char *name, u32 *dev)
{
	if (!names)
		return false;
	map_for_each(&names->disks, slot) {
		const char *path = slot->pointer;

		if (!strcmp(path, name) || !strcmp(strrchr(path, '/') + 1, name)) {
			*dev = slot->key;
			return true;
		}
	}
	return false;
}

const char *ki_names_disk_pci(const struct ki_names *names, u32 dev)
{
	return names ? map_get_pointer(&names->disk_pci, dev) : NULL;
}

const char *ki_names_irq_pci(const struct ki_names *names, int irq)
{
	return names ? map_get_pointer(&names->irq_pci, irq) : NULL;
}

size_t ki_names_volume_parts(const struct ki_names *names, const struct ki_volume_part **parts)
{
	*parts = names ? names->volume_parts.items : NULL;
	return names ? names->volume_parts.count : 0;
}

const struct ki_cpu_place *ki_names_cpu(const struct ki_names *names, int cpu)
{
	return names && cpu >= 0 && cpu < KI_MAX_CPUS && names->has_cpu[cpu] ? &names->cpus[cpu] :
									       NULL;
}

/* "kworker/0:1" from "[kworker/0:1]", and "web" from "/usr/bin/web -c a/b". */
const char *ki_cut_program_name(char *command)
{
	char *bracket = command[0] == '[' ? strrchr(command, ']') : NULL;
	const char *slash;

	if (bracket) {
		*bracket = 0;
		return command + 1;
	}
	command[strcspn(command, " ")] = 0;
	slash = strrchr(command, '/');
	return slash ? slash + 1 : command;
}

void ki_names_set_task(struct ki_names *names, s32 tid, struct ki_task_name task)
{
	if (array_append(&names->tasks, task))
		map_set(&names->task_by_tid, tid, names->tasks.count);
}

void ki_names_set_fd(struct ki_names *names, s32 pid, s32 fd, struct ki_open_file file)
{
	if (array_append(&names->files, file))
		map_set(&names->file_by_fd, ki_fd_key(pid, fd), names->files.count);
}

void ki_names_add_task(struct ki_names *names, s32 pid, s32 tid, const char *command)
{
	char *copy = ki_names_keep(names, strdup(command));

	if (copy)
		ki_names_set_task(names, tid,
				  (struct ki_task_name){ pid, ki_cut_program_name(copy) });
}

void ki_names_add_fd(struct ki_names *names, s32 pid, s32 fd, const struct ki_open_file *file)
{
	struct ki_open_file copy = *file;

	copy.type = ki_names_keep(names, strdup(file->type));
	copy.name = ki_names_keep(names, strdup(file->name));
	if (copy.type && copy.name)
		ki_names_set_fd(names, pid, fd, copy);
}

static void add_text(struct ki_names *names, struct map *map, u64 key, const char *text)
{
	char *copy = ki_names_keep(names, strdup(text));

	if (copy)
		map_set_pointer(map, key, copy);
}

void ki_names_add_cgroup(struct ki_names *names, s32 pid, const char *cgroup)
{
	add_text(names, &names->cgroups, pid, cgroup);
}

void ki_names_add_disk(struct ki_names *names, u32 dev, const char *path)
{
	add_text(names, &names->disks, dev, path);
}

void ki_names_add_pci(struct ki_names *names, bool is_disk, u32 number, const char *text)
{
	add_text(names, is_disk ? &names->disk_pci : &names->irq_pci, number, text);
}

void ki_names_add_cpu(struct ki_names *names, long cpu, int node)
{
	if (cpu < 0 || cpu >= KI_MAX_CPUS)
		return;
	if (!names->has_cpu[cpu])
		names->cpus[cpu].package = names->cpus[cpu].core = -1;
	names->has_cpu[cpu] = true;
	names->cpus[cpu].node = node;
}
