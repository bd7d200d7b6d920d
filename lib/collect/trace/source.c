// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/trace/source.h"

#include "collect/trace/tracer.h"
#include "recording/ki/types.h"

struct trace_source {
	struct source source;
	const struct collect_config *config;
	struct sink *sink;
	struct tracer *tracer;
	u32 cpu_count;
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
	if (tracer_skipped(trace->tracer))
		sink_warn(
			trace->sink,
			"the kernel skipped the trace's BPF programs %llu times, which counts as loss; no --buffer-size helps, but the driver does",
			tracer_skipped(trace->tracer));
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
	while (!ret && more && rounds--) {
		more = false;
		for (u32 cpu = 0; !ret && cpu < trace->cpu_count; cpu++) {
			const struct ki_chunk *chunk =
				tracer_take_chunk(trace->tracer, cpu, TAKE_FULL);

			more |= !!chunk;
			ret = chunk ? trace->sink->chunk(trace->sink, cpu, chunk, err) : 0;
		}
	}
	return min(ret, 0);
}

/* Takes chunks up to the CPU's partial one, unless they come faster than they go. */
static int sync_cpu(struct trace_source *trace, u32 cpu, struct err *err)
{
	enum tracer_take how = TAKE_SYNC;
	u64 start = now_ns();

	for (;;) {
		const struct ki_chunk *chunk = tracer_take_chunk(trace->tracer, cpu, how);
		int ret = trace->sink->chunk(trace->sink, cpu, chunk, err);

		if (ret < 0 || chunk->sync_time)
			return min(ret, 0);
		if (chunk->time > start || ret == SINK_IS_FULL)
			how = TAKE_AS_IT_STANDS;
	}
}

static int trace_flush(struct source *source, struct err *err)
{
	struct trace_source *trace = trace_of(source);
	int ret = 0;

	for (u32 cpu = 0; !ret && cpu < trace->cpu_count; cpu++)
		ret = sync_cpu(trace, cpu, err);
	return ret;
}

static void trace_totals(struct source *source, struct source_totals *totals)
{
	u64 records, lost;

	tracer_totals(trace_of(source)->tracer, &records, &lost);
	totals->trace_records += records;
	totals->lost_trace_records += lost;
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
	free(trace);
}

static const struct source_ops trace_ops = {
	.start = trace_start,
	.stop = trace_stop,
	.drain = trace_drain,
	.flush = trace_flush,
	.finish = trace_flush,
	.totals = trace_totals,
	.describe = trace_describe,
	.close = trace_close,
};

/* A type that the kernel simply lacks, such as SCSI's, is no news unless it was named. */
static int check_types(struct trace_source *trace, struct err *err)
{
	u64 attached = tracer_attached(trace->tracer) & ~KI_BIT(KI_STARTUP);
	u64 missing = trace->config->trace_types & ~attached & ~KI_BIT(KI_STARTUP);

	for (; missing; missing &= missing - 1) {
		u32 type = ki_types[__builtin_ctzll(missing)].type;
		const char *why = tracer_why_missing(trace->tracer, type);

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

static void pass_file_name(void *context, u64 time, u32 dev, u64 inode, const char *path)
{
	struct sink *sink = context;

	sink->file_name(sink, time, dev, inode, path);
}

static int follow_tasks(struct tracer *tracer, const struct source_setup *setup, struct err *err)
{
	int ret;

	ret = tracer_set_filter(tracer, &setup->config->filter, &setup->family, setup->cgroup_fd,
				err);
	return ret ?: tracer_apply(tracer, err);
}

static int arm(struct trace_source *trace, const struct source_setup *setup, struct err *err)
{
	struct trace_config *config = tracer_config(trace->tracer);

	trace->source.fd = tracer_backend(trace->tracer)->fd;
	trace->cpu_count = tracer_backend(trace->tracer)->cpu_count;
	config->types = trace->config->trace_types;
	config->flags |= TRACE_PAUSED;
	return follow_tasks(trace->tracer, setup, err) ?: check_types(trace, err);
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
		.file_name = setup->sink->file_name ? pass_file_name : NULL,
		.context = setup->sink,
		.kallsyms = setup->sink->kallsyms,
	};
	int ret;

	if (!trace)
		return fail_memory(err);
	trace->source.ops = &trace_ops;
	trace->config = setup->config;
	trace->sink = setup->sink;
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
