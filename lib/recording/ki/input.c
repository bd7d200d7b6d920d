/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "recording/ki/input.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include <opki/ki.h>

#define PENDING_SIZE (32 << 10)

static size_t read_stored(struct ki_input *input, void *data, size_t size)
{
	ssize_t got;

	do
		got = pread(input->fd, data, size, input->position);
	while (got < 0 && errno == EINTR);
	if (got < 0) {
		input->fault = strerrordesc_np(errno);
		return 0;
	}
	input->position += got;
	return got;
}

/* A chunk starts with a time, which may look like anything; its version tells them apart. */
static bool is_compressed(int fd)
{
	u32 words[4] = { 0 };

	if (pread(fd, words, sizeof(words), 0) < (ssize_t)sizeof(words[0]))
		return false;
	if (words[3] == KI_VERSION && words[2] <= KI_CHUNK_PAYLOAD)
		return false;
	return words[0] == ZSTD_MAGICNUMBER ||
	       (words[0] & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START;
}

int ki_input_open(struct ki_input *input, int fd)
{
	*input = (struct ki_input){ .fd = fd };
	posix_fadvise(fd, 0, 0, POSIX_FADV_SEQUENTIAL);
	if (!is_compressed(fd))
		return 0;
	input->zstd = ZSTD_createDCtx();
	input->pending.src = malloc(PENDING_SIZE);
	return input->zstd && input->pending.src ? 0 : -ENOMEM;
}

void ki_input_close(struct ki_input *input)
{
	ZSTD_freeDCtx(input->zstd);
	free((void *)input->pending.src);
}

static size_t read_compressed(struct ki_input *input, void *data, size_t size)
{
	ZSTD_outBuffer out = { data, size, 0 };
	ZSTD_inBuffer *in = &input->pending;

	while (!out.pos && !input->fault) {
		if (in->pos == in->size) {
			in->size = read_stored(input, (void *)in->src, PENDING_SIZE);
			in->pos = 0;
		}
		if (!in->size && !input->in_frame)
			break;

		size_t more = ZSTD_decompressStream(input->zstd, &out, in);

		input->in_frame = more;
		if (ZSTD_isError(more))
			input->fault = "the compressed data is damaged";
		else if (!in->size && !out.pos && more)
			input->fault = "the compressed data is cut short";
	}
	return out.pos;
}

size_t ki_input_read(struct ki_input *input, void *data, size_t size)
{
	if (input->fault)
		return 0;
	return input->zstd ? read_compressed(input, data, size) : read_stored(input, data, size);
}
