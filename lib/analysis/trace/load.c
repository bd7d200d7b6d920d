// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/trace/load.h"

#include <sched.h>

#include "recording/ki/reader.h"
#include "recording/stream.h"
#include "symbols/symbols.h"

/* Something that happened outside ki.bin: a task event, or else the end of a run. */
struct side_event {
	u64 time;
	size_t order;
	struct rec_header *record;
	u64 next_start; /* of the next run; 0 after the last */
};

struct loader {
	struct trace_report report;
	struct ki_reader *reader;
	struct ki_names *names;
	struct trace *trace;
	struct trace_setup config;
	ARRAY(struct side_event) events;
	size_t next_event;
};

static int add_event(struct loader *loader, struct side_event event, struct err *err)
{
	event.order = loader->events.count;
	if (!array_add(&loader->events)) {
		free(event.record);
		return fail_memory(err);
	}
	loader->events.items[event.order] = event;
	return 0;
}

static int keep_task_event(const struct rec_header *record, void *loader, struct err *err)
{
	struct side_event event = { .time = record->time };

	if (record->type < REC_COMM || record->type > REC_CGROUP)
		return 0;
	event.record = malloc(record->size);
	if (!event.record)
		return fail_memory(err);
	memcpy(event.record, record, record->size);
	return add_event(loader, event, err);
}

static int by_time(const void *first, const void *second)
{
	const struct side_event *a = first, *b = second;

	return compare(a->time, b->time) ?: compare(a->order, b->order);
}

static int read_events(struct loader *loader, struct recording *recording, struct err *err)
{
	const struct manifest *manifest = &recording->manifest;
	int ret = stream_read(&recording->dir, STREAM_TASKS, keep_task_event, loader,
			      &loader->report.trust, err);

	for (size_t i = 0; !ret && i < manifest->runs.count; i++) {
		const struct manifest_run *run = &manifest->runs.items[i];
		u64 next_start = i + 1 < manifest->runs.count ? run[1].start : 0;

		ret = add_event(loader,
				(struct side_event){ .time = run->end, .next_start = next_start },
				err);
	}
	array_sort(&loader->events, by_time);
	return ret;
}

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

static u64 next_event_time(const struct loader *loader)
{
	if (loader->next_event == loader->events.count)
		return KI_FOREVER;
	return loader->events.items[loader->next_event].time;
}

/* Those before the next record. A pause lasts until it: some runs may have had no trace. */
static void feed_events(struct loader *loader, u64 next_record)
{
	while (next_event_time(loader) < next_record) {
		const struct side_event *event = &loader->events.items[loader->next_event++];

		if (event->record) {
			trace_task_event(loader->trace, event->record);
		} else if (event->next_start) {
			trace_advance(loader->trace, event->time);
			trace_pause(loader->trace, max(event->next_start, next_record));
		}
	}
}

/* A filtered trace has no records while its tasks sleep, but tracing went on to the run's end. */
static void feed_last_events(struct loader *loader)
{
	for (size_t i = loader->next_event; i < loader->events.count; i++) {
		const struct side_event *event = &loader->events.items[i];

		if (!event->record) {
			trace_advance(loader->trace, event->time);
			break;
		}
		trace_task_event(loader->trace, event->record);
	}
}

/* How many of the records, which are in order, are not later than `time`. */
static size_t count_until(const struct ki_header *const *records, size_t count, u64 time)
{
	size_t taken = 0;

	if (records[count - 1]->time <= time)
		return count;
	while (records[taken]->time <= time)
		taken++;
	return taken;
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
	if (ki_reader_finish(loader->reader)->complete)
		feed_last_events(loader);
}

static void describe(struct loader *loader, const struct ki_files *files)
{
	const struct manifest *manifest = &files->recording.manifest;
	const struct ki_trust *trust = ki_reader_finish(loader->reader);
	const json_t *counters = manifest_detail(manifest, "msr_present");
	const char *uname = ki_names_uname(loader->names);
	struct trace_report *report = &loader->report;

	report->names = loader->names;
	report->records = trust->records;
	report->lost = trust->lost;
	trust_merge(&report->trust, &files->recording.trust);
	if (json_is_integer(counters))
		report->msr_counters = json_integer_value(counters);
	if (files->ours) {
		report->backend = manifest->backend;
		manifest_set_text(report->host, manifest->host);
	} else if (uname && sscanf(uname, "%*s %64s", report->host) != 1) {
		report->host[0] = '\0';
	}
	trace_report_assess(report);
}

/* Disks' names differ from host to host, so each trace resolves them in a filter of its own. */
static int configure(struct loader *loader, const struct trace_setup *config,
		     const struct ki_files *files, struct err *err)
{
	const struct manifest *manifest = &files->recording.manifest;
	struct ki_filter *filter = &loader->config.filter;
	const struct ki_filter *given = &config->filter;

	loader->config = (struct trace_setup){
		.filter = config->filter,
		.names = loader->names,
		.observer = config->observer,
		.types = manifest->trace_types,
		.features = files->ours && !manifest->system_wide ? KI_FILTER_FAMILY : 0,
	};
	filter->devs = (id_list){ 0 };
	filter->disks = (name_list){ 0 };
	if (!array_reserve(&filter->devs, given->devs.count))
		return fail_memory(err);
	for (size_t i = 0; i < given->devs.count; i++)
		filter->devs.items[filter->devs.count++] = given->devs.items[i];
	for (size_t i = 0; i < given->disks.count; i++)
		if (name_list_add(&filter->disks, given->disks.items[i]))
			return fail_memory(err);
	return ki_filter_resolve(filter, loader->names, err);
}

static int open_symbols(struct trace_report *report, struct ki_files *files, struct err *err)
{
	if (files->ours)
		return symbols_open(&report->symbols, &files->recording, NULL, err);
	report->symbols = symbols_open_linuxki(files->recording.dir.fd, files->tag, NULL);
	return 0;
}

static int load(struct loader *loader, const struct trace_setup *config, unsigned int jobs,
		struct err *err)
{
	struct ki_files *files = ki_reader_files(loader->reader);
	int ret;

	loader->names = ki_names_load(files);
	ret = loader->names ? configure(loader, config, files, err) : fail_memory(err);
	if (!ret && files->ours)
		ret = read_filters(loader, &files->recording.manifest, err) ?:
			      read_events(loader, &files->recording, err);
	ret = ret ?: open_symbols(&loader->report, files, err);
	if (ret)
		return ret;
	loader->trace = trace_new(&loader->config);
	if (!loader->trace)
		return fail_memory(err);
	feed_all(loader, jobs);
	ret = trace_finish(loader->trace, &loader->report.result, err);
	if (!ret)
		describe(loader, files);
	return ret;
}

int trace_load(struct trace_report **report, const char *path, const struct trace_setup *config,
	       unsigned int jobs, struct err *err)
{
	struct loader *loader = calloc(1, sizeof(*loader));
	int ret = loader ? ki_reader_open(&loader->reader, path, err) : fail_memory(err);

	ret = ret ?: load(loader, config, jobs, err);
	*report = loader ? &loader->report : NULL;
	if (ret)
		trace_report_free(take_ptr(*report));
	return ret;
}

void trace_report_free(struct trace_report *report)
{
	struct loader *loader;

	if (!report)
		return;
	loader = container_of(report, struct loader, report);
	for (size_t i = 0; i < loader->events.count; i++)
		free(loader->events.items[i].record);
	array_free(&loader->events);
	array_free(&loader->config.traced_tids);
	array_free(&loader->config.filter.devs);
	name_list_free(&loader->config.filter.disks);
	trace_free(loader->trace);
	symbols_free(report->symbols);
	trust_free(&report->trust);
	ki_names_free(loader->names);
	ki_reader_close(loader->reader);
	free(loader);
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
	struct trust *trust = &report->trust;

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
