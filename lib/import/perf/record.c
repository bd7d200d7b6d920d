// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/perf/record.h"

#include "recording/perf_abi.h"

/* The build's headers may lack these. */
#define FORMAT_LOST (1U << 4)
#define BRANCH_COUNTERS (1U << 19)

#define BRANCH_ENTRY_WORDS 3
#define FIELDS_BEFORE_ID (PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR)
#define FIELDS_AFTER_ID (PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU)
/* Records other than samples end with these fields. */
#define TRAILER_FIELDS                                                           \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | FIELDS_AFTER_ID | \
	 PERF_SAMPLE_IDENTIFIER)

static u64 bytes_of(u64 fields)
{
	return __builtin_popcountll(fields) * sizeof(u64);
}

/* perf puts the id at the same place for all events of a file. 0 if the record has none. */
static u64 find_id(const struct perf_event_attr *first, const struct perf_record *record)
{
	bool is_sample = record->header.type == PERF_RECORD_SAMPLE;
	u64 fields = first->sample_type, skipped = 0;
	struct cursor id;

	if (!(fields & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID)) ||
	    (!is_sample && !first->sample_id_all))
		return 0;
	if (!(fields & PERF_SAMPLE_IDENTIFIER))
		skipped = bytes_of(fields & (is_sample ? FIELDS_BEFORE_ID : FIELDS_AFTER_ID));
	id = cursor_part(record->body,
			 is_sample ? skipped : record->body.rest.size - skipped - sizeof(u64),
			 sizeof(u64));
	return cursor_u64(&id);
}

/* The fields that a sample's start and another record's trailer share, in their shared order. */
static void read_common_fields(struct perf_record *record, struct cursor *from, u64 fields)
{
	if (fields & PERF_SAMPLE_TID) {
		record->pid = cursor_u32(from);
		record->tid = cursor_u32(from);
	}
	if (fields & PERF_SAMPLE_TIME)
		record->time = cursor_u64(from);
	cursor_split(from, bytes_of(fields &
				    (PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID)));
	if (fields & PERF_SAMPLE_CPU)
		record->cpu = cursor_u64(from);
}

static bool read_sample_start(struct perf_record *record, const struct perf_event_attr *attr)
{
	struct cursor *body = &record->body;

	cursor_split(body, bytes_of(attr->sample_type & PERF_SAMPLE_IDENTIFIER));
	if (attr->sample_type & PERF_SAMPLE_IP)
		record->ip = cursor_u64(body);
	read_common_fields(record, body, attr->sample_type);
	record->period = attr->sample_type & PERF_SAMPLE_PERIOD ? cursor_u64(body) :
			 attr->freq				? 0 :
								  attr->sample_period;
	return !body->failed;
}

static bool read_trailer(struct perf_record *record, const struct perf_event_attr *attr)
{
	u64 fields = attr->sample_id_all ? attr->sample_type & TRAILER_FIELDS : 0;
	struct cursor trailer = record->body;

	record->body = cursor_split(&trailer, trailer.rest.size - bytes_of(fields));
	read_common_fields(record, &trailer, fields);
	return !trailer.failed;
}

bool perf_parse_record(const struct perf_file *file, struct cursor bytes,
		       struct perf_record *record)
{
	const struct perf_instance *instance;
	bool is_sample, is_whole;
	u64 id;

	*record = (struct perf_record){ .pid = -1, .tid = -1, .cpu = -1 };
	cursor_copy(cursor_split(&bytes, sizeof(record->header)), &record->header,
		    sizeof(record->header));
	record->body = bytes;
	is_sample = record->header.type == PERF_RECORD_SAMPLE;
	if (!file->events.count)
		return false;
	id = find_id(&file->events.items[0]->attr, record);
	instance = id ? map_get_pointer(&file->instances, id) : NULL;
	if (id && !instance && is_sample && file->events.count > 1)
		return false;
	record->event = instance ? instance->event : file->events.items[0];
	record->cpu = instance ? instance->cpu : -1;
	is_whole = is_sample ? read_sample_start(record, &record->event->attr) :
			       read_trailer(record, &record->event->attr);
	if (record->time >= PERF_MAX_TIME)
		record->time = 0;
	if ((u32)record->cpu >= KI_MAX_CPUS)
		record->cpu = -1;
	return is_whole;
}

static void read_counts(struct perf_sample *sample, struct cursor *body, u64 format)
{
	u64 times = bytes_of(format &
			     (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING));
	u64 extra = bytes_of(format & (PERF_FORMAT_ID | FORMAT_LOST));
	u32 count;

	if (!(format & PERF_FORMAT_GROUP)) {
		cursor_split(body, sizeof(u64) + times + extra);
		return;
	}
	count = min(cursor_u64(body), (u64)USHRT_MAX);
	cursor_split(body, times);
	sample->count_words = 1 + extra / sizeof(u64);
	sample->counts = cursor_split_words(body, (u64)count * sample->count_words);
	if (!(format & PERF_FORMAT_ID))
		sample->counts.rest.size = 0;
}

static void skip_branches(struct cursor *body, u64 kind)
{
	u64 count = min(cursor_u64(body), (u64)USHRT_MAX);

	cursor_split_words(body, !!(kind & PERF_SAMPLE_BRANCH_HW_INDEX) +
					 count * (BRANCH_ENTRY_WORDS + !!(kind & BRANCH_COUNTERS)));
}

static void read_user_registers(struct perf_sample *sample, struct cursor *body, u64 mask)
{
	const u64 needed = 1ULL << PERF_REG_X86_IP | 1ULL << PERF_REG_X86_SP;
	u64 abi = cursor_u64(body);
	struct cursor values = cursor_split(body, abi ? bytes_of(mask) : 0);

	sample->has_registers = abi && (mask & needed) == needed;
	sample->is_32bit = abi == PERF_SAMPLE_REGS_ABI_32;
	for (size_t i = 0; i < REC_USER_REGISTERS; i++) {
		u64 bit = 1ULL << perf_register_number(i);
		struct cursor value = cursor_part(values, bytes_of(mask & (bit - 1)), sizeof(u64));

		sample->registers[i] = mask & bit ? cursor_u64(&value) : 0;
	}
}

/* The room for the copy is followed by how much of it the kernel filled. */
static void read_user_stack(struct perf_sample *sample, struct cursor *body)
{
	sample->stack = cursor_split(body, cursor_u64(body));
	if (sample->stack.rest.size)
		sample->stack.rest.size = min(cursor_u64(body), (u64)sample->stack.rest.size);
}

bool perf_parse_sample(const struct perf_record *record, struct perf_sample *sample)
{
	const struct perf_event_attr *attr = &record->event->attr;
	struct cursor body = record->body;

	*sample = (struct perf_sample){ 0 };
	if (attr->sample_type & PERF_SAMPLE_READ)
		read_counts(sample, &body, attr->read_format);
	if (attr->sample_type & PERF_SAMPLE_CALLCHAIN)
		sample->chain = cursor_split_words(&body, cursor_u64(&body));
	if (attr->sample_type & PERF_SAMPLE_RAW)
		sample->raw = cursor_split(&body, cursor_u32(&body));
	if (attr->sample_type & PERF_SAMPLE_BRANCH_STACK)
		skip_branches(&body, attr->branch_sample_type);
	if (attr->sample_type & PERF_SAMPLE_REGS_USER)
		read_user_registers(sample, &body, attr->sample_regs_user);
	if (attr->sample_type & PERF_SAMPLE_STACK_USER)
		read_user_stack(sample, &body);
	return !body.failed;
}
