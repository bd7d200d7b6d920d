/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_KI_WRITER_H
#define OPKI_KI_WRITER_H

/* Writes records, which must come in time order, as one ki.bin file. */
#include "recording/ki/batch.h"

/* Large: allocate it. Zero it and set fd. */
struct ki_writer {
	int fd;
	u64 last_time;
	struct ki_chunk chunk;
	u8 records[KI_CHUNK_PAYLOAD];
};

/* These two return 0 or a negative errno. */
int ki_writer_add(struct ki_writer *writer, const struct ki_header *record);
/* Unless the file is `whole`, it ends without the sync time, and so reads as cut. */
int ki_writer_finish(struct ki_writer *writer, bool whole);

#endif
