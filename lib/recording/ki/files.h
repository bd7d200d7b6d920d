/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_KI_FILES_H
#define OPKI_KI_FILES_H

/* Finds the files of a trace. */
#include "recording/recording.h"

#define KI_MERGED (-1)
#define KI_FILE_PREFIX "ki.bin."
#define KI_ZSTD_SUFFIX ".zst"

struct ki_file_name {
	char *name;
	int cpu; /* or KI_MERGED */
};

struct ki_files {
	/* Its folder holds the side files. Unless the trace is ours, its manifest is empty. */
	struct recording recording;
	bool ours;
	bool named; /* the user chose one file */
	char *tag; /* "" if the file's name has none */
	ARRAY(struct ki_file_name) data; /* one a CPU, in order, or a single merged one */
};

/*
 * path is a recording, a session directory, a directory of LinuxKI files or one file. Where there
 * are both per-CPU files and a merged one, only the former are taken. DIR/ki.bin.TAG need not
 * exist, and so picks one of several traces. Call ki_files_free() after a failure too.
 */
int ki_files_find(struct ki_files *files, const char *path, struct err *err);
void ki_files_free(struct ki_files *files);

/* Opens a regular file in the trace's folder. Returns a descriptor. */
int ki_files_open(const struct ki_files *files, const char *name, struct err *err);

#endif
