/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_RECORDING_SEGMENT_H
#define OPKI_RECORDING_SEGMENT_H

/* The layout of a stream's files, private to its reader and writer. */
#include "recording/dir.h"

#define SEGMENT_MAGIC "OPKISTRM"
#define SEGMENT_VERSION 1
#define SEGMENT_BLOCK_SIZE (512 * 1024)

/* Then blocks: a u32 length, and a checksummed zstd frame of whole records. */
struct segment_header {
	char magic[8];
	u32 version;
	u32 pad;
};

/* The names of a stream's segments, oldest first. */
int segment_list(const struct dir *dir, const char *stream, name_list *names, struct err *err);

#endif
