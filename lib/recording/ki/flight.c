// SPDX-License-Identifier: GPL-2.0-or-later
#include "recording/ki/flight.h"

/* Frames are dropped whole, so each is a small part of what is kept. */
#define FRAMES_PER_RECORDER 24
#define MIN_FRAME_BYTES (8 << 10)
/* An encoder's columns and slots take up to this many times the size of its frames. */
#define ENCODER_SIZE_FACTOR 3
/* zstd shrinks ki.bin at least this much. */
#define ZSTD_RATIO 4

/* The recorder and its dumps share these. */
struct kept_frame {
	struct kept_frame *next; /* of the same CPU, while the recorder has it */
	u32 references;
	u32 cpu;
	struct compact_frame frame; /* and the rest of its bytes */
};

struct flight_cpu {
	struct kept_frame *oldest, *newest;
	struct compact_encoder *encoder;
};

struct flight {
	u64 size, used;
	size_t frame_bytes;
	u64 encoder_bytes;
	u64 since;
	struct ki_startup startup;
	ZSTD_CCtx *zstd;
	struct compact_frame *packed;
	u32 cpu_count;
	struct flight_cpu cpus[KI_MAX_CPUS];
};

struct flight_dump {
	struct ki_store *store;
	struct compact_decoder *decoder;
	u64 since, until;
	u32 cpus_begun;
	ARRAY(struct kept_frame *) frames; /* each CPU's together, in order */
	size_t next;
	u64 next_seqno; /* of the current CPU, in the tracer's numbering */
	bool numbered; /* whether next_seqno is known */
};

struct flight *flight_new(u64 size)
{
	struct flight *flight = calloc(1, sizeof(*flight));

	if (!flight)
		return NULL;
	flight->size = size;
	flight->frame_bytes = min(max(size / FRAMES_PER_RECORDER, (u64)MIN_FRAME_BYTES),
				  (u64)COMPACT_MAX_COLUMN_BYTES);
	flight->zstd = ZSTD_createCCtx();
	flight->packed = malloc(COMPACT_MAX_FRAME);
	if (!flight->zstd || !flight->packed)
		flight_free(take_ptr(flight));
	return flight;
}

static void release(struct kept_frame *kept)
{
	if (!--kept->references)
		free(kept);
}

static void drop_first(struct flight *flight, struct flight_cpu *cpu)
{
	struct kept_frame *kept = cpu->oldest;

	cpu->oldest = kept->next;
	flight->used -= kept->frame.size;
	flight->since = max(flight->since, kept->frame.last_time + 1);
	release(kept);
}

void flight_free(struct flight *flight)
{
	if (!flight)
		return;
	for (struct flight_cpu *cpu = flight->cpus; cpu < flight->cpus + flight->cpu_count; cpu++) {
		while (cpu->oldest)
			drop_first(flight, cpu);
		compact_encoder_free(cpu->encoder);
	}
	ZSTD_freeCCtx(flight->zstd);
	free(flight->packed);
	free(flight);
}

/* By time, not by arrival: one CPU's backlog may come after another's latest records. */
static void drop_oldest(struct flight *flight)
{
	struct flight_cpu *oldest = NULL;

	for (struct flight_cpu *cpu = flight->cpus; cpu < flight->cpus + flight->cpu_count; cpu++)
		if (cpu->oldest &&
		    (!oldest || cpu->oldest->frame.last_time < oldest->oldest->frame.last_time))
			oldest = cpu;
	if (oldest)
		drop_first(flight, oldest);
}

/* The CPU's unfinished frame, with one reference; or NULL. */
static struct kept_frame *pack(struct flight *flight, u32 cpu)
{
	struct kept_frame *kept;

	if (!compact_encoder_pack(flight->cpus[cpu].encoder, flight->zstd, 0, flight->packed))
		return NULL;
	kept = malloc(offsetof(struct kept_frame, frame) + flight->packed->size);
	if (!kept)
		return NULL;
	*kept = (struct kept_frame){ .references = 1, .cpu = cpu };
	memcpy(&kept->frame, flight->packed, flight->packed->size);
	return kept;
}

static int end_frame(struct flight *flight, u32 number)
{
	struct flight_cpu *cpu = &flight->cpus[number];
	struct kept_frame *kept = pack(flight, number);
	u64 room = flight->size - min(flight->encoder_bytes, flight->size / 2);

	if (!kept)
		return -ENOMEM;
	compact_encoder_clear(cpu->encoder);
	*(cpu->oldest ? &cpu->newest->next : &cpu->oldest) = kept;
	cpu->newest = kept;
	flight->used += kept->frame.size;
	while (flight->used > room)
		drop_oldest(flight);
	return 0;
}

int flight_add(struct flight *flight, const struct ki_header *record)
{
	struct flight_cpu *cpu = &flight->cpus[record->cpu];

	if (unlikely(!cpu->encoder)) {
		cpu->encoder = compact_encoder_new(flight->frame_bytes);
		if (!cpu->encoder)
			return -ENOMEM;
		flight->cpu_count = max(flight->cpu_count, record->cpu + 1U);
		flight->encoder_bytes += ENCODER_SIZE_FACTOR * flight->frame_bytes;
	}
	if (unlikely(record->type == KI_STARTUP))
		flight->startup = *(const struct ki_startup *)record;
	while (unlikely(!compact_encoder_add(cpu->encoder, record, record->seqno)))
		if (end_frame(flight, record->cpu))
			return -ENOMEM;
	return 0;
}

u64 flight_kept_since(const struct flight *flight)
{
	return flight->since;
}

static bool take_frames(struct flight_dump *dump, struct flight *flight, u32 cpu)
{
	struct kept_frame *kept;

	for (kept = flight->cpus[cpu].oldest; kept; kept = kept->next) {
		if (!array_append(&dump->frames, kept))
			return false;
		kept->references++;
	}
	if (!flight->cpus[cpu].encoder)
		return true;
	kept = array_reserve(&dump->frames, dump->frames.count + 1) ? pack(flight, cpu) : NULL;
	if (kept)
		dump->frames.items[dump->frames.count++] = kept;
	return kept;
}

/* At most what the store's files take for the records from that time on. */
static u64 bytes_since(const struct flight_dump *dump, u64 since)
{
	enum ki_format format = ki_store_format(dump->store);
	u64 bytes = 0;

	for (size_t i = 0; i < dump->frames.count; i++) {
		const struct compact_frame *frame = &dump->frames.items[i]->frame;

		if (frame->last_time >= since)
			bytes += format == KI_FORMAT_COMPACT ? 2 * frame->size :
				 format == KI_FORMAT_ZSTD    ? frame->length / ZSTD_RATIO :
							       frame->length;
	}
	return bytes;
}

static void fit_span(struct flight_dump *dump, u64 max_bytes)
{
	u64 late = dump->until;

	if (bytes_since(dump, dump->since) <= max_bytes)
		return;
	while (dump->since < late) {
		u64 middle = dump->since + (late - dump->since) / 2;

		if (bytes_since(dump, middle) <= max_bytes)
			late = middle;
		else
			dump->since = middle + 1;
	}
}

static void add_startup(const struct flight_dump *dump, const struct ki_startup *original)
{
	u64 wall = original->wall_sec * NS_PER_S + original->wall_nsec + dump->since -
		   original->h.time;
	struct ki_startup startup = *original;

	startup.h.time = dump->since;
	startup.wall_sec = wall / NS_PER_S;
	startup.wall_nsec = wall % NS_PER_S;
	ki_store_add(dump->store, &startup.h, 0);
}

struct flight_dump *flight_dump_begin(struct flight *flight, struct ki_store *store, u64 since,
				      u64 max_bytes)
{
	struct flight_dump *dump = calloc(1, sizeof(*dump));
	bool taken;

	if (!dump)
		return NULL;
	dump->store = store;
	dump->since = max(since, flight->since);
	dump->until = now_ns();
	dump->decoder = compact_decoder_new();
	taken = dump->decoder;
	for (u32 cpu = 0; taken && cpu < flight->cpu_count; cpu++)
		taken = take_frames(dump, flight, cpu);
	if (!taken) {
		flight_dump_free(dump);
		return NULL;
	}
	fit_span(dump, max_bytes);
	if (flight->startup.h.time && dump->since > flight->startup.h.time)
		add_startup(dump, &flight->startup);
	return dump;
}

u64 flight_dump_since(const struct flight_dump *dump)
{
	return dump->since;
}

static void write_frame(struct flight_dump *dump, const struct compact_frame *frame)
{
	const struct ki_header *record;

	if (frame->last_time < dump->since || !compact_decoder_start(dump->decoder, frame))
		return;
	while ((record = compact_decoder_next(dump->decoder))) {
		/* Gaps stay, but what was dropped on purpose is no loss. */
		if (record->time >= dump->since)
			ki_store_add(dump->store, record,
				     dump->numbered ? record->seqno - dump->next_seqno : 0);
		dump->numbered = record->time >= dump->since;
		dump->next_seqno = record->seqno + 1;
	}
}

bool flight_dump_step(struct flight_dump *dump)
{
	struct kept_frame *kept;

	if (dump->next == dump->frames.count) {
		for (u32 cpu = 0; cpu < KI_MAX_CPUS; cpu++)
			ki_store_sync(dump->store, cpu, dump->until);
		return false;
	}
	kept = dump->frames.items[dump->next++];
	if (kept->cpu >= dump->cpus_begun) {
		dump->cpus_begun = kept->cpu + 1;
		dump->numbered = !dump->since;
		dump->next_seqno = 0;
	}
	write_frame(dump, &kept->frame);
	release(kept);
	return true;
}

void flight_dump_free(struct flight_dump *dump)
{
	if (!dump)
		return;
	while (dump->next < dump->frames.count)
		release(dump->frames.items[dump->next++]);
	array_free(&dump->frames);
	compact_decoder_free(dump->decoder);
	free(dump);
}
