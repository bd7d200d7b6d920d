// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/trace/flight.h"

#include "collect/trace/chunker.h"

struct kept_chunk {
	struct kept_chunk *next; /* of the same CPU */
	u64 end_time; /* that of its last record */
	u64 bytes[KI_CHUNK_SIZE / sizeof(u64)];
};

struct flight_cpu {
	struct kept_chunk *oldest, *newest; /* of the full chunks */
	struct ki_chunk *partial;
};

struct flight {
	size_t room, count; /* in full chunks */
	struct kept_chunk *spare;
	u64 since;
	u32 cpu_count;
	struct flight_cpu cpus[];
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
	struct flight *flight = calloc(1, sizeof(*flight) + cpu_count * sizeof(flight->cpus[0]));

	if (!flight)
		return NULL;
	flight->cpu_count = cpu_count;
	flight->room = max(size / KI_CHUNK_SIZE, 1ULL);
	return flight;
}

static struct kept_chunk *take_oldest(struct flight_cpu *cpu)
{
	struct kept_chunk *kept = cpu->oldest;

	cpu->oldest = kept->next;
	return kept;
}

void flight_free(struct flight *flight)
{
	if (!flight)
		return;
	for (struct flight_cpu *cpu = flight->cpus; cpu < flight->cpus + flight->cpu_count; cpu++) {
		while (cpu->oldest)
			free(take_oldest(cpu));
		free(cpu->partial);
	}
	free(flight->spare);
	free(flight);
}

/* By time, not by arrival: one CPU's backlog may come after another's latest records. */
static void drop_oldest(struct flight *flight)
{
	struct flight_cpu *loser = NULL;

	for (struct flight_cpu *cpu = flight->cpus; cpu < flight->cpus + flight->cpu_count; cpu++)
		if (cpu->oldest && (!loser || cpu->oldest->end_time < loser->oldest->end_time))
			loser = cpu;
	if (!loser)
		return;
	flight->spare = take_oldest(loser);
	flight->count--;
	flight->since = max(flight->since, flight->spare->end_time + 1);
}

static int put_full(struct flight *flight, struct flight_cpu *cpu, const struct ki_chunk *chunk,
		    struct err *err)
{
	struct kept_chunk *kept = take_ptr(flight->spare) ?: malloc(sizeof(*kept));

	if (!kept)
		return fail_memory(err);
	kept->next = NULL;
	kept->end_time = 0;
	for (const struct ki_header *record = NULL; (record = chunk_next(chunk, record));)
		kept->end_time = record->time;
	memcpy(kept->bytes, chunk, sizeof(*chunk) + chunk->length);
	if (cpu->oldest)
		cpu->newest->next = kept;
	else
		cpu->oldest = kept;
	cpu->newest = kept;
	free(take_ptr(cpu->partial));
	if (++flight->count > flight->room)
		drop_oldest(flight);
	return 0;
}

int flight_put(struct flight *flight, u32 cpu, const struct ki_chunk *chunk, struct err *err)
{
	struct flight_cpu *own = &flight->cpus[cpu];

	if (!chunk->sync_time)
		return put_full(flight, own, chunk, err);
	own->partial = own->partial ?: malloc(KI_CHUNK_SIZE);
	if (!own->partial)
		return fail_memory(err);
	memcpy(own->partial, chunk, sizeof(*chunk) + chunk->length);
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
	const struct ki_chunk *partial = flight->cpus[cpu].partial, *last;
	int ret = ki_writer_rewind(dump->writer, cpu, err);

	if (earlier)
		chunker_resume(&dump->chunker, earlier);
	if (!ret && dump->since > startup->h.time && startup->h.cpu == (s32)cpu)
		ret = dump_startup(dump, startup, err);
	for (const struct kept_chunk *kept = flight->cpus[cpu].oldest; !ret && kept;
	     kept = kept->next)
		ret = dump_chunk(dump, (const struct ki_chunk *)kept->bytes, err);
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
