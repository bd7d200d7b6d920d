/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_COLLECT_TRACE_SIDE_H
#define OPKI_COLLECT_TRACE_SIDE_H

/* The files beside ki.bin that name things, in the forms that LinuxKI's kiinfo reads. */
#include "collect/config.h"
#include "collect/trace/kallsyms.h"
#include "recording/dir.h"

struct side_files {
	const struct dir *dir;
	const char *tag;
	/* Only the tasks that pass it are described. */
	const struct collect_filter *filter;
	int cgroup_fd;
	/* files.TAG */
	FILE *names;
	u64 names_size, names_limit;
};

/* Before collection: the machine, its devices, and the descriptors that are already open. */
int side_files_begin(struct side_files *side, struct kallsyms *kallsyms, struct err *err);
/* A tracer's file_name function, whose context is the struct side_files. */
void side_files_name(void *context, u64 time, u32 dev, u64 inode, const char *path);
/* The files and kernel symbols that have been met so far. */
int side_files_flush(struct side_files *side, struct kallsyms *kallsyms, struct err *err);
/* The tasks that are alive now. */
int side_files_tasks(const struct side_files *side, struct err *err);
void side_files_close(struct side_files *side);

/* The rest is private to side*.c. */

/* Replaces NAME.TAG with what print writes. */
int side_file_write(const struct side_files *side, const char *name,
		    void (*print)(FILE *out, void *subject), void *subject, struct err *err);
void side_print_file(FILE *out, const char *path);
int side_files_descriptors(const struct side_files *side, struct err *err);
void side_print_disks(FILE *out, void *unused);
void side_print_pci(FILE *out, void *unused);

#endif
