/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_DAEMON_SIDE_FILES_H
#define OPKI_DAEMON_SIDE_FILES_H

/* The files beside ki.bin that name things, in the forms that LinuxKI's kiinfo reads. */
#include "collect/config.h"
#include "recording/dir.h"

struct side_files {
	const struct dir *dir;
	const char *tag;
	const struct collect_filter *filter; /* only the tasks that pass it are described */
	FILE *names; /* files.TAG */
	u64 names_size, names_limit;
};

/* Before collection: the machine, its devices, and the descriptors that are already open. */
int side_files_begin(struct side_files *side, struct err *err);
void side_files_add_name(struct side_files *side, u64 time, u32 dev, u64 inode, const char *path);
/* Writes out the names that were added. */
int side_files_flush(struct side_files *side, struct err *err);
/* Describes the tasks that are alive now. */
int side_files_tasks(const struct side_files *side, struct err *err);
void side_files_close(struct side_files *side);

#endif
