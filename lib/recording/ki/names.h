/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_KI_NAMES_H
#define OPKI_KI_NAMES_H

/*
 * Names from a trace's side files. A file that is missing or unreadable only means fewer names, so
 * every look-up may give NULL, and takes a NULL `names`. The text is as traced programs chose it.
 */
#include "recording/recording.h"

struct ki_task_name {
	s32 pid;
	const char *name; /* the program's base name, or a kernel thread's name */
	s32 parent; /* a process id; 0 or less if not known */
};

/* As of the moment that lsof.TAG was taken: after the trace, in LinuxKI's. */
struct ki_open_file {
	const char *type; /* lsof's: "REG", "FIFO", "IPv4" and so on */
	const char *name;
	u32 dev;
	u64 inode;
};

/* Each is -1 if it is not known. */
struct ki_cpu_place {
	int node; /* from mpsched.TAG */
	int package, core; /* from cpuinfo.TAG */
};

/* A device-mapper or RAID device, and one of the disks below it. */
struct ki_volume_part {
	u32 volume, disk;
};

struct ki_names;

/* NULL only for lack of memory. */
struct ki_names *ki_names_load(const struct recording *recording);
/* Likewise, with no names but what the manifest gives. */
struct ki_names *ki_names_new(const struct manifest *manifest);
/* Only what ki_names_cpu() needs. */
struct ki_names *ki_names_load_cpus(const struct recording *recording);
void ki_names_free(struct ki_names *names);

/* One line of ps-eLf.TAG, which it cuts up for the name to point into. False if it is no task's. */
bool ki_parse_ps_line(char *line, s32 *tid, struct ki_task_name *task);

/* The line of `uname -a`, and the version in it for recording/ki/kernel.h. */
const char *ki_names_uname(const struct ki_names *names);
u32 ki_names_kernel(const struct ki_names *names);
/* As ki_block_flag_name(), but by the manifest's own account of the bits where it has one. */
const char *ki_names_block_flag(const struct ki_names *names, unsigned int bit);

const struct ki_task_name *ki_names_task(const struct ki_names *names, s32 tid);
const struct ki_open_file *ki_names_fd(const struct ki_names *names, s32 pid, s32 fd);
/* The path that an inode had at a time; inodes are reused. */
const char *ki_names_inode(const struct ki_names *names, u32 dev, u64 inode, u64 time);
/* The process's cgroup, as "/system.slice/x.service". */
const char *ki_names_cgroup(const struct ki_names *names, s32 pid);
/* The name of the Docker container whose id is in a cgroup's path. */
const char *ki_names_container(const struct ki_names *names, const char *cgroup);

/* "/dev/sda" */
const char *ki_names_disk(const struct ki_names *names, u32 dev);
/* The disk called "sda" or "/dev/sda". False if there is none. */
bool ki_names_find_disk(const struct ki_names *names, const char *name, u32 *dev);
/* The PCI device behind a disk or an interrupt: "0000:00:04.0 Virtio block device". */
const char *ki_names_disk_pci(const struct ki_names *names, u32 dev);
const char *ki_names_irq_pci(const struct ki_names *names, int irq);

/* Returns how many there are. */
size_t ki_names_volume_parts(const struct ki_names *names, const struct ki_volume_part **parts);

/* NULL for a CPU that no side file lists. */
const struct ki_cpu_place *ki_names_cpu(const struct ki_names *names, int cpu);

/* For a live trace, which has no side files. These copy their text; without memory they do nothing.
 */
void ki_names_add_task(struct ki_names *names, s32 pid, s32 tid, const char *command);
void ki_names_add_cgroup(struct ki_names *names, s32 pid, const char *cgroup);
void ki_names_add_fd(struct ki_names *names, s32 pid, s32 fd, const struct ki_open_file *file);
/* Past some tens of thousands, files stay without a name. */
void ki_names_add_inode(struct ki_names *names, u32 dev, u64 inode, u64 time, const char *path);
void ki_names_add_disk(struct ki_names *names, u32 dev, const char *path);
void ki_names_add_pci(struct ki_names *names, bool is_disk, u32 number, const char *text);
void ki_names_add_cpu(struct ki_names *names, long cpu, int node);

static inline void cleanup_ki_names(struct ki_names **names)
{
	ki_names_free(*names);
}

#endif
