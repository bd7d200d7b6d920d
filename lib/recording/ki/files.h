/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_KI_FILES_H
#define OPKI_KI_FILES_H

/* Finds the files of a trace. */
#include "base/array.h"
#include "base/err.h"

#define KI_MERGED (-1)

struct ki_file_name {
	char *path;
	int cpu; /* or KI_MERGED */
};

struct ki_files {
	char *dir; /* holds the side files, and the manifest if the recording is ours */
	char *tag;
	ARRAY(struct ki_file_name) data; /* one a CPU, in order, or a single merged one */
};

/*
 * path is a recording, a session directory, a directory of LinuxKI files or one file. Where there
 * are both per-CPU files and a merged one, only the former are taken.
 */
int ki_files_find(struct ki_files *files, const char *path, struct err *err);
void ki_files_free(struct ki_files *files);

/* DIR/NAME.TAG, which need not exist. Free it. */
char *ki_files_side(const struct ki_files *files, const char *name);

#endif
