// SPDX-License-Identifier: GPL-2.0-or-later
#include "recording/records.h"

#include <string.h>

#include "recording/sample.h"

static bool ends_with_text(const struct rec_header *record, size_t offset)
{
	return record->size > offset &&
	       memchr((const char *)record + offset, 0, record->size - offset);
}

static bool arguments_are_valid(const struct rec_arguments *arguments)
{
	const size_t head = offsetof(struct rec_arguments, text);

	return arguments->h.size > head && arguments->size &&
	       arguments->size <= arguments->h.size - head && !arguments->text[arguments->size - 1];
}

static bool frame_is_valid(const struct rec_frame *frame)
{
	size_t offset = offsetof(struct rec_frame, text);

	for (int texts = 3; texts--; offset += strlen((const char *)frame + offset) + 1)
		if (!ends_with_text(&frame->h, offset))
			return false;
	return stack_is_named_frame(frame->word);
}

bool rec_is_valid(const struct rec_header *record)
{
	const struct rec_mmap *mmap = (const void *)record;

	if (record->size < sizeof(*record) || record->size > REC_MAX_SIZE || record->size % 8)
		return false;
	switch (record->type) {
	case REC_SAMPLE:
	case REC_WAIT_STACK:
	case REC_PROBE_STACK:
	case REC_RAW_SAMPLE:
		return sample_is_valid((const void *)record);
	case REC_LOST:
		return record->size >= sizeof(struct rec_lost);
	case REC_CPU:
		return record->size >= sizeof(struct rec_cpu);
	case REC_MMAP:
		return ends_with_text(record, offsetof(struct rec_mmap, path)) &&
		       mmap->build_id_size <= sizeof(mmap->build_id) &&
		       mmap->start + mmap->length >= mmap->start;
	case REC_COMM:
		return record->size >= sizeof(struct rec_comm) &&
		       memchr(((const struct rec_comm *)record)->comm, 0, KI_COMM_LEN);
	case REC_FORK:
	case REC_EXIT:
		return record->size >= sizeof(struct rec_fork);
	case REC_CGROUP:
		return ends_with_text(record, offsetof(struct rec_cgroup, path));
	case REC_ARGUMENTS:
		return arguments_are_valid((const void *)record);
	case REC_PROBE_CALL:
		return record->size >= sizeof(struct rec_probe_call) &&
		       ((const struct rec_probe_call *)record)->start <= record->time;
	case REC_FRAME:
		return frame_is_valid((const void *)record);
	case REC_WARNING:
		return ends_with_text(record, sizeof(*record));
	default:
		return true;
	}
}
