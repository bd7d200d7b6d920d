// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/trace/flight.h"

#include "collect/trace/chunker.h"

struct kept_chunk {
	u32 cpu;
	struct ki_chunk *chunk;
};

struct flight {
	struct kept_chunk *full; /* a circle; the oldest is at next */
	size_t room, next;
	u64 since;
	u32 cpu_count;
	struct ki_chunk *partial[]; /* by CPU */
};

/* One CPU's part of a dump. */
struct dump {
	struct chunker chunker;
	struct ki_writer *writer;
	u64 since;
	bool begun;
	u64 expected; /* the next record's number in the tracer's count */
};

struct flight *flight_new(u64 size, u32 cpu_count)
{
	struct flight *flight = calloc(1, sizeof(*flight) + cpu_count * sizeof(flight->partial[0]));

	if (!flight)
		return NULL;
	flight->cpu_count = cpu_count;
	flight->room = max(size / KI_CHUNK_SIZE, 1ULL);
	flight->full = calloc(flight->room, sizeof(*flight->full));
	if (!flight->full)
		free(take_ptr(flight));
	return flight;
}

void flight_free(struct flight *flight)
{
	if (!flight)
		return;
	for (size_t i = 0; i < flight->room; i++)
		free(flight->full[i].chunk);
	for (u32 cpu = 0; cpu < flight->cpu_count; cpu++)
		free(flight->partial[cpu]);
	free(flight->full);
	free(flight);
}

static void forget(struct flight *flight, const struct ki_chunk *chunk)
{
	for (const struct ki_header *record = NULL; (record = chunk_next(chunk, record));)
		flight->since = max(flight->since, record->time + 1);
}

int flight_put(struct flight *flight, u32 cpu, const struct ki_chunk *chunk, struct err *err)
{
	struct ki_chunk **copy = &flight->partial[cpu];

	if (!chunk->sync_time) {
		free(take_ptr(flight->partial[cpu]));
		flight->full[flight->next].cpu = cpu;
		copy = &flight->full[flight->next].chunk;
		flight->next = (flight->next + 1) % flight->room;
		if (*copy)
			forget(flight, *copy);
	}
	*copy = *copy ?: malloc(KI_CHUNK_SIZE);
	if (!*copy)
		return fail_memory(err);
	memcpy(*copy, chunk, sizeof(*chunk) + chunk->length);
	return 0;
}

u64 flight_kept_since(const struct flight *flight)
{
	return flight->since;
}

static int dump_record(struct dump *dump, const struct ki_header *record, struct err *err)
{
	int ret = 0;

	while (!ret && !chunker_add(&dump->chunker, record))
		ret = ki_writer_put(dump->writer, dump->chunker.cpu, chunker_take(&dump->chunker),
				    err);
	return ret;
}

static int dump_chunk(struct dump *dump, const struct ki_chunk *chunk, struct err *err)
{
	int ret = 0;

	for (const struct ki_header *record = NULL; !ret && (record = chunk_next(chunk, record));) {
		if (record->time < dump->since)
			continue;
		/* Gaps stay, but what was dropped on purpose is no loss. */
		if (dump->begun)
			dump->chunker.seqno += record->seqno - dump->expected;
		dump->begun = true;
		dump->expected = record->seqno + 1;
		ret = dump_record(dump, record, err);
	}
	return ret;
}

static int dump_startup(struct dump *dump, const struct ki_startup *original, struct err *err)
{
	u64 wall = original->wall_sec * NS_PER_S + original->wall_nsec + dump->since -
		   original->h.time;
	struct ki_startup startup = *original;

	startup.h.time = dump->since;
	startup.wall_sec = wall / NS_PER_S;
	startup.wall_nsec = wall % NS_PER_S;
	return dump_record(dump, &startup.h, err);
}

static int dump_cpu(const struct flight *flight, struct dump *dump,
		    const struct ki_startup *startup, struct err *err)
{
	u32 cpu = dump->chunker.cpu;
	const struct ki_chunk *earlier = ki_writer_earlier(dump->writer, cpu);
	const struct ki_chunk *partial = flight->partial[cpu], *last;
	int ret = ki_writer_rewind(dump->writer, cpu, err);

	if (earlier)
		chunker_resume(&dump->chunker, earlier);
	if (!ret && dump->since > startup->h.time && startup->h.cpu == (s32)cpu)
		ret = dump_startup(dump, startup, err);
	for (size_t i = 0; !ret && i < flight->room; i++) {
		const struct kept_chunk *kept = &flight->full[(flight->next + i) % flight->room];

		if (kept->chunk && kept->cpu == cpu)
			ret = dump_chunk(dump, kept->chunk, err);
	}
	if (!ret && partial)
		ret = dump_chunk(dump, partial, err);
	if (ret)
		return ret;
	last = chunker_sync(&dump->chunker, partial ? partial->sync_time : 1);
	return ki_writer_put(dump->writer, cpu, last, err);
}

int flight_dump(struct flight *flight, struct ki_writer *writer, const struct ki_startup *startup,
		struct err *err)
{
	int ret = 0;

	for (u32 cpu = 0; !ret && cpu < flight->cpu_count; cpu++) {
		struct dump dump = { .writer = writer, .since = flight->since };

		if (chunker_init(&dump.chunker, cpu))
			return fail_memory(err);
		ret = dump_cpu(flight, &dump, startup, err);
		chunker_free(&dump.chunker);
	}
	return ret;
}
