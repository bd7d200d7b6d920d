// SPDX-License-Identifier: GPL-2.0-or-later
#include "daemon/trace_writer.h"

/* A flight recorder may spend this share of its size again on the names of files. */
#define FLIGHT_NAMES_SHARE 4

int trace_writer_open(struct trace_writer *writer, const struct dir *dir,
		      const struct collect_config *config, struct sink *sink, struct err *err)
{
	static const char *const formats[] = { "uncompressed", "compressed", "compact" };
	enum ki_format format = config->compact	 ? KI_FORMAT_COMPACT :
				config->compress ? KI_FORMAT_ZSTD :
						   KI_FORMAT_PLAIN;
	int ret;

	if (!config->trace_types)
		return 0;
	writer->config = config;
	ret = ki_store_open(dir, format, &writer->store, err);
	if (ret)
		return ret;
	if (ki_store_format(writer->store) != format)
		sink_warn(sink, "the trace stays %s, as the recording began",
			  formats[ki_store_format(writer->store)]);
	if (config->flight_recorder) {
		writer->flight = flight_new(config->flight_recorder / (config->no_samples ? 1 : 2));
		if (!writer->flight)
			return fail_memory(err);
	}
	writer->side = (struct side_files){
		.dir = dir,
		.tag = ki_store_tag(writer->store),
		.filter = &config->filter,
		.names_limit = config->flight_recorder / FLIGHT_NAMES_SHARE,
	};
	return side_files_begin(&writer->side, err);
}

void trace_writer_close(struct trace_writer *writer)
{
	side_files_close(&writer->side);
	flight_dump_free(take_ptr(writer->dump));
	flight_free(take_ptr(writer->flight));
	ki_store_close(take_ptr(writer->store));
}

const char *trace_writer_tag(const struct trace_writer *writer)
{
	return writer->side.tag;
}

static void note(struct trace_writer *writer, int ret, const char *why)
{
	if (ret && !writer->failure)
		writer->failure = fail(&writer->why, ret, "%s", why);
}

static void note_store(struct trace_writer *writer)
{
	struct ki_store_status status = ki_store_status(writer->store);

	note(writer, status.failure, status.why);
}

int trace_writer_put(struct trace_writer *writer, u32 cpu, const struct ki_chunk *chunk,
		     struct err *err)
{
	const struct ki_header *record = (const void *)(chunk + 1);
	const struct ki_header *end = (const void *)((const u8 *)record + chunk->length);

	if (writer->flight) {
		for (; record < end; record = ki_after(record))
			if (flight_add(writer->flight, record))
				return fail_memory(err);
		return 0;
	}
	for (; record < end; record = ki_after(record)) {
		ki_store_add(writer->store, record, record->seqno - writer->next_seqno[cpu]);
		writer->next_seqno[cpu] = record->seqno + 1;
	}
	if (chunk->sync_time)
		ki_store_sync(writer->store, cpu, chunk->sync_time);
	else
		note_store(writer);
	return 0;
}

void trace_writer_flush(struct trace_writer *writer)
{
	struct err err;

	if (!writer->store)
		return;
	/* A flight recorder's next dump replaces its files anyway. */
	if (!writer->flight)
		ki_store_check_files(writer->store);
	note_store(writer);
	note(writer, side_files_flush(&writer->side, &err), err.message);
}

void trace_writer_begin_dump(struct trace_writer *writer, u64 max_bytes)
{
	struct err err;

	if (!writer->store)
		return;
	note(writer, side_files_tasks(&writer->side, &err), err.message);
	if (!writer->flight)
		return;
	max_bytes += ki_store_status(writer->store).bytes;
	flight_dump_free(take_ptr(writer->dump));
	ki_store_rewind(writer->store);
	writer->dump = flight_dump_begin(writer->flight, writer->store, 0, max_bytes);
	if (writer->dump)
		writer->kept_since = flight_dump_since(writer->dump);
	else
		note(writer, fail_memory(&err), err.message);
}

bool trace_writer_step_dump(struct trace_writer *writer)
{
	if (!writer->dump || flight_dump_step(writer->dump))
		return writer->dump;
	flight_dump_free(take_ptr(writer->dump));
	note_store(writer);
	return false;
}

void trace_writer_finish(struct trace_writer *writer, u64 max_bytes, struct sink *sink)
{
	struct ki_store_status status;

	if (!writer->store)
		return;
	trace_writer_flush(writer);
	trace_writer_begin_dump(writer, max_bytes);
	while (trace_writer_step_dump(writer))
		;
	status = ki_store_status(writer->store);
	if (status.deleted)
		sink_damage(
			sink,
			"%llu trace records are gone: a file of the trace was deleted in mid-run",
			status.deleted);
	if (status.failure)
		sink_damage(sink, "%llu trace records were never written: %s", status.unwritten,
			    status.why);
	else if (writer->failure)
		sink_warn(sink, "some names are missing from the trace: %s", writer->why.message);
}

void trace_writer_totals(const struct trace_writer *writer, struct source_totals *totals)
{
	struct ki_store_status status;

	if (!writer->store)
		return;
	status = ki_store_status(writer->store);
	totals->trace_records -= min(status.unwritten + status.deleted, totals->trace_records);
	totals->lost_trace_records += status.unwritten + status.deleted;
	totals->file_bytes += status.bytes + writer->side.names_size;
}
