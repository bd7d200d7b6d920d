// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/trace/source.h"

#include "collect/trace/flight.h"
#include "collect/trace/side.h"
#include "collect/trace/tracer.h"
#include "recording/ki/types.h"

/* A flight recorder may spend this share of its size again on the names of files. */
#define FLIGHT_NAMES_SHARE 4

struct trace_source {
	struct source source;
	const struct collect_config *config;
	struct sink *sink;
	struct tracer *tracer;
	u32 cpu_count;
	struct ki_writer *writer; /* NULL if the sink takes the chunks */
	struct flight *flight;
	struct side_files side;
};

static struct trace_source *trace_of(struct source *source)
{
	return container_of(source, struct trace_source, source);
}

static int trace_start(struct source *source, struct err *err)
{
	struct trace_source *trace = trace_of(source);

	tracer_config(trace->tracer)->flags &= ~TRACE_PAUSED;
	return tracer_apply(trace->tracer, err);
}

static void trace_stop(struct source *source)
{
	struct trace_source *trace = trace_of(source);
	struct err ignored;

	tracer_config(trace->tracer)->flags |= TRACE_PAUSED;
	tracer_apply(trace->tracer, &ignored);
}

static int put_chunk(struct trace_source *trace, u32 cpu, const struct ki_chunk *chunk,
		     struct err *err)
{
	if (trace->flight)
		return flight_put(trace->flight, cpu, chunk, err);
	if (trace->writer)
		return ki_writer_put(trace->writer, cpu, chunk, err);
	return trace->sink->chunk(trace->sink, cpu, chunk, err);
}

static bool is_over_size(const struct trace_source *trace)
{
	return trace->writer && !trace->flight && trace->config->max_size &&
	       ki_writer_bytes(trace->writer) >= trace->config->max_size;
}

/*
 * CPUs take turns, a chunk at a time, for at most a ring's worth: one that writes faster than we
 * do must starve neither the others nor the collector.
 */
static int trace_drain(struct source *source, u64 until, struct err *err)
{
	struct trace_source *trace = trace_of(source);
	u32 rounds = tracer_backend(trace->tracer)->ring_size / KI_CHUNK_SIZE + 2;
	bool more = true;
	int ret = 0;

	tracer_poll(trace->tracer);
	while (!ret && more && rounds-- && !is_over_size(trace)) {
		more = false;
		for (u32 cpu = 0; !ret && cpu < trace->cpu_count; cpu++) {
			const struct ki_chunk *chunk = tracer_next_chunk(trace->tracer, cpu, false);

			more |= !!chunk;
			ret = chunk ? put_chunk(trace, cpu, chunk, err) : 0;
		}
	}
	return ret;
}

/* Takes chunks up to the CPU's partial one, unless they come faster than they go. */
static int sync_cpu(struct trace_source *trace, u32 cpu, struct err *err)
{
	u64 start = now_ns();
	int ret = 0;

	for (;;) {
		const struct ki_chunk *chunk = tracer_next_chunk(trace->tracer, cpu, true);

		ret = put_chunk(trace, cpu, chunk, err);
		if (ret || chunk->sync_time)
			return ret;
		if (chunk->time > start || is_over_size(trace))
			return put_chunk(trace, cpu, tracer_partial_chunk(trace->tracer, cpu), err);
	}
}

static int trace_flush(struct source *source, struct err *err)
{
	struct trace_source *trace = trace_of(source);
	int ret = 0;

	for (u32 cpu = 0; !ret && cpu < trace->cpu_count; cpu++)
		ret = sync_cpu(trace, cpu, err);
	if (ret || !trace->writer)
		return ret;
	return side_files_flush(&trace->side, tracer_kallsyms(trace->tracer), err);
}

static int trace_dump(struct source *source, struct err *err)
{
	struct trace_source *trace = trace_of(source);
	int ret = 0;

	if (trace->flight)
		ret = flight_dump(trace->flight, trace->writer, tracer_startup(trace->tracer), err);
	return ret || !trace->writer ? ret : side_files_tasks(&trace->side, err);
}

static int trace_finish(struct source *source, struct err *err)
{
	return trace_flush(source, err) ?: trace_dump(source, err);
}

static void trace_totals(struct source *source, struct source_totals *totals)
{
	struct trace_source *trace = trace_of(source);
	u64 records, lost;

	tracer_totals(trace->tracer, &records, &lost);
	totals->trace_records += records;
	totals->lost_trace_records += lost;
	if (trace->writer)
		totals->file_bytes += ki_writer_bytes(trace->writer) + trace->side.names_size;
}

/* The bits of cmd_flags move between kernels. */
static json_t *block_flags(const struct trace_backend *backend)
{
	json_t *flags = json_object();

	for (size_t bit = 0; bit < ARRAY_SIZE(backend->block_flags); bit++)
		if (backend->block_flags[bit][0])
			json_object_set_new(flags, backend->block_flags[bit],
					    json_integer(1LL << bit));
	return flags;
}

static void trace_describe(struct source *source, struct manifest *manifest)
{
	struct trace_source *trace = trace_of(source);
	const struct trace_backend *backend = tracer_backend(trace->tracer);

	manifest->trace_types |= tracer_attached(trace->tracer);
	if (trace->flight)
		manifest->trace_kept_since =
			max(manifest->trace_kept_since, flight_kept_since(trace->flight));
	manifest_set_detail(manifest, "hardclock_hz", json_integer(TRACE_HARDCLOCK_HZ));
	manifest_set_detail(manifest, "trace_ring_bytes", json_integer(backend->ring_size));
	if (trace->config->msr)
		manifest_set_detail(manifest, "msr_present", json_integer(backend->msr_present));
	manifest_set_detail(manifest, "block_flags", block_flags(backend));
}

static void trace_close(struct source *source)
{
	struct trace_source *trace = trace_of(source);

	tracer_close(trace->tracer);
	side_files_close(&trace->side);
	flight_free(trace->flight);
	ki_writer_close(trace->writer);
	free(trace);
}

static const struct source_ops trace_ops = {
	.start = trace_start,
	.stop = trace_stop,
	.drain = trace_drain,
	.flush = trace_flush,
	.dump = trace_dump,
	.finish = trace_finish,
	.totals = trace_totals,
	.describe = trace_describe,
	.close = trace_close,
};

/* A type that the kernel simply lacks, such as SCSI's, is no news unless it was named. */
static int check_types(struct trace_source *trace, struct err *err)
{
	u64 attached = tracer_attached(trace->tracer) & ~KI_BIT(KI_STARTUP);
	u64 missing = trace->config->trace_types & ~attached & ~KI_BIT(KI_STARTUP);

	for (u32 type = 1; type < KI_NR_TYPES; type++) {
		const char *why = tracer_why_missing(trace->tracer, type);

		if (!(missing & KI_BIT(type)))
			continue;
		if (!attached)
			return fail(err, -EOPNOTSUPP, "cannot trace %s: %s; choose other types",
				    ki_type_name(type), why);
		if (strcmp(why, TRACER_NO_HOOK) != 0 || (trace->config->trace_named & KI_BIT(type)))
			sink_warn(trace->sink, "%s is not traced: %s", ki_type_name(type), why);
	}
	if (trace->config->msr && !tracer_backend(trace->tracer)->msr_present)
		sink_warn(trace->sink, "--msr: this machine offers none of the seven counters");
	return 0;
}

static int open_files(struct trace_source *trace, const struct source_setup *setup, struct err *err)
{
	const struct collect_config *config = trace->config;
	int ret = ki_writer_open(trace->sink->dir, trace->cpu_count, config->compress,
				 &trace->writer, err);

	if (ret)
		return ret;
	if (config->compress != ki_writer_compresses(trace->writer))
		sink_warn(trace->sink, "ki.bin stays %s, as the recording began",
			  config->compress ? "uncompressed" : "compressed");
	if (config->flight_recorder) {
		u64 size = config->flight_recorder / (config->no_samples ? 1 : 2);
		u64 partial = (u64)trace->cpu_count * KI_CHUNK_SIZE / 2;

		trace->flight = flight_new(size - min(size / 2, partial), trace->cpu_count);
		if (!trace->flight)
			return fail_memory(err);
	}
	for (u32 cpu = 0; !trace->flight && cpu < trace->cpu_count; cpu++)
		if (ki_writer_earlier(trace->writer, cpu))
			tracer_resume(trace->tracer, cpu, ki_writer_earlier(trace->writer, cpu));

	trace->side = (struct side_files){
		.dir = trace->sink->dir,
		.tag = ki_writer_tag(trace->writer),
		.filter = &config->filter,
		.cgroup_fd = setup->cgroup_fd,
		.names_limit = config->flight_recorder / FLIGHT_NAMES_SHARE,
	};
	return side_files_begin(&trace->side, tracer_kallsyms(trace->tracer), err);
}

static int follow_tasks(struct tracer *tracer, const struct source_setup *setup, struct err *err)
{
	int ret;

	if (setup->wants_gate)
		tracer_config(tracer)->flags |= TRACE_GATE;
	ret = tracer_set_filter(tracer, &setup->config->filter, &setup->family, setup->cgroup_fd,
				err);
	return ret ?: tracer_apply(tracer, err);
}

static int arm(struct trace_source *trace, const struct source_setup *setup, struct err *err)
{
	struct trace_config *config = tracer_config(trace->tracer);
	int ret;

	trace->source.fd = tracer_backend(trace->tracer)->fd;
	trace->cpu_count = tracer_backend(trace->tracer)->cpu_count;
	config->types = trace->config->trace_types;
	config->flags |= TRACE_PAUSED;
	ret = follow_tasks(trace->tracer, setup, err) ?: check_types(trace, err);
	return ret || trace->sink->chunk ? ret : open_files(trace, setup, err);
}

int trace_source_open_on(trace_backend_open_fn *backend, void *backend_context,
			 const struct source_setup *setup, struct source **source, struct err *err)
{
	struct trace_source *trace = calloc(1, sizeof(*trace));
	struct tracer_options options = {
		.backend = backend,
		.backend_context = backend_context,
		.ring_size = setup->config->buffer_size,
		.msr = setup->config->msr,
		.file_name = side_files_name,
	};
	int ret;

	if (!trace)
		return fail_memory(err);
	trace->source.ops = &trace_ops;
	trace->config = setup->config;
	trace->sink = setup->sink;
	options.context = &trace->side;
	ret = tracer_open(&options, &trace->tracer, err) ?: arm(trace, setup, err);
	if (ret)
		trace_close(&trace->source);
	else
		*source = &trace->source;
	return ret;
}

int trace_source_open(const struct source_setup *setup, struct source **source, struct err *err)
{
	return trace_source_open_on(trace_bpf_open, NULL, setup, source, err);
}

const struct tracer *trace_source_tracer(struct source *source)
{
	return trace_of(source)->tracer;
}

int trace_filter_open(trace_backend_open_fn *backend, void *backend_context,
		      const struct source_setup *setup, struct tracer **tracer, struct err *err)
{
	struct tracer_options options = {
		.backend = backend,
		.backend_context = backend_context,
		.ring_size = RING_MIN_SIZE,
	};

	return tracer_open(&options, tracer, err) ?: follow_tasks(*tracer, setup, err);
}
