// SPDX-License-Identifier: GPL-2.0-or-later
/* The input is tried as a segment file, and as the contents of a well-formed block. */
#include <string.h>
#include <zstd.h>

#include "recording/segment.h"
#include "recording/stream.h"
#include "tests/fuzz/fuzz.h"

/* Reads all that a valid record promises, for the sanitizers to judge. */
static int touch(const struct rec_header *record, void *context, struct err *err)
{
	__auto_free void *copy = malloc(record->size);
	const struct rec_sample *sample = memcpy(copy, record, record->size);
	u64 *sum = context;

	if (record->type == REC_MMAP)
		*sum += strlen(((const struct rec_mmap *)copy)->path);
	else if (record->type == REC_CGROUP)
		*sum += strlen(((const struct rec_cgroup *)copy)->path);
	else if (record->type == REC_SAMPLE && sample->nr_ibs)
		*sum += rec_sample_ibs(sample)[sample->nr_ibs - 1];
	return 0;
}

static void read_segment(const void *data, size_t size)
{
	struct trust trust = { 0 };
	struct err err;
	u64 sum = 0;

	stream_read_segment(fuzz_fd(data, size), "input", touch, &sum, &trust, &err);
	trust_free(&trust);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct {
		struct segment_header header;
		u32 length;
		u8 frame[65536];
	} file = { { SEGMENT_MAGIC, SEGMENT_VERSION } };
	size_t length = ZSTD_compress(file.frame, sizeof(file.frame), data, size, -5);

	read_segment(data, size);
	if (!ZSTD_isError(length)) {
		file.length = length;
		read_segment(&file, offsetof(typeof(file), frame) + length);
	}
	return 0;
}
