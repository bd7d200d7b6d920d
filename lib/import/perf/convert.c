// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/perf/convert.h"

#include "import/perf/converter.h"
#include "import/perf/events.h"
#include "import/perf/reader.h"
#include "recording/foreign.h"

/* These samples were turned down by a filter that the user gave. */
#define MISC_DROPPED_BY_FILTER (1 << 15)
/* A larger loss in one record is damage, and sums of such counts would wrap. */
#define MAX_LOSS (1ULL << 32)

static int start(struct converter *converter, struct err *err)
{
	struct import *import = converter->import;
	struct perf_file *file = &converter->file;

	converter->started = true;
	perf_describe_events(file, converter->indexes);
	for (size_t i = 0; i < file->events.count; i++)
		converter->has_times |=
			!!(file->events.items[i]->attr.sample_type & PERF_SAMPLE_TIME);
	if (!strcmp(converter->manifest.unwind, "dwarf"))
		converter->unwinder = unwinder_open(import->output->fd, &import->symbols);
	return perf_trace_open(&converter->trace, file, &converter->kernel, import->output, err);
}

/*
 * A ring reports its loss when it has room again. Since 6.1, perf also asks each event for its
 * total at the end, and stores that without a time: it is the same loss, with any that came last.
 */
static void take_loss(struct converter *converter, const struct perf_record *record)
{
	bool is_of_ring = record->header.type == PERF_RECORD_LOST;
	struct cursor body = record->body;
	u64 count;

	if (is_of_ring)
		cursor_u64(&body); /* an id */
	count = cursor_u64(&body);
	if (body.failed || count > MAX_LOSS) {
		converter->invalid++;
	} else if (is_of_ring) {
		converter->lost_by_rings += count;
		perf_trace_lose(converter->trace, record->cpu, count);
	} else if (record->time) {
		converter->lost_by_hardware += count;
	} else if (!(record->header.misc & MISC_DROPPED_BY_FILTER)) {
		converter->lost_by_events += count;
		converter->last_lossy_cpu = record->cpu;
	}
}

static void note_time(struct converter *converter, struct perf_record *record)
{
	/* Without times, the order in the file still says which mappings a sample belongs to. */
	if (!converter->has_times && record->header.type != PERF_RECORD_LOST_SAMPLES)
		record->time = converter->last_time + 1;
	else if (!record->time && record->header.type == PERF_RECORD_SAMPLE)
		record->time = max(converter->last_time, 1ULL);
	if (!record->time)
		return;
	converter->first_time = min(converter->first_time ?: record->time, record->time);
	converter->last_time = max(converter->last_time, record->time);
}

static int take_record(const struct perf_record *given, void *context, struct err *err)
{
	struct converter *converter = context;
	struct perf_record record = *given;
	int ret = converter->started ? 0 : start(converter, err);

	if (ret)
		return ret;
	note_time(converter, &record);
	switch (record.header.type) {
	case PERF_RECORD_SAMPLE:
		return convert_sample(converter, &record, err);
	case RECORD_CALLCHAIN_DEFERRED:
		return convert_deferred_stack(converter, &record, err);
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		perf_trace_switch(converter->trace, &record);
		return 0;
	case PERF_RECORD_LOST:
	case PERF_RECORD_LOST_SAMPLES:
		take_loss(converter, &record);
		return 0;
	case PERF_RECORD_THROTTLE:
		converter->throttles++;
		return 0;
	case PERF_RECORD_KSYMBOL:
		perf_kernel_add_symbol(&converter->kernel, record.body);
		return 0;
	default:
		return convert_task_event(converter, &record, err);
	}
}

static void report_loss(struct converter *converter)
{
	struct manifest *manifest = &converter->manifest;
	u64 lost = max(converter->lost_by_rings, converter->lost_by_events);

	perf_trace_lose(converter->trace, converter->last_lossy_cpu,
			lost - converter->lost_by_rings);
	manifest->lost_samples = lost + converter->lost_by_hardware;
	if (lost)
		manifest_warn(
			manifest,
			"perf lost %llu records, of which some may have been mappings or names; give perf record a larger -m",
			lost);
	if (converter->throttles)
		manifest_warn(
			manifest,
			"the kernel throttled perf's sampling %llu times, so some time has no samples; give perf record a lower -F",
			converter->throttles);
	if (converter->invalid)
		perf_file_damage(&converter->file,
				 "has %llu records with impossible contents; they are left out",
				 converter->invalid);
}

static int check_contents(struct converter *converter, struct err *err)
{
	const struct perf_file *file = &converter->file;
	struct manifest *manifest = &converter->manifest;

	if (file->is_of_perf_stat)
		return fail(err, -ENOTSUP,
			    "%s is from perf stat record, and has no samples; use perf stat report",
			    file->name);
	if (file->has_aux_trace && !converter->nr_samples)
		return fail(
			err, -ENOTSUP,
			"%s is a hardware trace, such as Intel PT, which is not supported; make samples of it with perf inject --itrace=i100us --strip",
			file->name);
	if (file->has_aux_trace)
		manifest_warn(
			manifest,
			"hardware traces, such as Intel PT, are not supported; only the samples are read");
	if (converter->started)
		return 0;
	return fail(err, -ENODATA, "%s has no %srecords; record it again", file->name,
		    manifest->damage.count ? "intact " : "");
}

static int write_manifest(struct converter *converter, struct err *err)
{
	const struct perf_file *file = &converter->file;
	struct manifest *manifest = &converter->manifest;
	struct manifest_run *run = array_push(&manifest->runs);
	const struct timespec *written = &file->status.st_mtim;

	run->start = converter->has_times ? max(converter->first_time, 1ULL) : 1;
	run->end = converter->has_times ? converter->last_time + 1 : 1;
	run->closed = true;
	if (converter->has_times && file->wall_reference && file->wall_reference < PERF_MAX_TIME &&
	    file->clock_reference < file->wall_reference) {
		run->wall_start = file->wall_reference - file->clock_reference + run->start;
		run->wall_end = run->wall_start + run->end - run->start;
	}
	manifest_set_text(manifest->backend, BACKEND_PERF_DATA);
	manifest_set_detail(manifest, DETAIL_NO_TIMES, json_boolean(!converter->has_times));
	if (converter->lacks_cpus)
		manifest_set_detail(manifest, DETAIL_NO_CPUS, json_true());
	manifest_set_detail(manifest, DETAIL_WRITTEN,
			    json_integer(written->tv_sec * NS_PER_S + written->tv_nsec));
	return manifest_end_run(manifest, converter->import->output, err);
}

static int finish(struct converter *converter, struct err *err)
{
	int ret = check_contents(converter, err);

	if (ret)
		return ret;
	report_loss(converter);
	ret = convert_last_samples(converter, err);
	ret = ret ?: stream_flush(converter->samples, err);
	ret = ret ?: stream_flush(converter->tasks, err);
	ret = ret ?: perf_trace_finish(converter->trace, converter->last_time, err);
	if (!ret && converter->has_kernel_code)
		ret = perf_kernel_store(&converter->kernel, err);
	return ret ?: write_manifest(converter, err);
}

int perf_convert(struct import *import, int fd, struct err *err)
{
	g_autofree struct converter *converter = g_new0(struct converter, 1);
	int ret = perf_file_open(&converter->file, import->name, fd, &converter->manifest, err);

	converter->import = import;
	converter->filled = g_new(union sample_buffer, 1);
	converter->unwound = g_new(union sample_buffer, 1);
	converter->kernel = (struct perf_kernel){ &converter->file, import };
	converter->copies.kernel = &converter->kernel;
	for (size_t i = 0; i < PERF_MAX_EVENTS; i++)
		converter->indexes[i] = EVENT_LEFT_OUT;
	ret = ret ?: stream_create(&converter->samples, import->output, STREAM_SAMPLES, err);
	ret = ret ?: stream_create(&converter->tasks, import->output, STREAM_TASKS, err);
	ret = ret ?: perf_read_records(&converter->file, take_record, converter, err);
	ret = ret ?: finish(converter, err);

	convert_free_samples(converter);
	if (converter->unwinder)
		unwinder_free(converter->unwinder);
	perf_trace_close(converter->trace);
	stream_close(converter->tasks);
	stream_close(converter->samples);
	perf_copies_free(&converter->copies);
	perf_kernel_free(&converter->kernel);
	perf_file_close(&converter->file);
	manifest_free(&converter->manifest);
	return ret;
}
