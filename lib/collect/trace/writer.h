/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_COLLECT_TRACE_WRITER_H
#define OPKI_COLLECT_TRACE_WRITER_H

/*
 * The ki.bin files of a recording, one for each CPU that has records. A file's last chunk is
 * partial, and is written over as it grows. Compressed, each chunk is a zstd frame of its own.
 */
#include <opki/ki.h>

#include "recording/dir.h"

struct ki_writer;

/* Files that are already in dir keep their tag, and stay compressed or plain. */
int ki_writer_open(const struct dir *dir, u32 cpu_count, bool compress, struct ki_writer **result,
		   struct err *err);
void ki_writer_close(struct ki_writer *writer);

const char *ki_writer_tag(const struct ki_writer *writer);
bool ki_writer_compresses(const struct ki_writer *writer);
/* The growth of the files since they were opened. */
u64 ki_writer_bytes(const struct ki_writer *writer);

/*
 * The intact records of the last chunk that an earlier run left, or NULL. The CPU's first chunk
 * takes its place, and so must go on from it.
 */
const struct ki_chunk *ki_writer_earlier(const struct ki_writer *writer, u32 cpu);
/* Starts again from there. */
int ki_writer_rewind(struct ki_writer *writer, u32 cpu, struct err *err);

int ki_writer_put(struct ki_writer *writer, u32 cpu, const struct ki_chunk *chunk, struct err *err);

#endif
