// SPDX-License-Identifier: GPL-2.0-or-later
/* Chunks, laid end to end, that two sources take turns to give to the merge of libliki. */
#include <string.h>

#include "recording/ki/merge.h"
#include "tests/fuzz/fuzz.h"

struct input {
	const uint8_t *data;
	size_t size;
	struct ki_chunk *chunks[2];
};

static const struct ki_chunk *read_chunk(void *context, size_t source)
{
	struct input *input = context;
	struct ki_chunk header;

	if (input->size < sizeof(header))
		return NULL;
	memcpy(&header, input->data, sizeof(header));
	if (header.length > input->size - sizeof(header))
		return NULL;

	size_t size = sizeof(header) + header.length;

	free(input->chunks[source]);
	input->chunks[source] = memcpy(malloc(size), input->data, size);
	input->data += size;
	input->size -= size;
	return input->chunks[source];
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct input input = { data, size };
	struct ki_merge merge = { read_chunk, &input };
	char copy[KI_MAX_RECORD];

	if (ki_merge_init(&merge, ARRAY_SIZE(input.chunks)))
		abort();
	while (!ki_merge_ended(&merge)) {
		const struct ki_header *record = ki_merge_peek(&merge, KI_FOREVER);

		if (record) {
			memcpy(copy, record, record->length);
			ki_merge_pop(&merge);
		}
	}
	ki_merge_free(&merge);
	free(input.chunks[0]);
	free(input.chunks[1]);
	return 0;
}
