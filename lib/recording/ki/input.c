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

/* A chunk starts with a time, which may look like any magic number; its version tells them apart.
 */
static u32 magic_number(int fd)
{
	u32 words[4] = { 0 };

	if (pread(fd, words, sizeof(words), 0) < (ssize_t)sizeof(words[0]))
		return 0;
	return words[3] == KI_VERSION && words[2] <= KI_CHUNK_PAYLOAD ? 0 : words[0];
}

int ki_input_open(struct ki_input *input, int fd, int sums_fd, bool compact)
{
	u32 magic = magic_number(fd);

	*input = (struct ki_input){ .fd = fd };
	posix_fadvise(fd, 0, 0, POSIX_FADV_SEQUENTIAL);
	if (compact || magic == COMPACT_MAGIC) {
		input->compact = compact_decoder_new();
		input->frame = malloc(COMPACT_MAX_FRAME);
		return input->compact && input->frame ? 0 : -ENOMEM;
	}
	input->verifier = sums_fd < 0 ? NULL : ki_verifier_new(sums_fd);
	if (sums_fd >= 0 && !input->verifier)
		return -ENOMEM;
	if (magic != ZSTD_MAGICNUMBER &&
	    (magic & ZSTD_MAGIC_SKIPPABLE_MASK) != ZSTD_MAGIC_SKIPPABLE_START)
		return 0;
	input->zstd = ZSTD_createDCtx();
	input->pending.src = malloc(PENDING_SIZE);
	return input->zstd && input->pending.src ? 0 : -ENOMEM;
}

void ki_input_close(struct ki_input *input)
{
	ZSTD_freeDCtx(input->zstd);
	free((void *)input->pending.src);
	compact_decoder_free(input->compact);
	free(input->frame);
	free(input->verifier);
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

/* Moves to the next magic number from that position on. False if there is none. */
static bool find_frame(struct ki_input *input, u64 from)
{
	const u32 magic = COMPACT_MAGIC;
	const u8 *bytes = (const u8 *)input->frame, *found;
	size_t size;

	input->position = from;
	while ((size = read_stored(input, input->frame, PENDING_SIZE)) >= sizeof(magic)) {
		found = memmem(bytes, size, &magic, sizeof(magic));
		input->position -= found ? (size_t)(bytes + size - found) : sizeof(magic) - 1;
		if (found)
			return true;
	}
	return false;
}

/* Gives the next frame's header as a chunk's. */
static size_t begin_frame(struct ki_input *input, struct ki_chunk *chunk)
{
	struct compact_frame *frame = input->frame;
	u64 start = input->position;
	size_t size = read_stored(input, frame, sizeof(*frame));
	bool whole = size == sizeof(*frame);

	if (!size)
		return 0;
	if (whole && compact_header_is_valid(frame)) {
		size = frame->size - sizeof(*frame);
		whole = read_stored(input, frame + 1, size) == size;
	}
	if (whole && compact_frame_is_valid(frame) &&
	    compact_decoder_start(input->compact, frame)) {
		*chunk = (struct ki_chunk){ frame->first_time ?: frame->sync_time, frame->length,
					    KI_VERSION, frame->sync_time };
	} else if (find_frame(input, start + 1) || whole) {
		*chunk = (struct ki_chunk){ .version = KI_VERSION_DAMAGED };
	} else {
		input->fault = input->fault ?: "the file is cut short in a frame";
		return 0;
	}
	return sizeof(*chunk);
}

static size_t read_compact(struct ki_input *input, void *data, size_t size)
{
	if (compact_decoder_is_done(input->compact))
		return begin_frame(input, data);
	size = compact_decoder_read(input->compact, data, size);
	if (!size)
		input->fault = "a frame is malformed";
	return size;
}

size_t ki_input_read(struct ki_input *input, void *data, size_t size)
{
	if (input->fault)
		return 0;
	if (input->compact)
		return read_compact(input, data, size);
	size = input->zstd ? read_compressed(input, data, size) : read_stored(input, data, size);
	if (input->verifier)
		input->bad_sums += ki_verifier_add(input->verifier, data, size, &input->bad_offset);
	return size;
}
