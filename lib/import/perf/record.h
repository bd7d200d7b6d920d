/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_IMPORT_PERF_RECORD_H
#define OPKI_IMPORT_PERF_RECORD_H

/* The fields of one of the kernel's records. Its event's attributes say which it has. */
#include "import/perf/file.h"
#include "recording/sample.h"

/* Later times are not times: perf gives them to records that it makes up. */
#define PERF_MAX_TIME (1ULL << 61)

struct perf_record {
	struct perf_event_header header;
	const struct perf_file_event *event;
	u64 time; /* 0 if it has none, or describes what was so before the start */
	s32 pid, tid, cpu; /* -1 if not known */
	u64 ip, period; /* of a sample */
	struct cursor body; /* without the fields above */
};

/* The rest of a sample. Whatever it lacks is empty. */
struct perf_sample {
	struct cursor
		counts; /* for each event that was read: its value, its id, perhaps its loss */
	u32 count_words;
	struct cursor chain;
	struct cursor raw;
	bool has_registers, is_32bit;
	u64 registers[REC_USER_REGISTERS]; /* in the order of struct rec_user_state */
	struct cursor stack;
};

/* Both return false for a record that is too short for its fields, or is of no known event. */
bool perf_parse_record(const struct perf_file *file, struct cursor bytes,
		       struct perf_record *record);
bool perf_parse_sample(const struct perf_record *record, struct perf_sample *sample);

#endif
