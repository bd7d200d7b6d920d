/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "recording/ki/parser.h"

#include "recording/ki/check.h"
#include "recording/ki/files.h"

/* A longer step in time is checked against the records that follow. */
#define USUAL_STEP NS_PER_MS
/* With no record to check it against, a longer one is not believed. */
#define LONGEST_STEP (NS_PER_S * 3600 * 24 * 7)
#define LATEST_TIME (1ULL << 62)
/* parser->time until a record has been accepted. No record has time 0. */
#define NO_TIME_YET 1
/* No CPU loses more than a record a nanosecond, give or take this many. */
#define LOSS_MARGIN (1 << 24)
/* Short runs are still in the first-level cache when they are merged. */
#define RUN_BYTES 4096
#define MAX_WARNINGS 4
/* A file that starts with this many bad chunks is something else. */
#define MAX_BAD_CHUNKS 16
/* A record and the two after it. */
#define LOOKAHEAD (2 * KI_MAX_RECORD + sizeof(struct ki_header))

int ki_parser_open(struct ki_parser *parser, const struct ki_parser_options *options)
{
	bool merged = options->cpu == KI_MERGED;

	*parser = (struct ki_parser){
		.options = *options,
		.time = NO_TIME_YET,
		.first_cpu = merged ? 0 : options->cpu,
		.cpu_room = merged ? KI_MAX_CPUS : 1,
	};
	parser->options.buffer_size = max(options->buffer_size, (size_t)KI_INPUT_ROOM) + LOOKAHEAD;
	parser->buffer = malloc(parser->options.buffer_size + 8 + KI_COPY_BLOCK);
	parser->at = parser->end = parser->buffer;
	parser->cpus = calloc(parser->cpu_room, sizeof(*parser->cpus));
	if (!parser->buffer || !parser->cpus)
		return -ENOMEM;
	return ki_input_open(&parser->input, options->fd, options->sums_fd, options->compact);
}

void ki_parser_close(struct ki_parser *parser)
{
	ki_input_close(&parser->input);
	free(parser->buffer);
	free(parser->cpus);
}

static void warn(struct ki_parser *parser, u64 offset, const char *what, const char *outcome)
{
	if (parser->options.trust)
		trust_damage(parser->options.trust, "%s: offset %llu%s: %s; %s",
			     parser->options.path, offset,
			     parser->input.zstd || parser->input.compact ? " (decompressed)" : "",
			     what, outcome);
}

static void damage(struct ki_parser *parser, const char *what, const char *outcome)
{
	parser->damage_time = parser->time;
	if (++parser->damage_count <= MAX_WARNINGS)
		warn(parser, parser->offset, what, outcome);
	else if (parser->damage_count == MAX_WARNINGS + 1)
		warn(parser, parser->offset, "there is more damage from here on",
		     "only what is intact is read");
}

static size_t held(const struct ki_parser *parser)
{
	return parser->end - parser->at;
}

/* Nothing says which record is wrong, and the others are worth having. */
static void warn_of_checksum(struct ki_parser *parser)
{
	if (parser->bad_sums < MAX_WARNINGS)
		warn(parser, parser->input.bad_offset, "the chunk does not match its checksum",
		     "it is read all the same, and figures that come from it may be wrong");
	parser->bad_sums = parser->input.bad_sums;
}

/* Tries to hold at least `wanted` bytes. */
static bool hold(struct ki_parser *parser, size_t wanted)
{
	size_t have = held(parser), got = 1;

	if (have >= wanted)
		return true;
	/* Records stay aligned, wherever a short read has ended. */
	parser->at = memmove(parser->buffer + parser->offset % 8, parser->at, have);
	for (; have < wanted && got; have += got)
		got = ki_input_read(&parser->input, parser->at + have,
				    parser->options.buffer_size - have);
	parser->end = parser->at + have;
	if (unlikely(parser->input.bad_sums != parser->bad_sums))
		warn_of_checksum(parser);
	return have >= wanted;
}

/* False if the file ends first. */
static bool skip_to(struct ki_parser *parser, u64 offset)
{
	while (parser->offset < offset) {
		if (!hold(parser, 1))
			return false;

		size_t step = min((u64)held(parser), offset - parser->offset);

		parser->at += step;
		parser->offset += step;
	}
	return true;
}

static void end_cut(struct ki_parser *parser, const char *what)
{
	warn(parser, parser->offset + held(parser), parser->input.fault ?: what,
	     "what comes before is read");
	parser->ended = parser->cut = true;
}

/* Nothing but a last chunk that is a sync chunk tells a whole file from one cut between chunks. */
static void end_between_chunks(struct ki_parser *parser)
{
	if (held(parser) || parser->input.fault)
		end_cut(parser, "the file is cut short in a chunk's header");
	else if (!parser->chunk.sync_time)
		end_cut(parser, "the file is cut short or was never closed");
	parser->ended = true;
}

static u64 next_chunk_offset(const struct ki_parser *parser)
{
	return parser->input.compact ? parser->data_end : parser->chunk_offset + KI_CHUNK_SIZE;
}

static const char *chunk_fault(const struct ki_parser *parser, const struct ki_chunk *chunk)
{
	if (parser->input.compact)
		return chunk->version == KI_VERSION ? NULL : "a frame does not match its checksum";
	if (chunk->version != KI_VERSION)
		return "a chunk has the wrong version";
	if (chunk->length > KI_CHUNK_PAYLOAD || chunk->length & 7)
		return "a chunk has an impossible length";
	return NULL;
}

static void next_chunk(struct ki_parser *parser)
{
	u64 start = parser->offset ? next_chunk_offset(parser) : 0;
	const char *fault;
	struct ki_chunk chunk;

	if (!skip_to(parser, start) || !hold(parser, sizeof(chunk))) {
		end_between_chunks(parser);
		return;
	}
	memcpy(&chunk, parser->at, sizeof(chunk));
	fault = chunk_fault(parser, &chunk);
	if (fault) {
		if (!start)
			parser->foreign_version =
				parser->input.compact ? KI_VERSION : chunk.version;
		damage(parser, fault, "it is skipped");
		chunk = (struct ki_chunk){ .time = parser->chunk.time };
		if (++parser->bad_chunks >= MAX_BAD_CHUNKS && !parser->good_chunks)
			parser->ended = parser->cut = true;
	} else {
		parser->good_chunks++;
		if (chunk.time < parser->chunk.time)
			warn(parser, start, "a chunk's time goes backwards",
			     "its records are read");
	}
	parser->chunk = chunk;
	parser->chunk_offset = start;
	parser->data_end = start + sizeof(chunk) + chunk.length;
	skip_to(parser, start + sizeof(chunk));
}

/* The bytes of this chunk's records that are in the buffer. */
static size_t data_held(const struct ki_parser *parser)
{
	return min((u64)held(parser), parser->data_end - parser->offset);
}

/* The hot loop: takes records for as long as nothing about them is unusual. */
static bool take_run(struct ki_parser *parser, struct ki_run *run)
{
	u8 *at = parser->at, *limit = at + data_held(parser), *enough = at + RUN_BYTES;
	struct ki_parser_cpu *cpus = parser->cpus;
	u32 first_cpu = parser->first_cpu, cpu_count = parser->cpu_count;
	u64 time = parser->time, offset = parser->offset;

	while (at < enough && (size_t)(limit - at) >= sizeof(struct ki_header)) {
		const struct ki_header *record = (const void *)at;
		u32 index = record->cpu - first_cpu, length = record->length;

		if (unlikely(!ki_length_fits(record, limit - at) || index >= cpu_count ||
			     record->time - time > USUAL_STEP ||
			     record->seqno != cpus[index].next_seqno ||
			     record->type == KI_GAP_END || ki_record_fault(record)))
			break;
		__builtin_prefetch(at + RUN_BYTES / 4);
		__builtin_prefetch(at + RUN_BYTES / 4 + 64);
		at += length;
		offset += length;
		time = cpus[index].time = record->time;
		cpus[index].end_offset = offset;
		cpus[index].next_seqno++;
		cpus[index].records++;
	}
	*run = (struct ki_run){ (void *)parser->at, (void *)at, parser->offset };
	parser->at = at;
	parser->offset = offset;
	parser->time = time;
	return run->start != run->end;
}

/* The record after one that is in the buffer, if its header is there too; or NULL. */
static const struct ki_header *peek(const struct ki_parser *parser, const struct ki_header *record)
{
	u64 offset = parser->offset + ((const u8 *)record - parser->at);

	if (!ki_length_fits(record, parser->end - (const u8 *)record))
		return NULL;
	offset += record->length;
	if (offset == parser->data_end)
		offset = next_chunk_offset(parser) + sizeof(struct ki_chunk);
	offset -= parser->offset;
	return offset + sizeof(*record) <= held(parser) ? (const void *)(parser->at + offset) :
							  NULL;
}

static bool falls_between(const struct ki_header *record, u64 from, u64 to)
{
	return record->time >= from && record->time < to;
}

static bool is_far_ahead(const struct ki_parser *parser, u64 time)
{
	u64 sync_time = parser->chunk.sync_time;

	return time - parser->time > LONGEST_STEP ||
	       (sync_time >= parser->time && time > sync_time && time - sync_time > NS_PER_S);
}

/* One wild time must not make all the good ones after it look as if they went backwards. */
static const char *time_fault(const struct ki_parser *parser, const struct ki_header *record)
{
	const struct ki_header *next = peek(parser, record);
	const struct ki_header *third = next ? peek(parser, next) : NULL;
	bool first = parser->time == NO_TIME_YET;
	u64 time = record->time;

	if (time < parser->time)
		return time ? "a record's time goes backwards" : "a record's time is zero";
	if (time >= LATEST_TIME ||
	    (!first && (!next || next->time < time) && is_far_ahead(parser, time)))
		return "a record's time is far ahead";
	if (next && falls_between(next, parser->time, time) &&
	    (!third || falls_between(third, parser->time, time)))
		return "a record's time is ahead of those that follow";
	if (first && next && time + NS_PER_S < parser->chunk.time &&
	    next->time >= parser->chunk.time)
		return "a record's time is before its chunk's";
	return NULL;
}

static void make_gap(struct ki_parser *parser, u32 index, u64 until, u64 lost, struct ki_run *run)
{
	struct ki_parser_cpu *cpu = &parser->cpus[index];
	struct ki_gap *gap = &parser->gap.gap;

	*gap = (struct ki_gap){
		.h = { .time = cpu->time ?: until,
		       .type = KI_GAP,
		       .length = sizeof(*gap),
		       .cpu = parser->first_cpu + index,
		       .seqno = cpu->next_seqno },
		.until = until,
		.lost = lost,
	};
	cpu->lost += lost;
	cpu->gaps += !!lost;
	*run = (struct ki_run){ &gap->h, ki_after(&gap->h), cpu->end_offset ?: parser->offset };
}

static bool damaged_since(const struct ki_parser *parser, const struct ki_parser_cpu *cpu)
{
	return parser->damage_time && cpu->time <= parser->damage_time;
}

static bool seqno_is_wild(const struct ki_parser *parser, const struct ki_parser_cpu *cpu,
			  const struct ki_header *record)
{
	const struct ki_header *next = peek(parser, record);

	if (next && next->cpu == record->cpu && next->seqno == cpu->next_seqno + 1)
		return true;
	return record->seqno - cpu->next_seqno > record->time - cpu->time + LOSS_MARGIN;
}

/* Accepts the record's sequence number. True if that shows a gap. */
static bool renumber(struct ki_parser *parser, const struct ki_header *record, struct ki_run *run)
{
	u32 index = record->cpu - parser->first_cpu;
	struct ki_parser_cpu *cpu = &parser->cpus[index];
	bool opens_chunk = parser->offset == parser->chunk_offset + sizeof(struct ki_chunk);
	/* A writer may number nothing, or begin again with a new collection. */
	bool gap = record->seqno != cpu->next_seqno &&
		   (record->seqno || (cpu->next_seqno != 1 && !opens_chunk)) &&
		   (cpu->time || !parser->options.starts_late);

	if (gap && !damaged_since(parser, cpu) && seqno_is_wild(parser, cpu, record))
		damage(parser, "a record has an impossible sequence number",
		       "any loss here cannot be counted");
	if (gap)
		make_gap(parser, index, record->time,
			 damaged_since(parser, cpu) ? 0 : record->seqno - cpu->next_seqno, run);
	cpu->next_seqno = record->seqno;
	return gap;
}

static bool take_marker(struct ki_parser *parser, struct ki_run *run)
{
	const struct ki_header *record = (const void *)parser->at;
	struct ki_parser_cpu *cpu = &parser->cpus[record->cpu - parser->first_cpu];

	*run = (struct ki_run){ record, ki_after(record), parser->offset };
	skip_to(parser, parser->offset + record->length);
	cpu->time = record->time;
	cpu->end_offset = parser->offset;
	cpu->next_seqno++;
	return parser->options.keep_markers;
}

static bool has_whole_record(struct ki_parser *parser)
{
	const struct ki_header *record = (const void *)parser->at;
	u64 room = parser->data_end - parser->offset;
	bool has_header = held(parser) >= sizeof(*record);

	if (room < sizeof(*record) || (has_header && !ki_length_fits(record, room))) {
		damage(parser, "a record has an impossible length",
		       "the rest of its chunk is skipped");
		if (!skip_to(parser, parser->data_end))
			end_cut(parser, "the file is cut short in a chunk");
		return false;
	}
	if (has_header && held(parser) >= record->length)
		return true;
	end_cut(parser, "the file is cut short in a chunk");
	return false;
}

/* In a merged file, a new CPU that carries on another's numbering is really that one. */
static bool has_wrong_cpu(const struct ki_parser *parser, const struct ki_header *record)
{
	u32 index = record->cpu - parser->first_cpu;

	if (index >= parser->cpu_room)
		return true;
	if (parser->cpu_room == 1 || parser->cpus[index].time || !record->seqno ||
	    parser->options.starts_late)
		return false;
	for (u32 other = 0; other < parser->cpu_count; other++)
		if (parser->cpus[other].next_seqno == record->seqno)
			return true;
	return false;
}

/* Skips the record that stopped take_run(), or clears its way. True if there is a run to give. */
static bool examine(struct ki_parser *parser, struct ki_run *run)
{
	hold(parser, LOOKAHEAD);
	if (!has_whole_record(parser))
		return false;

	const struct ki_header *record = (const void *)parser->at;
	u32 index = record->cpu - parser->first_cpu;
	const char *fault = ki_record_fault(record) ?: time_fault(parser, record);

	if (!fault && has_wrong_cpu(parser, record))
		fault = "a record has the wrong CPU number";
	if (fault) {
		damage(parser, fault, "it is skipped");
		skip_to(parser, parser->offset + record->length);
		return false;
	}
	parser->cpu_count = max(parser->cpu_count, index + 1);
	parser->time = record->time;
	return renumber(parser, record, run) ||
	       (record->type == KI_GAP_END && take_marker(parser, run));
}

/* After a cut or damage, nothing says that a CPU's last record really was its last. */
static bool close_next_cpu(struct ki_parser *parser, struct ki_run *run)
{
	parser->cpu_count = max(parser->cpu_count, 1U);
	while (parser->closed_cpus < parser->cpu_count) {
		u32 index = parser->closed_cpus++;
		const struct ki_parser_cpu *cpu = &parser->cpus[index];

		if ((cpu->time || parser->cpu_room == 1) &&
		    (parser->cut || damaged_since(parser, cpu))) {
			make_gap(parser, index, KI_FOREVER, 0, run);
			parser->gap.gap.h.time = cpu->time;
			return true;
		}
	}
	return false;
}

bool ki_parser_next(struct ki_parser *parser, struct ki_run *run)
{
	while (!parser->ended) {
		if (parser->offset >= parser->data_end)
			next_chunk(parser);
		else if (take_run(parser, run) || examine(parser, run))
			return true;
	}
	return close_next_cpu(parser, run);
}
