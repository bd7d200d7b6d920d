// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/input.h"

#include "analysis/input_import.h"
#include "base/must.h"
#include "recording/foreign.h"
#include "symbols/images.h"

struct opened_input {
	struct input input;
	struct imported imported; /* keeps a converted file's recording in being */
};

static struct imported *imported_of(struct input *input)
{
	return &container_of(input, struct opened_input, input)->imported;
}

/* For how long collection ran between two times. A `to` of 0 is no limit. */
static u64 collected_ns(const struct input *input, u64 from, u64 to)
{
	const struct manifest *manifest = &input->recording.manifest;
	u64 total = 0;

	for (size_t i = 0; i < manifest->runs.count; i++) {
		const struct manifest_run *run = &manifest->runs.items[i];
		u64 start = max(run->start, from);

		total += max(min(run->end, to ?: ~0ULL), start) - start;
	}
	return total;
}

static void note_kept_span(struct input *input, u64 kept_since, const char *what)
{
	struct trust *trust = &input->trust;

	if (kept_since <= input->kept_since)
		return;
	input->kept_since = kept_since;
	trust->kept_ns = collected_ns(input, kept_since, 0);
	trust->collected_ns = collected_ns(input, 0, 0);
	trust_warn(trust, "the flight recorder kept the %s of only the last %s of %s", what,
		   format_ns(trust->kept_ns).text, format_ns(trust->collected_ns).text);
}

static int resolve_disks(struct input *input, struct err *err)
{
	const name_list *disks = &input->selection->disks;

	for (size_t i = 0; i < disks->count; i++)
		if (!ki_names_find_disk(input_names(input), disks->items[i],
					array_push(&input->filter.devs)))
			return fail(err, -ENODEV,
				    "--dev: the trace names no disk '%s'; give it as MAJOR:MINOR",
				    disks->items[i]);
	return 0;
}

/* A window may reach past either end, but one that misses the recording is a mistake. */
static int check_window(const struct input *input, struct err *err)
{
	const struct manifest *manifest = &input->recording.manifest;
	const struct filter *filter = &input->filter;
	g_autofree char *date = NULL;
	g_autoptr(GDateTime) began = NULL;
	const struct manifest_run *last;
	u64 start;

	if (!manifest->runs.count || (!filter->from && !filter->to))
		return 0;
	start = manifest->runs.items[0].start;
	last = &manifest->runs.items[manifest->runs.count - 1];
	if ((!filter->to || filter->to > start) && (filter->from < last->end || !last->closed))
		return 0;
	began = g_date_time_new_from_unix_local(recording_wall_time(&input->recording, start) /
						NS_PER_S);
	date = last->wall_start ? g_date_time_format_iso8601(began) : NULL;
	return fail(
		err, -ERANGE,
		"%s starts at %s (mono:%.3f) and lasts only %s; give --from and --to in that time",
		input->path, date ?: "an unknown date", (double)start / NS_PER_S,
		format_ns(max(last->end, start) - start).text);
}

static bool has_event(const struct manifest *manifest, const char *name)
{
	for (size_t i = 0; i < manifest->events.count; i++)
		if (!strcmp(manifest->events.items[i].name, name))
			return true;
	return false;
}

/* perf records only the fields that it is asked for. */
static int check_perf_fields(const struct input *input, struct err *err)
{
	const struct manifest *manifest = &input->recording.manifest;
	const struct selection *selection = input->selection;

	if (strcmp(manifest->backend, BACKEND_PERF_DATA))
		return 0;
	if (selection->for_trace && !input_has_trace(input))
		return fail(
			err, -ENOENT,
			"%s %s; use opreport, or record with perf sched record or perf record --switch-events",
			input->path,
			has_event(manifest, "sched:sched_switch") ?
				"has only some of the switches, as it was recorded without -a, or with -F or -c" :
				"has no scheduler events");
	if (json_is_true(manifest_detail(manifest, DETAIL_NO_TIMES)) &&
	    (selection->from.kind != MOMENT_NONE || selection->to.kind != MOMENT_NONE))
		return fail(err, -EINVAL,
			    "%s has no times; leave out --from and --to, or add -T to perf record",
			    input->path);
	if (json_is_true(manifest_detail(manifest, DETAIL_NO_CPUS)) && selection->filter.cpus.count)
		return fail(
			err, -EINVAL,
			"%s does not say on which CPUs things ran; choose no CPU, or add --sample-cpu to perf record",
			input->path);
	return 0;
}

static int resolve_filter(struct input *input, struct err *err)
{
	const struct selection *selection = input->selection;
	struct filter *filter = &input->filter;
	int ret;

	must(filter_copy(filter, &selection->filter));
	filter->any_task_list = selection->for_trace;
	ret = check_perf_fields(input, err);
	ret = ret ?: moment_resolve(&selection->from, &input->recording, &filter->from, err);
	ret = ret ?: moment_resolve(&selection->to, &input->recording, &filter->to, err);
	ret = ret ?: check_window(input, err);
	if (!ret && filter->to && filter->to <= filter->from)
		return fail(err, -EINVAL, "--to is not after --from; give a later one");
	return ret ?: resolve_disks(input, err);
}

/* A task that slept throughout has no samples, but it is no mistake to ask about it. */
static void look_for_task(struct input *input)
{
	input->has_task = !filter_names_tasks(&input->filter);
	recording_for_each_task_event(&input->recording, event) {
		if (input->has_task)
			return;
		if (event->type == REC_COMM || event->type == REC_FORK)
			input->has_task = filter_task(
				&input->filter, event->pid, event->tid,
				symbols_task_name(input->symbols, event->tid, event->time));
	}
}

static int open_ours(struct input *input, struct err *err)
{
	const struct manifest *manifest = &input->recording.manifest;
	int ret = recording_read_tasks(&input->recording, err);

	if (ret)
		return ret;
	input->symbols = symbols_open(&input->recording, &input->symbols_options);
	manifest_set_text(input->host, manifest->host);
	input->cpu_name = manifest->cpu_name;
	input->cpu_mhz = manifest->cpu_khz / 1e3;
	return 0;
}

static void open_linuxki(struct input *input)
{
	const struct recording *recording = &input->recording;
	const char *uname = ki_names_uname(input_names(input));

	input->symbols = symbols_open_linuxki(recording->dir.fd, recording->trace.tag,
					      &input->symbols_options);
	if (uname && sscanf(uname, "%*s %64s", input->host) != 1)
		input->host[0] = '\0';
}

static int open_recording(struct input *input, const char *path, struct err *err)
{
	struct recording *recording = &input->recording;
	int ret = import_is_needed(path) ? imported_open(imported_of(input), recording, path,
							 &input->symbols_options, err) :
					   recording_open(recording, path, err);

	if (ret)
		return ret;
	input->path = recording->dir.path;
	if (recording->kind == RECORDING_OURS)
		return open_ours(input, err);
	if (recording->kind == RECORDING_LINUXKI) {
		open_linuxki(input);
		return 0;
	}
	input->symbols = symbols_new(recording->dir.fd, &input->symbols_options);
	manifest_set_text(recording->trust.backend, "oprofile");
	return 0;
}

static int open_and_filter(struct input *input, const char *path, struct err *err)
{
	const struct selection *selection = input->selection;
	int ret;

	input->symbols_options = selection->symbols;
	input->symbols_options.root = input_root(selection, path);
	input->cpu_name = "";
	ret = open_recording(input, path, err) ?: resolve_filter(input, err);
	if (ret)
		return ret;
	look_for_task(input);
	trust_add(&input->trust, &input->recording.trust, NULL);
	note_kept_span(input, input->recording.manifest.samples_kept_since, "samples");
	selection_describe(selection, input->trust.filter, sizeof(input->trust.filter));
	return 0;
}

int input_open(struct input **input, const char *path, const struct selection *selection,
	       struct err *err)
{
	struct opened_input *opened = g_new0(struct opened_input, 1);
	int ret;

	opened->input.selection = selection;
	ret = open_and_filter(&opened->input, path, err);
	if (ret)
		input_close(&opened->input);
	else
		*input = &opened->input;
	return ret;
}

int input_open_only(struct input **input, const struct selection *selection, struct err *err)
{
	g_autofree char *path = NULL;

	return input_only_path(selection, &path, err) ?: input_open(input, path, selection, err);
}

void input_close(struct input *input)
{
	if (!input)
		return;
	symbols_free(input->symbols);
	ki_names_free(input->names);
	filter_free(&input->filter);
	trust_free(&input->trust);
	recording_close(&input->recording);
	imported_close(imported_of(input));
	g_free(input);
}

const struct ki_names *input_names(struct input *input)
{
	if (!input->names && input_has_trace(input)) {
		input->names = ki_names_load(&input->recording);
		must(!input->names);
	}
	return input->names;
}

const struct trust *input_trust(struct input *input)
{
	trust_merge(&input->trust, symbols_trust(input->symbols));
	return &input->trust;
}

void input_take_trace_totals(struct input *input, const struct ki_totals *totals)
{
	trust_merge(&input->trust, &totals->trust);
	input->trust.records = totals->trust.records;
	input->trust.lost_records = totals->trust.lost_records;
	note_kept_span(input, input->recording.manifest.trace_kept_since, "trace");
}

u64 input_duration_ns(const struct input *input)
{
	return collected_ns(input, max(input->filter.from, input->kept_since), input->filter.to);
}

static bool has_cpu(const struct input *input)
{
	const id_list *cpus = &input->filter.cpus;
	u64 count = input->recording.manifest.nr_cpus;

	for (size_t i = 0; i < cpus->count; i++)
		if (cpus->items[i] < count)
			return true;
	return !cpus->count || !count || input->trust.samples;
}

int input_check_filter(const struct input *input, struct err *err)
{
	/* What is missing from a damaged recording may have been a match. */
	if (input->trust.incomplete)
		return 0;
	if (!input->has_task)
		return fail(err, -ENOENT, "no task of %s matches %s; %s lists them", input->path,
			    input->trust.filter,
			    input->selection->for_trace ? "likireport tasks" : "opreport --tasks");
	if (!has_cpu(input))
		return fail(err, -ENOENT, "no CPU of %s matches %s; its machine had %llu",
			    input->path, input->trust.filter, input->recording.manifest.nr_cpus);
	return 0;
}
