// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/trace/load.h"

#include <sched.h>

#include "analysis/trace/findings.h"
#include "analysis/trace/sample_log.h"
#include "analysis/trace/wait_stacks.h"
#include "base/must.h"
#include "recording/ki/reader.h"

struct loader {
	struct trace_report report;
	struct input *input;
	struct ki_reader *reader;
	struct trace *trace;
	struct trace_setup config;
	/* What happened outside ki.bin is fed in time order with the records. */
	struct sample_log samples;
	struct probe_log probe_calls;
	const struct rec_header *next_task_event;
	size_t next_run; /* the first that has not ended */
};

static int read_filters(struct loader *loader, const struct manifest *manifest, struct err *err)
{
	const json_t *filters = manifest_detail(manifest, "filters");
	const json_t *tids = json_object_get(filters, "tid");

	loader->config.events_of_bystanders = tids || json_object_get(filters, "cgroup");
	if (!json_is_string(tids))
		return 0;
	return parse_id_list("list of threads in the manifest", json_string_value(tids), KI_MAX_TID,
			     &loader->config.traced_tids, err);
}

static u64 next_task_event_time(const struct loader *loader)
{
	return loader->next_task_event ? loader->next_task_event->time : KI_FOREVER;
}

static u64 next_run_end(const struct loader *loader)
{
	const struct manifest *manifest = &loader->input->recording.manifest;

	return loader->next_run < manifest->runs.count ?
		       manifest->runs.items[loader->next_run].end :
		       KI_FOREVER;
}

static u64 next_event_time(const struct loader *loader)
{
	u64 time = min(next_task_event_time(loader), next_run_end(loader));

	time = min(time, probe_log_next_time(&loader->probe_calls));
	return min(time, sample_log_next_time(&loader->samples));
}

static void feed_task_event(struct loader *loader)
{
	const struct rec_header *event = loader->next_task_event;

	if (event->type >= REC_COMM && event->type <= REC_CGROUP)
		trace_task_event(loader->trace, event);
	loader->next_task_event = recording_next_task_event(&loader->input->recording, event);
}

/* The pause after a run lasts until the next record, because some runs may have had no trace. */
static void feed_run_end(struct loader *loader, u64 next_record)
{
	const struct manifest *manifest = &loader->input->recording.manifest;
	const struct manifest_run *run = &manifest->runs.items[loader->next_run++];

	if (loader->next_run == manifest->runs.count)
		return;
	trace_advance(loader->trace, run->end);
	trace_pause(loader->trace, max(run[1].start, next_record));
}

/* Feeds the task events, samples and ends of runs that come before the next record. */
static void feed_events(struct loader *loader, u64 next_record)
{
	for (u64 time; (time = next_event_time(loader)) < next_record;) {
		if (time == next_task_event_time(loader))
			feed_task_event(loader);
		else if (time == sample_log_next_time(&loader->samples))
			sample_log_feed(&loader->samples, loader->trace);
		else if (time == probe_log_next_time(&loader->probe_calls))
			probe_log_feed(&loader->probe_calls, loader->trace);
		else
			feed_run_end(loader, next_record);
	}
}

/* A filtered trace has no records while its tasks sleep, but tracing went on to the run's end. */
static void feed_last_events(struct loader *loader)
{
	u64 end = next_run_end(loader);

	feed_events(loader, end);
	if (end != KI_FOREVER)
		trace_advance(loader->trace, end);
}

/* How many of the records, which are in order, are not later than `time`. */
static size_t count_until(const struct ki_header *const *records, size_t count, u64 time)
{
	size_t low = 0, high = count - 1;

	if (records[high]->time <= time)
		return count;
	while (low < high) {
		size_t middle = (low + high) / 2;

		if (records[middle]->time <= time)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static bool feed_batch(struct loader *loader, const struct ki_batch *batch)
{
	for (size_t done = 0, count; done < batch->count; done += count) {
		const struct ki_header *const *records = batch->records + done;

		feed_events(loader, records[0]->time);
		count = count_until(records, batch->count - done, next_event_time(loader));
		if (!trace_feed(loader->trace, records, count))
			return false;
	}
	return true;
}

static bool has_second_cpu(void)
{
	cpu_set_t cpus;

	return sched_getaffinity(0, sizeof(cpus), &cpus) || CPU_COUNT(&cpus) > 1;
}

static void feed_all(struct loader *loader, unsigned int jobs)
{
	const struct ki_batch *batch;
	bool wanted = true;

	trace_advance(loader->trace, ki_reader_start_time(loader->reader));
	ki_reader_show_progress(loader->reader, "reading");
	if (jobs ? jobs > 1 : has_second_cpu())
		ki_reader_run_ahead(loader->reader, NULL, NULL);
	/* Past the window the reader carries on alone, so that the trust is of the whole trace. */
	while ((batch = ki_reader_next(loader->reader)))
		wanted = wanted && feed_batch(loader, batch);
	if (!ki_reader_finish(loader->reader)->trust.incomplete)
		feed_last_events(loader);
	while (sample_log_next_time(&loader->samples) != KI_FOREVER)
		sample_log_feed(&loader->samples, NULL);
}

static void describe(struct loader *loader)
{
	struct trace_report *report = &loader->report;
	struct input *input = loader->input;
	const json_t *counters = manifest_detail(&input->recording.manifest, "msr_present");

	report->symbols = input->symbols;
	report->names = input_names(input);
	report->trust = &input->trust;
	memcpy(report->host, input->host, sizeof(report->host));
	input_take_trace_totals(input, ki_reader_finish(loader->reader));
	input->has_task |= report->result->matched_task;
	input->trust.inferred_lost = report->result->inferred_lost;
	if (loader->config.has_samples) {
		report->sampled_event = loader->samples.clock->name;
		report->samples = sample_log_tallies(&loader->samples, input->filter.devs.count);
	}
	if (json_is_integer(counters))
		report->msr_counters = json_integer_value(counters);
	trace_report_assess(report);
}

static int read_samples(struct loader *loader, struct err *err)
{
	const struct manifest *manifest = &loader->input->recording.manifest;
	struct sample_log *log = &loader->samples;
	const struct manifest_event *clock;
	int ret;

	log->observers = &loader->config.observer;
	for (const struct trace_observer *observer = log->observers; observer;
	     observer = observer->next)
		if (observer->probe_call)
			log->probe_calls = &loader->probe_calls;
	log->wait_stacks = loader->config.wait_stacks = wait_stacks_new(&loader->input->recording);
	ret = sample_log_load(log, loader->input, err);
	if (ret || !log->clock || !loader->input->trust.all_samples)
		return ret;
	clock = &manifest->events.items[log->clock - log->profile->events.items];
	loader->config.has_samples = true;
	loader->config.samples_tell_modes = clock->kernel && clock->user;
	return 0;
}

static int load(struct loader *loader, bool with_samples, unsigned int jobs, struct err *err)
{
	struct input *input = loader->input;
	const struct manifest *manifest = &input->recording.manifest;
	int ret = ki_reader_open(&loader->reader, &input->recording, err) ?:
			  read_filters(loader, manifest, err);

	if (!ret && with_samples)
		ret = read_samples(loader, err);
	if (ret)
		return ret;
	/* LinuxKI's files have one snapshot of each process's mappings, and no history. */
	if (input_is_ours(input))
		loader->config.symbols = input->symbols;
	loader->config.filter = input->filter;
	loader->config.names = input_names(input);
	loader->config.types = manifest->trace_types;
	if (input_is_ours(input) && !manifest->system_wide)
		loader->config.features = KI_FILTER_FAMILY;
	loader->next_task_event = recording_next_task_event(&input->recording, NULL);
	loader->trace = trace_new(&loader->config);
	must(!loader->trace);
	feed_all(loader, jobs);
	ret = trace_finish(loader->trace, &loader->report.result, err);
	if (!ret)
		describe(loader);
	return ret;
}

static int load_report(struct trace_report **report, struct input *input,
		       const struct trace_observer *observer, bool with_samples, unsigned int jobs,
		       struct err *err)
{
	struct loader *loader = g_new0(struct loader, 1);
	int ret;

	loader->input = input;
	if (observer)
		loader->config.observer = *observer;
	ret = load(loader, with_samples, jobs, err);
	*report = &loader->report;
	if (ret)
		trace_report_free(take_ptr(*report));
	return ret;
}

int trace_load(struct trace_report **report, struct input *input,
	       const struct trace_observer *observer, unsigned int jobs, struct err *err)
{
	return load_report(report, input, observer, true, jobs, err);
}

int trace_load_alone(struct trace_report **report, struct input *input,
		     const struct trace_observer *observer, struct err *err)
{
	return load_report(report, input, observer, false, 0, err);
}

void trace_report_free(struct trace_report *report)
{
	struct loader *loader;

	if (!report)
		return;
	loader = container_of(report, struct loader, report);
	array_free(&loader->config.traced_tids);
	trace_free(loader->trace);
	wait_stacks_free(loader->config.wait_stacks);
	sample_log_free(&loader->samples);
	probe_log_free(&loader->probe_calls);
	ki_reader_close(loader->reader);
	g_free(loader);
}

/* LinuxKI writes zeros for what it cannot read. Only the count of SMIs may truly be zero. */
static u32 counters_that_moved(const struct trace_result *result)
{
	u32 moved = 0;

	for (size_t i = 0; i < result->tasks.count; i++) {
		const u64 *counts = (const u64 *)&result->tasks.items[i]->msr;

		for (size_t bit = 0; bit < sizeof(struct ki_msr) / sizeof(u64); bit++)
			moved |= !!counts[bit] << bit;
	}
	return moved & TRACE_MSR_BIT(cycles) ? moved | TRACE_MSR_BIT(smis) : moved;
}

void trace_report_assess(struct trace_report *report)
{
	const struct trace_result *result = report->result;
	struct trust *trust = report->trust;

	findings_make_named(report);
	if (!report->msr_counters)
		report->msr_counters = counters_that_moved(result);
	if (!(result->types & KI_BIT(KI_SCHED_SWITCH)))
		trust_warn(trust, "sched_switch was not traced, so tasks' time is unknown");
	else if (!(result->types & KI_BIT(KI_SCHED_WAKEUP)))
		trust_warn(trust, "sched_wakeup was not traced, so a sleep includes the wait for "
				  "a CPU after it");
	if (result->features & KI_FILTER_CPU)
		trust_warn(trust, "only some CPUs were traced, so what looks like a wait may hide "
				  "work on the others");
	if (result->overflowed)
		trust_warn(trust, "there are too many distinct stacks, files or futexes, and the "
				  "later ones have no name; narrow the recording");
}
