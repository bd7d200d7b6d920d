/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_KI_FILES_H
#define OPKI_KI_FILES_H

/* Finds the files of a trace. */
#include "recording/dir.h"

struct recording;

#define KI_MERGED (-1)
#define KI_FILE_PREFIX "ki.bin."
#define KI_ZSTD_SUFFIX ".zst"

struct ki_file_name {
	char *name;
	int cpu; /* or KI_MERGED */
};

struct ki_files {
	bool named; /* the user chose one file */
	char *tag; /* "" if the file's name has none; NULL if there is no trace */
	ARRAY(struct ki_file_name) data; /* one a CPU, in order, or a single merged one */
};

/*
 * These two fill in recording->trace, for recording_open(). The first takes the trace that the
 * directory holds, if it holds one: its per-CPU files, or else a merged one. The second takes one
 * file, or, if that does not exist, the per-CPU files with its tag.
 */
int ki_files_find(struct recording *recording, struct err *err);
int ki_files_choose(struct recording *recording, const char *name, bool exists, struct err *err);
void ki_files_free(struct ki_files *files);
/* Whether the name has the form ki.bin.TAG. */
bool ki_files_names_tag(const char *name);

/* Opens a regular file in the trace's directory. Returns a descriptor. */
int ki_files_open(const struct recording *recording, const char *name, struct err *err);

#endif
