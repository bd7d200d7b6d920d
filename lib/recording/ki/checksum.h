/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_KI_CHECKSUM_H
#define OPKI_KI_CHECKSUM_H

/*
 * LiKI's format has no checksum, so a file beside each of ours has an entry for each chunk. An
 * entry is written after its chunk, so a crash may leave the last one covering only the start.
 */
#include "base/util.h"

struct ki_sum {
	u32 length; /* of the records that it covers */
	u32 sum;
};

/* The low half of XXH3. */
u32 ki_checksum(const void *data, size_t size);

/* Checks the bytes of a ki.bin file against its sums, in whatever pieces they are read. */
struct ki_verifier;

/* Borrows the descriptor of the sums. NULL if there is no memory. Release it with free(). */
struct ki_verifier *ki_verifier_new(int fd);
/* Takes the next bytes. Returns how many chunks they showed to be damaged, and where the last is.
 */
u32 ki_verifier_add(struct ki_verifier *verifier, const u8 *data, size_t size, u64 *chunk_offset);

#endif
