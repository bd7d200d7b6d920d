// SPDX-License-Identifier: GPL-2.0-or-later
/* The columns of a compact frame, packed with a true checksum; and the same bytes as a file. */
#include <string.h>

#include "recording/ki/files.h"
#include "recording/ki/parser.h"
#include "tests/fuzz/fuzz.h"

static void read_through(const uint8_t *data, size_t size)
{
	struct ki_parser_options options = {
		.fd = fuzz_fd(data, size), .sums_fd = -1, .compact = true, .cpu = KI_MERGED
	};
	struct ki_parser parser;
	struct ki_run run;

	if (ki_parser_open(&parser, &options))
		abort();
	while (ki_parser_next(&parser, &run))
		if (run.start >= run.end)
			abort();
	ki_parser_close(&parser);
}

/* The first bytes of the input say how the rest is shared among the columns. */
static size_t pack(struct compact_frame *frame, const uint8_t *data, size_t size)
{
	size_t left = size - COMPACT_COLUMNS;

	*frame = (struct compact_frame){ COMPACT_MAGIC, .version = COMPACT_VERSION,
					 .length = COMPACT_MAX_LENGTH, .count = data[COMPACT_TAILS],
					 .first_time = NS_PER_S };
	frame->size = sizeof(*frame) + ZSTD_compress(frame + 1, COMPACT_MAX_FRAME - sizeof(*frame),
						     data + COMPACT_COLUMNS, left, 1);
	for (size_t i = 0; i < COMPACT_COLUMNS; i++) {
		frame->column_sizes[i] = i == COMPACT_TAILS ? left : min(left, (size_t)data[i]);
		left -= frame->column_sizes[i];
	}
	frame->sum =
		ki_checksum(&frame->version, frame->size - offsetof(struct compact_frame, version));
	return frame->size;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static u64 frame[COMPACT_MAX_FRAME / sizeof(u64)];

	read_through(data, size);
	if (size >= COMPACT_COLUMNS && size <= COMPACT_MAX_COLUMN_BYTES)
		read_through((const uint8_t *)frame, pack((void *)frame, data, size));
	return 0;
}
