/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_KI_FILES_H
#define OPKI_KI_FILES_H

/*
 * Names and finds the files of a trace. A name is STREAM.KIND.NNN.TAG for one CPU's records, or
 * STREAM.KIND.TAG for those of all, and may end in .zst: ki.bin.000.0314_1530 is the usual one.
 */
#include <limits.h>
#include <opki/ki.h>

#include "recording/dir.h"

struct recording;

#define KI_MERGED (-1)
#define KI_FILE_PREFIX "ki.bin."
#define KI_COMPACT_PREFIX "ki.compact."
#define KI_ZSTD_SUFFIX ".zst"

/* Of records with equal times, a reader gives those of the first stream first. */
enum ki_stream {
	KI_STREAM_OWN, /* "opki" */
	KI_STREAM_LIKI, /* "ki" */
	KI_STREAMS
};

static inline enum ki_stream ki_stream_of(u32 type)
{
	return ki_type_is_own(type) ? KI_STREAM_OWN : KI_STREAM_LIKI;
}

enum ki_file_kind {
	KI_BIN,
	KI_COMPACT,
	KI_SUMS,
	KI_FILE_KINDS
};

struct ki_parsed_name {
	enum ki_stream stream;
	enum ki_file_kind kind;
	int cpu; /* or KI_MERGED */
	char tag[NAME_MAX + 1];
	bool zstd;
};

struct ki_file_text {
	char text[NAME_MAX + 32];
};

/* False for a name of another form, which is then taken as a merged ki.bin with no tag. */
bool ki_file_parse(const char *name, struct ki_parsed_name *parsed);
struct ki_file_text ki_file_name(enum ki_stream stream, enum ki_file_kind kind, int cpu,
				 const char *tag, bool zstd);
/* Whether a file of that name holds records. */
bool ki_file_is_data(const char *name);
/* The name of the file that has our own records, beside one that has LiKI's. */
struct ki_file_text ki_own_file_name(const char *name);
/* Likewise the name of a file's checksums; "" if a file of that name has none. */
struct ki_file_text ki_sums_file_name(const char *name);

struct ki_file_name {
	char *name;
	int cpu; /* or KI_MERGED */
	bool compact;
};

struct ki_files {
	bool named; /* the user chose one file */
	char *tag; /* "" if the file's name has none; NULL if there is no trace */
	/* Each stream has a file for each CPU, in order, or a single merged one. */
	ARRAY(struct ki_file_name) data, own;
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
