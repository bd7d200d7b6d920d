/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_KI_INPUT_H
#define OPKI_KI_INPUT_H

/* The bytes of a file, decompressed if it is in zstd's format. */
#include <zstd.h>

#include "base/util.h"

struct ki_input {
	int fd; /* borrowed, and only read by position */
	u64 position; /* in the file as it is stored */
	const char *fault; /* why the bytes ended early */
	ZSTD_DCtx *zstd;
	ZSTD_inBuffer pending;
	bool in_frame;
};

/* Returns 0 or -ENOMEM. */
int ki_input_open(struct ki_input *input, int fd);
void ki_input_close(struct ki_input *input);
/* Returns the bytes read, which is 0 only at the end or after a fault. */
size_t ki_input_read(struct ki_input *input, void *data, size_t size);

#endif
