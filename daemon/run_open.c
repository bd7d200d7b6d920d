// SPDX-License-Identifier: GPL-2.0-or-later
/* Sets a run up: its settings, the recording that it adds to or replaces, and its sources. */
#include <fnmatch.h>

#include "daemon/run_private.h"

#define SPARE_DESCRIPTORS 16
#define COPY_BUDGET (1ULL << 30)
/* The default floor is a twentieth of the disk, up to this. */
#define MAX_DEFAULT_FLOOR (128ULL << 20)

/* Keeps a recording that cannot be added to under a name of its own. */
static void set_aside(struct run *run, const char *because)
{
	struct err text;
	int n = 1;

	do
		snprintf(run->displaced_name, sizeof(run->displaced_name), "earlier.%d", n++);
	while (session_check_name(run->session, run->displaced_name, &text));
	err_format(&text, 0, "the current recording %s, so it is kept as session:%s", because,
		   run->displaced_name);
	run_tell_user(run, text.message);
}

/* A new run lists the files afresh, which must not hide that some have gone since the last. */
static void note_missing_segments(struct run *run)
{
	for (size_t i = 0; i < run->manifest.files.count; i++) {
		const struct manifest_file *file = &run->manifest.files.items[i];
		bool is_segment = !fnmatch(STREAM_SAMPLES ".*", file->name, 0) ||
				  !fnmatch(STREAM_TASKS ".*", file->name, 0);

		if (is_segment && dir_file_size(&run->dir, file->name) < (s64)file->size)
			sink_damage(&run->sink, "%s was deleted or cut between two runs",
				    file->name);
	}
}

/* Returns 1 if the run cannot be added to the current recording. */
static int open_current(struct run *run, struct err *err)
{
	__auto_names name_list names = { 0 };
	struct manifest now = { 0 };
	int ret = dir_open_sub(&run->dir, &run->session->samples, SESSION_CURRENT, false, err);

	if (!ret)
		ret = dir_list(&run->dir, "", &names, err);
	if (ret)
		return ret;
	manifest_describe_host(&now);
	if (names.count && manifest_load(&run->manifest, &run->dir, err))
		set_aside(run, "is damaged or not ours");
	else if (names.count && strcmp(run->manifest.boot_id, now.boot_id))
		set_aside(run, "is from another boot");
	if (*run->displaced_name) {
		manifest_free(&run->manifest);
		dir_close(&run->dir);
		return 1;
	}
	for (size_t i = 0; i < names.count; i++)
		run->earlier.file_bytes += max(dir_file_size(&run->dir, names.items[i]), 0);
	note_missing_segments(run);
	run->earlier.lost_samples = run->manifest.lost_samples;
	run->earlier.lost_task_events = run->manifest.lost_task_events;
	run->earlier.lost_trace_records = run->manifest.lost_records;
	return 0;
}

static int open_recording(struct run *run, bool afresh, struct err *err)
{
	if (!afresh && session_has_current(run->session)) {
		int ret = open_current(run, err);

		if (ret <= 0)
			return ret;
	} else {
		manifest_set_text(run->displaced_name, "previous");
	}
	run->is_draft = true;
	return session_open_draft(run->session, &run->dir, err);
}

static int check_room(struct run *run, struct err *err)
{
	struct collect_config *config = &run->config;
	u64 disk_size, room = disk_room(&run->dir, &disk_size);

	if (!config->min_free)
		config->min_free = min(disk_size / 20, MAX_DEFAULT_FLOOR);
	if (room < config->min_free + RESERVE_SIZE)
		return fail(
			err, -ENOSPC,
			"the disk of %s has only %s free; free some space, or lower --min-free from %s",
			run->session->dir.path, format_bytes(room).text,
			format_bytes(config->min_free).text);
	if (config->max_size && run->earlier.file_bytes >= config->max_size)
		return fail(
			err, -EFBIG,
			"%s has reached --max-size; raise that, or use opcontrol --save or --reset",
			run->dir.path);
	return 0;
}

/* Files of /proc that cannot be opened pass for tasks that have gone, so some must be spare. */
static int check_descriptors(const struct run *run, struct err *err)
{
	int fds[SPARE_DESCRIPTORS], count = 0, ret = 0;

	while (!ret && count < SPARE_DESCRIPTORS) {
		fds[count] = fcntl(run->session->dir.fd, F_DUPFD_CLOEXEC, 0);
		ret = fds[count] < 0 ? fail_errno(err, "cannot record") : 0;
		count += !ret;
	}
	while (count)
		close(fds[--count]);
	return ret;
}

static void warn_of_idle_options(struct run *run)
{
	const struct collect_config *config = &run->config;

	if (!config->trace_types &&
	    (config->msr || config->filter.devs.count || config->filter.ignored_syscalls64.count))
		run_tell_user(run,
			      "--msr, --dev and --ignore-syscalls act on a trace; add --trace");
}

static void describe_settings(struct run *run, const struct settings *settings)
{
	const struct collect_config *config = &run->config;
	struct manifest *manifest = &run->manifest;
	json_t *images = json_array(), *filters = json_object();

	manifest_describe_host(manifest);
	manifest_set_text(manifest->command, settings->values[SET_COMMAND] ?: "");
	manifest->end_reason[0] = 0;
	for (size_t i = 0; i < config->images.count; i++)
		json_array_append_new(images, json_string(config->images.items[i]));
	for (const struct option_spec *spec = filter_options; spec->id || spec->help; spec++) {
		enum setting setting = spec->id - SETTING_OPTION(0);

		if (spec->id && setting != SET_BACKEND && setting != SET_BUFFER_SIZE &&
		    settings_has(settings, setting))
			json_object_set_new(filters, spec->name,
					    json_string(settings->values[setting]));
	}
	if (config->address_end)
		json_object_set_new(filters, "address-range",
				    json_string(settings->values[SET_ADDRESS_RANGE]));
	manifest_set_detail(manifest, "filters", filters);
	manifest_set_detail(manifest, "images", images);
	manifest_set_detail(manifest, "separate", json_integer(config->separate));
	if (config->vmlinux)
		manifest_set_detail(manifest, "vmlinux", json_string(config->vmlinux));
	if (config->kernel_range)
		manifest_set_detail(manifest, "kernel_range", json_string(config->kernel_range));
}

static int read_settings(struct run *run, const struct settings *settings, struct err *err)
{
	int ret = settings_to_config(settings, &run->config, err);

	if (!ret && run->config.no_samples && !run->config.trace_types)
		return fail(err, -EINVAL, "with no event there is nothing to record; add --trace");
	return ret ?: incidents_configure(&run->incidents, settings, &run->config, err);
}

static int open_incidents(struct run *run, struct err *err)
{
	struct incident_source source = { run->session, &run->dir, &run->manifest, &run->trace };

	return incidents_open(&run->incidents, &source, &run->writer, &run->sink, err);
}

static int open_writer(struct run *run, struct err *err)
{
	int ret = writer_open(&run->writer, &run->dir, &run->config, err);

	if (!ret || run->config.unwind != UNWIND_AUTO)
		return ret;
	sink_warn(&run->sink, "stacks come from frame pointers only: %s", err->message);
	run->config.unwind = UNWIND_FP;
	return 0;
}

int run_open(struct run **result, const struct session *session, const struct settings *settings,
	     bool afresh, name_list *warnings, struct err *err)
{
	struct run *run = calloc(1, sizeof(*run));
	struct err ignored;
	int ret;

	if (!run)
		return fail_memory(err);
	run_init_sink(run);
	run->session = session;
	run->warnings = warnings;
	run->dir = (struct dir)DIR_CLOSED;
	ret = check_descriptors(run, err) ?: read_settings(run, settings, err);
	if (!ret)
		ret = open_recording(run, afresh, err);
	if (!ret)
		ret = check_room(run, err);
	if (!ret)
		ret = open_writer(run, err);
	if (!ret)
		ret = collector_open(&run->collector, &run->config, &run->sink, &run->manifest,
				     err);
	if (!ret)
		ret = trace_writer_open(&run->trace, &run->dir, &run->config, &run->sink, err);
	if (!ret) {
		warn_of_idle_options(run);
		describe_settings(run, settings);
		collector_describe(run->collector);
		ret = open_incidents(run, err);
	}
	if (ret) {
		run_close(run, NULL, &ignored);
		return ret;
	}
	*result = run;
	return 0;
}

static int set_room_aside(const struct dir *dir, struct err *err)
{
	__auto_close int fd = dir_create_file(dir, RESERVE_NAME, err);

	/* On a file system that cannot reserve room, --min-free has to serve. */
	if (fd >= 0)
		fallocate(fd, FALLOC_FL_KEEP_SIZE, 0, RESERVE_SIZE);
	return min(fd, 0);
}

int run_start(struct run *run, struct err *err)
{
	const struct collect_config *config = &run->config;
	struct copy_terms terms = {
		.run = run->manifest.runs.count,
		.budget = min(config->max_size / 2 ?: COPY_BUDGET,
			      config->flight_recorder ?: COPY_BUDGET),
		.min_free = config->min_free,
		.samples_kernel = collector_samples_kernel(run->collector),
		.trace_tag = trace_writer_tag(&run->trace),
		.collector = run->collector,
		.sink = &run->sink,
	};
	int ret = check_descriptors(run, err) ?: set_room_aside(&run->dir, err);

	if (!ret)
		ret = writer_start(&run->writer, &terms, err);
	if (!ret)
		ret = manifest_begin_run(&run->manifest, &run->dir, err);
	if (ret)
		return ret;
	run->started = true;
	ret = collector_start(run->collector, err);
	run->deadline = config->duration_ns ? now_ns() + config->duration_ns : ~0ULL;
	run->next_flush = now_ns() + FLUSH_INTERVAL_NS;
	if (!ret && run->is_draft)
		ret = session_adopt_draft(run->session, run->displaced_name, err);
	run->is_draft &= !!ret;
	run->broken = ret;
	return ret;
}
