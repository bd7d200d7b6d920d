// SPDX-License-Identifier: GPL-2.0-or-later
#include "recording/ki/checksum.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <opki/ki.h>

struct ki_verifier {
	XXH3_state_t state;
	int fd;
	u64 offset; /* of the next byte */
	struct ki_chunk header;
	struct ki_sum expected;
	u32 left; /* bytes of the chunk's records that have yet to be summed */
};

u32 ki_checksum(const void *data, size_t size)
{
	return XXH3_64bits(data, size);
}

struct ki_verifier *ki_verifier_new(int fd)
{
	struct ki_verifier *verifier =
		aligned_alloc(_Alignof(struct ki_verifier), sizeof(*verifier));

	if (verifier)
		*verifier = (struct ki_verifier){ .fd = fd };
	return verifier;
}

/* Called after a chunk's header. False if its length is wrong. */
static bool begin_chunk(struct ki_verifier *verifier)
{
	struct ki_sum sums[2];
	ssize_t size = pread(verifier->fd, sums, sizeof(sums),
			     verifier->offset / KI_CHUNK_SIZE * sizeof(sums[0]));
	u32 length = verifier->header.length;

	verifier->left = 0;
	if (size < (ssize_t)sizeof(sums[0]))
		return true;
	if (size == sizeof(sums) ? length != sums[0].length : length < sums[0].length)
		return false;
	verifier->expected = sums[0];
	verifier->left = sums[0].length;
	XXH3_64bits_reset(&verifier->state);
	return true;
}

u32 ki_verifier_add(struct ki_verifier *verifier, const u8 *data, size_t size, u64 *chunk_offset)
{
	u32 damaged = 0;

	for (size_t step; size; data += step, size -= step, verifier->offset += step) {
		size_t at = verifier->offset % KI_CHUNK_SIZE;
		bool sound = true;

		step = min(size, KI_CHUNK_SIZE - at);
		if (at < sizeof(verifier->header)) {
			step = min(step, sizeof(verifier->header) - at);
			memcpy((u8 *)&verifier->header + at, data, step);
			sound = at + step < sizeof(verifier->header) || begin_chunk(verifier);
		} else if (verifier->left) {
			step = min(step, (size_t)verifier->left);
			XXH3_64bits_update(&verifier->state, data, step);
			verifier->left -= step;
			sound = verifier->left ||
				(u32)XXH3_64bits_digest(&verifier->state) == verifier->expected.sum;
		}
		if (!sound) {
			*chunk_offset = verifier->offset - at;
			damaged++;
		}
	}
	return damaged;
}
