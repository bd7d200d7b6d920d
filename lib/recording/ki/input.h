/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_KI_INPUT_H
#define OPKI_KI_INPUT_H

/*
 * The bytes of a file as ki.bin has them, whether it is plain, in zstd's format or compact. A
 * compact frame comes as a chunk of any length, with no padding after it.
 */
#include "recording/ki/checksum.h"
#include "recording/ki/compact.h"

/* The least room that ki_input_read() must be given. */
#define KI_INPUT_ROOM KI_MAX_RECORD
/* The version of an empty chunk that stands for damaged frames. */
#define KI_VERSION_DAMAGED 0xffffffffU

struct ki_input {
	int fd; /* borrowed, and only read by position */
	u64 position; /* in the file as it is stored */
	const char *fault; /* why the bytes ended early */

	ZSTD_DCtx *zstd;
	ZSTD_inBuffer pending;
	bool in_frame;

	struct compact_decoder *compact;
	struct compact_frame *frame;

	struct ki_verifier *verifier;
	u64 bad_sums; /* chunks that did not match their checksum */
	u64 bad_offset; /* of the latest */
};

/* sums_fd is borrowed too, and may be -1. Returns 0 or -ENOMEM; close the input either way. */
int ki_input_open(struct ki_input *input, int fd, int sums_fd, bool compact);
void ki_input_close(struct ki_input *input);
/* Returns the bytes read, which is 0 only at the end or after a fault. */
size_t ki_input_read(struct ki_input *input, void *data, size_t size);

#endif
