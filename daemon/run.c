// SPDX-License-Identifier: GPL-2.0-or-later
/* A run from its start to its end: it stores what the sources give, within the limits. */
#include "collect/perf/access.h"
#include "daemon/run_private.h"

#define FLUSHES_PER_SAVE 2
#define DUMP_POLL_MS 5
#define BYTES_PER_DISK_CHECK (256 << 10)

static int take_record(struct sink *sink, const struct rec_header *record, struct err *err)
{
	struct run *run = container_of(sink, struct run, sink);

	incidents_see_task(&run->incidents, record);
	writer_put(&run->writer, record);
	return 0;
}

static u64 recording_size(const struct run *run)
{
	return run->earlier.file_bytes + run_totals(run).file_bytes;
}

static int take_chunk(struct sink *sink, u32 cpu, const struct ki_chunk *chunk, struct err *err)
{
	struct run *run = container_of(sink, struct run, sink);
	int ret = trace_writer_put(&run->trace, cpu, chunk, err);

	incidents_put(&run->incidents, cpu, chunk);
	if (!ret && run->config.max_size && recording_size(run) >= run->config.max_size)
		return SINK_IS_FULL;
	return ret;
}

static void take_file_name(struct sink *sink, u64 time, u32 dev, u64 inode, const char *path)
{
	side_files_add_name(&container_of(sink, struct run, sink)->trace.side, time, dev, inode,
			    path);
}

void run_tell_user(struct run *run, const char *message)
{
	if (!name_list_has(run->warnings, message))
		name_list_add(run->warnings, message);
}

static void take_warning(struct sink *sink, const char *message)
{
	struct run *run = container_of(sink, struct run, sink);

	if (!run->started || !name_list_has(&run->manifest.warnings, message))
		run_tell_user(run, message);
	manifest_warn(&run->manifest, "%s", message);
}

static void take_damage(struct sink *sink, const char *message)
{
	struct run *run = container_of(sink, struct run, sink);

	run_tell_user(run, message);
	manifest_note_damage(&run->manifest, message);
}

void run_init_sink(struct run *run)
{
	run->sink = (struct sink){
		.record = take_record,
		.warn = take_warning,
		.damage = take_damage,
		.chunk = take_chunk,
		.file_name = take_file_name,
		.kallsyms = &run->writer.copies.kernel.table,
	};
}

static void wait_at_most(struct run *run, struct pollfd *fds, size_t count, u64 most_ms)
{
	u64 now = now_ns(), next = min(run->deadline, run->next_flush);

	if (run->writer.unwinder) {
		unwind_client_poll_fds(run->writer.unwinder, fds + count);
		count += UNWIND_CLIENT_POLL_FDS;
	}
	collector_wait(run->collector, fds, count,
		       next > now ? min((next - now) / NS_PER_MS + 1, most_ms) : 0);
}

void run_wait(struct run *run, struct pollfd *fds, size_t count)
{
	wait_at_most(run, fds, count, FLUSH_INTERVAL_NS / NS_PER_MS);
}

struct source_totals run_totals(const struct run *run)
{
	struct source_totals totals = collector_totals(run->collector);
	u64 dropped = stream_dropped(run->writer.samples);

	totals.samples -= min(dropped, totals.samples);
	totals.lost_samples += dropped;
	totals.lost_task_events += stream_dropped(run->writer.tasks);
	totals.file_bytes += stream_written(run->writer.samples) +
			     stream_written(run->writer.tasks) + run->copied_bytes;
	trace_writer_totals(&run->trace, &totals);
	return totals;
}

/* The time before a flight recorder's oldest generation has gone with its samples. */
static void note_cpu_time(struct run *run)
{
	struct manifest_run *stored = manifest_last_run(&run->manifest);
	struct cpu_time before = run->writer.generations.items[0].cpu_time, all;

	stored->has_cpu_time = collector_cpu_time(run->collector, &all);
	stored->cpu_time.user_ns = all.user_ns - min(before.user_ns, all.user_ns);
	stored->cpu_time.system_ns = all.system_ns - min(before.system_ns, all.system_ns);
}

static void update_manifest(struct run *run)
{
	struct source_totals totals = run_totals(run);
	struct manifest *manifest = &run->manifest;

	collector_describe(run->collector);
	note_cpu_time(run);
	manifest->trace_kept_since = max(manifest->trace_kept_since, run->trace.kept_since);
	manifest->kept_since = max(manifest->samples_kept_since, manifest->trace_kept_since);
	manifest->lost_samples = run->earlier.lost_samples + totals.lost_samples;
	manifest->lost_task_events = run->earlier.lost_task_events + totals.lost_task_events;
	manifest->lost_records = run->earlier.lost_trace_records + totals.lost_trace_records;
}

static int save_manifest(struct run *run, struct err *err)
{
	run->copied_bytes = copier_report(run->writer.copies.copier, &run->sink);
	update_manifest(run);
	return manifest_save(&run->manifest, &run->dir, err);
}

static int drain(struct run *run, struct err *err)
{
	int ret = collector_drain(run->collector, err);

	if (run->writer.unwinder)
		unwind_client_pump(run->writer.unwinder);
	return ret;
}

/* The samples' share of a flight recorder. A trace takes half. */
static u64 flight_share(const struct run *run)
{
	return run->config.flight_recorder / (run->config.trace_types ? 2 : 1);
}

static int flush(struct run *run, struct err *err)
{
	u64 share = flight_share(run), began = now_ns();
	int ret = collector_flush(run->collector, err);

	run->next_flush = now_ns() + FLUSH_INTERVAL_NS;
	run->next_disk_check = 0;
	writer_flush(&run->writer);
	trace_writer_flush(&run->trace);
	if (!ret && writer_check_files(&run->writer, &run->sink))
		ret = collector_snapshot(run->collector, err);
	if (!ret && share && writer_trim(&run->writer, share, &run->manifest.samples_kept_since)) {
		ret = collector_snapshot(run->collector, err);
		collector_cpu_time(run->collector, &writer_newest(&run->writer)->cpu_time);
	}
	if (!ret)
		incidents_step(&run->incidents, began);
	if (ret || ++run->flushes % FLUSHES_PER_SAVE)
		return ret;
	return save_manifest(run, err);
}

/* Returns the CUT_BY_ name of a limit that has been reached, or NULL. */
static const char *check_limits(struct run *run, struct err *why)
{
	const struct collect_config *config = &run->config;
	u64 size = recording_size(run);

	if (run->writer.failure || run->trace.failure) {
		*why = run->writer.failure ? run->writer.why : run->trace.why;
		return CUT_BY_FAILURE;
	}
	if (config->max_size && size >= config->max_size) {
		err_format(why, 0, "the recording reached --max-size (%s)",
			   format_bytes(config->max_size).text);
		return CUT_BY_MAX_SIZE;
	}
	if (size < run->next_disk_check)
		return NULL;
	run->next_disk_check = size + BYTES_PER_DISK_CHECK;
	if (disk_room(&run->dir, NULL) >= config->min_free)
		return NULL;
	err_format(why, 0,
		   "the disk has less than %s of free space; free some, or lower --min-free",
		   format_bytes(config->min_free).text);
	return CUT_BY_MIN_FREE;
}

static enum run_end cut_short(struct run *run, const char *cause, struct err *why)
{
	manifest_set_text(manifest_last_run(&run->manifest)->cut_by, cause);
	manifest_set_text(run->manifest.end_reason, why->message);
	err_prefix(why, "collection stopped early");
	return RUN_IS_CUT_SHORT;
}

static enum run_end break_off(struct run *run, struct err *why)
{
	run->broken = true;
	return cut_short(run, CUT_BY_FAILURE, why);
}

static enum run_end stop_at_limit(struct run *run, struct err *why)
{
	const char *limit = check_limits(run, why);

	return limit ? cut_short(run, limit, why) : RUN_GOES_ON;
}

enum run_end run_step(struct run *run, struct err *why)
{
	u64 now = now_ns();
	u64 share = flight_share(run);
	bool flush_due =
		now >= run->next_flush || (share && writer_is_overdue(&run->writer, share));

	if (now >= run->deadline) {
		err_format(why, 0, "--duration has passed");
		return RUN_IS_DONE;
	}
	if (drain(run, why) || (flush_due && flush(run, why)))
		return break_off(run, why);
	if (stop_at_limit(run, why))
		return RUN_IS_CUT_SHORT;
	/* operf knows best when its command has ended. */
	if (flush_due && !run->config.filter.on_exec && collector_targets_ended(run->collector)) {
		err_format(why, 0, "the recorded tasks have ended");
		return RUN_IS_DONE;
	}
	return RUN_GOES_ON;
}

/* The rings are drained all the while, so that a dump costs no data. */
static int drain_while_owed(struct run *run, u64 time, struct err *err)
{
	int ret = drain(run, err);

	while (!ret &&
	       (writer_owes(&run->writer, time) || copier_is_busy(run->writer.copies.copier))) {
		struct pollfd fds[RUN_POLL_ROOM];

		run->next_flush = now_ns() + FLUSH_INTERVAL_NS;
		wait_at_most(run, fds, 0, DUMP_POLL_MS);
		ret = drain(run, err);
	}
	return ret;
}

/* A flight recorder's trace is far larger on the disk than in memory, and must not end the run. */
static u64 room_for_dump(const struct run *run)
{
	const struct collect_config *config = &run->config;
	u64 room = disk_room(&run->dir, NULL), used = min(config->max_size, recording_size(run));

	room -= min(room, config->min_free);
	if (config->max_size)
		room = min(room, config->max_size - used);
	return room / 4 * 3;
}

static int dump_trace(struct run *run, struct err *err)
{
	int ret = 0;

	trace_writer_begin_dump(&run->trace, room_for_dump(run));
	while (!ret && trace_writer_step_dump(&run->trace))
		ret = drain(run, err);
	return ret;
}

enum run_end run_dump(struct run *run, struct err *why)
{
	int ret = collector_dump(run->collector, why);
	u64 time = now_ns();

	if (ret || drain_while_owed(run, time, why))
		return break_off(run, why);
	copier_catch_up(run->writer.copies.copier);
	if (flush(run, why) || dump_trace(run, why) || drain_while_owed(run, time, why) ||
	    save_manifest(run, why))
		return break_off(run, why);
	return stop_at_limit(run, why);
}

static int finish(struct run *run, struct source_totals *totals, struct err *err)
{
	struct manifest *manifest = &run->manifest;
	struct err why;

	collector_halt(run->collector);
	manifest->stopped_at = now_ns();
	if (!run->broken && collector_finish(run->collector, &why))
		sink_damage(&run->sink, "the end of the recording is missing: %s", why.message);
	trace_writer_finish(&run->trace, room_for_dump(run), &run->sink);
	writer_finish(&run->writer, &run->sink);
	update_manifest(run);
	incidents_finish(&run->incidents, manifest->stopped_at);
	if (totals)
		*totals = run_totals(run);
	collector_close(take_ptr(run->collector));
	unlinkat(run->dir.fd, RESERVE_NAME, 0);
	return manifest_end_run(manifest, &run->dir, err);
}

int run_close(struct run *run, struct source_totals *totals, struct err *err)
{
	int ret = run->started ? finish(run, totals, err) : 0;

	collector_close(run->collector);
	incidents_close(&run->incidents);
	trace_writer_close(&run->trace);
	writer_close(&run->writer);
	if (run->is_draft)
		session_drop_draft(run->session);
	manifest_free(&run->manifest);
	dir_close(&run->dir);
	collect_config_free(&run->config);
	free(run);
	return ret;
}

void run_describe(const struct run *run, struct err *line)
{
	const struct manifest *manifest = &run->manifest;
	const char *reason = manifest->pmu_reason;

	/* The reason is cut before its remedy, which opcontrol --check gives. */
	err_format(line, 0, "%s back end, %s%s%.*s", manifest->backend, manifest->pmu,
		   *reason ? ": " : "", (int)strcspn(reason, ";"), reason);
}

bool run_traces(const struct run *run)
{
	return run->config.trace_types;
}

bool run_needs_admin(const struct run *run)
{
	return !filter_has_tasks(&run->config.filter) || run->config.trace_types ||
	       strcmp(run->manifest.backend, "builtin") ||
	       perf_sysctl("paranoid", 0) > PERF_MAX_MAINLINE_PARANOID;
}
