/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_KI_PARSER_H
#define OPKI_KI_PARSER_H

/* Turns one ki.bin file into runs of checked records, and gaps. */
#include "recording/ki/batch.h"
#include "recording/ki/input.h"
#include "recording/trust.h"

/* This many bytes can be read at the start of any record in a run, however short it is. */
#define KI_COPY_BLOCK 96

/* Records that lie side by side, or a single gap. Valid until the parser is next called. */
struct ki_run {
	const struct ki_header *start;
	const struct ki_header *end;
	u64 offset; /* of start; for a gap, of the end of its CPU's last record */
};

struct ki_gap_block {
	struct ki_gap gap;
	u8 slack[KI_COPY_BLOCK - sizeof(struct ki_gap)];
};

struct ki_parser_cpu {
	u64 time; /* of its latest record; 0 before the first */
	u64 end_offset; /* likewise */
	u64 next_seqno;
	u64 records;
	u64 lost;
	u64 gaps;
};

struct ki_parser_options {
	int fd;
	int sums_fd; /* or -1 */
	bool compact; /* as the file's name says; its contents may say so too */
	int cpu; /* or KI_MERGED */
	const char *path; /* for warnings */
	struct trust *trust; /* NULL: give none */
	size_t buffer_size;
	bool starts_late; /* older records were dropped on purpose */
	bool keep_markers; /* deliver KI_GAP_END records */
};

struct ki_parser {
	struct ki_parser_options options;
	struct ki_input input;

	u8 *buffer;
	u8 *at;
	u8 *end;
	u64 offset; /* of `at`, after decompression */

	struct ki_chunk chunk;
	u64 chunk_offset;
	u64 data_end;
	u64 good_chunks;
	u64 bad_chunks;
	u32 foreign_version; /* that of the first chunk, if it is not ours */

	u64 time;
	u64 damage_time; /* `time` when damage was last seen, or 0 */
	u64 damage_count;
	u64 bad_sums; /* as many of the input's as have been told */
	bool ended;
	bool cut;
	u32 closed_cpus;

	u32 first_cpu;
	u32 cpu_room;
	u32 cpu_count; /* one past the highest index in use, so a first record is always examined */
	struct ki_parser_cpu *cpus;
	struct ki_gap_block gap;
};

/* Returns 0 or -ENOMEM. Close it either way. */
int ki_parser_open(struct ki_parser *parser, const struct ki_parser_options *options);
void ki_parser_close(struct ki_parser *parser);
/* False at the end. A gap comes just before the record that ends it. */
bool ki_parser_next(struct ki_parser *parser, struct ki_run *run);

#endif
