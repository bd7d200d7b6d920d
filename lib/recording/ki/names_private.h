/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_KI_NAMES_PRIVATE_H
#define OPKI_KI_NAMES_PRIVATE_H

/* The tables that names_load.c fills from the side files, and that names.c answers from. */
#include <opki/ki.h>

#include "base/map.h"
#include "recording/ki/names.h"

struct ki_inode_name {
	u32 dev;
	u64 inode;
	u64 time;
	const char *path;
};

struct ki_container {
	const char *id;
	const char *name;
};

/* The maps of things kept in arrays hold an index plus one. */
struct ki_names {
	ARRAY(char *) texts; /* what every name points into */
	const char *uname;
	u32 kernel;
	bool has_block_flags;
	const char *block_flags[64]; /* by bit of cmd_flags */
	ARRAY(struct ki_task_name) tasks;
	struct map task_by_tid;
	ARRAY(struct ki_open_file) files;
	struct map file_by_fd;
	ARRAY(struct ki_inode_name) inodes; /* sorted */
	ARRAY(struct ki_container) containers;
	ARRAY(struct ki_volume_part) volume_parts;
	struct map cgroups;
	struct map disks;
	struct map disk_pci;
	struct map irq_pci;
	struct ki_cpu_place cpus[KI_MAX_CPUS];
	bool has_cpu[KI_MAX_CPUS];
};

static inline u64 ki_fd_key(s32 pid, s32 fd)
{
	return (u64)(u32)pid << 32 | (u32)fd;
}

/* Takes over text, which may be NULL, and returns it; or frees it and returns NULL. */
char *ki_names_keep(struct ki_names *names, char *text);
/* These two keep the pointers that they are given. */
void ki_names_set_task(struct ki_names *names, s32 tid, struct ki_task_name task);
void ki_names_set_fd(struct ki_names *names, s32 pid, s32 fd, struct ki_open_file file);
/* Cuts up a command, and returns the name of its program or kernel thread. */
const char *ki_cut_program_name(char *command);
/* By device, inode and time. */
int ki_inode_order(const void *left, const void *right);

#endif
