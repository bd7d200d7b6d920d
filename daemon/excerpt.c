// SPDX-License-Identifier: GPL-2.0-or-later
#include "daemon/excerpt.h"

#include <limits.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

#include "recording/ki/files.h"
#include "recording/stream.h"

#define LEAST_TRACE_BYTES (1 << 20)
#define COPY_STEP (1 << 20)
/* File systems keep coarse times. */
#define MTIME_SLACK_S 3

struct excerpt {
	const struct dir *dir;
	const struct incident_source *source;
	u64 since, until;
	struct ki_store *store;
};

struct stream_copy {
	struct stream_writer *writer;
	u64 since, until;
};

static bool starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

static bool is_trace_file(const char *name)
{
	return ki_file_parse(name, &(struct ki_parsed_name){ 0 });
}

u64 excerpt_least_room(const struct incident_source *source)
{
	__auto_names name_list names = { 0 };
	u64 bytes = LEAST_TRACE_BYTES;
	struct err ignored;

	dir_list(source->dir, "", &names, &ignored);
	for (size_t i = 0; i < names.count; i++)
		if (!is_trace_file(names.items[i]) &&
		    !starts_with(names.items[i], STREAM_SAMPLES "."))
			bytes += max(dir_file_size(source->dir, names.items[i]), 0);
	return bytes;
}

static u64 wall_time(u64 time)
{
	struct timespec wall;

	clock_gettime(CLOCK_REALTIME, &wall);
	return wall.tv_sec * NS_PER_S + wall.tv_nsec - (now_ns() - time);
}

static int copy_record(const struct rec_header *record, void *context, struct err *err)
{
	const struct stream_copy *copy = context;

	if (record->time < copy->since || record->time > copy->until)
		return 0;
	return stream_write(copy->writer, record, err);
}

/*
 * The daemon goes on adding to the newest segment and deleting the oldest, so neither a cut block
 * nor a missing file is damage.
 */
static int copy_segment(const struct excerpt *e, const char *name, struct stream_copy *copy,
			struct err *err)
{
	__cleanup(trust_free) struct trust ignored = { 0 };
	__auto_close int fd = dir_open_file(e->source->dir, name, err);
	struct stat st;

	if (fd < 0)
		return fd == -ENOENT ? 0 : fd;
	if (copy->since && !fstat(fd, &st) &&
	    (u64)st.st_mtime + MTIME_SLACK_S < wall_time(copy->since) / NS_PER_S)
		return 0;
	return stream_read_segment(fd, name, copy_record, copy, &ignored, err);
}

static int copy_stream(const struct excerpt *e, const char *stream, u64 since, struct err *err)
{
	struct stream_copy copy = { .since = since, .until = e->until };
	__auto_names name_list names = { 0 };
	int ret = dir_list(e->source->dir, stream, &names, err) ?:
			  stream_create(&copy.writer, e->dir, stream, err);

	for (size_t i = 0; !ret && i < names.count; i++)
		ret = copy_segment(e, names.items[i], &copy, err);
	ret = ret ?: stream_flush(copy.writer, err);
	stream_close(copy.writer);
	return ret;
}

static int copy_file(const struct dir *from, const char *name, const struct dir *to,
		     const char *new_name, struct err *err)
{
	__auto_close int in = dir_open_file(from, name, err);
	__auto_close int out = in < 0 ? in : dir_create_file(to, new_name, err);
	ssize_t size = 1;

	if (out < 0)
		return in == -ENOENT ? 0 : out;
	while (size > 0)
		size = sendfile(out, in, NULL, COPY_STEP);
	return size ? fail_errno(err, "cannot write %s/%s", to->path, new_name) : 0;
}

/* The copies of programs and JIT maps are only ever replaced whole, so links to them will do. */
static int link_copies(const struct excerpt *e, const char *name, struct err *err)
{
	__auto_dir struct dir from = DIR_CLOSED, to = DIR_CLOSED;
	__auto_names name_list names = { 0 };
	int ret;

	if (dir_open_sub(&from, e->source->dir, name, false, err))
		return 0;
	ret = dir_list(&from, "", &names, err) ?: dir_open_sub(&to, e->dir, name, true, err);
	for (size_t i = 0; !ret && i < names.count; i++) {
		const char *leaf = names.items[i];

		if (*leaf != '.' && dir_file_size(&from, leaf) >= 0 &&
		    linkat(from.fd, leaf, to.fd, leaf, 0))
			ret = copy_file(&from, leaf, &to, leaf, err);
	}
	return ret;
}

/* A side file's name ends in the tag of its trace. */
static int copy_side_file(const struct excerpt *e, const char *name, struct err *err)
{
	const char *dot = strrchr(name, '.');
	char new_name[2 * NAME_MAX];

	if (dot && !strcmp(dot + 1, trace_writer_tag(e->source->trace)))
		snprintf(new_name, sizeof(new_name), "%.*s.%s", (int)(dot - name), name,
			 ki_store_tag(e->store));
	else
		snprintf(new_name, sizeof(new_name), "%s", name);
	return copy_file(e->source->dir, name, e->dir, new_name, err);
}

static bool is_written_anew(const char *name)
{
	static const char *const prefixes[] = { ".", "manifest.", STREAM_SAMPLES ".",
						STREAM_TASKS ".", "lsof." };

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (starts_with(name, prefixes[i]))
			return true;
	return is_trace_file(name);
}

static int copy_names(const struct excerpt *e, struct err *err)
{
	__cleanup(side_files_close) struct side_files side = {
		.dir = e->dir,
		.tag = ki_store_tag(e->store),
		.filter = e->source->trace->side.filter,
	};
	__auto_names name_list names = { 0 };
	int ret = dir_list(e->source->dir, "", &names, err);

	for (size_t i = 0; !ret && i < names.count; i++) {
		const char *name = names.items[i];

		if (!is_written_anew(name))
			ret = dir_file_size(e->source->dir, name) < 0 ?
				      link_copies(e, name, err) :
				      copy_side_file(e, name, err);
	}
	return ret ?: side_files_begin(&side, err) ?: side_files_tasks(&side, err);
}

/* Moves `since` to where the trace really starts. */
static int write_trace(struct excerpt *e, u64 max_bytes, struct err *err)
{
	struct flight_dump *dump =
		flight_dump_begin(e->source->trace->flight, e->store, e->since, max_bytes);
	struct ki_store_status status;

	if (!dump)
		return fail_memory(err);
	e->since = min(flight_dump_since(dump), e->until);
	while (flight_dump_step(dump))
		;
	flight_dump_free(dump);
	status = ki_store_status(e->store);
	return status.failure ? fail(err, status.failure, "%s", status.why) : 0;
}

/* Losses within the excerpt show in its own streams, and the others are not its concern. */
static int write_manifest(const struct excerpt *e, const struct trigger_event *event,
			  struct err *err)
{
	struct manifest *manifest = e->source->manifest;

	manifest->runs.count = 1;
	manifest->runs.items[0] =
		(struct manifest_run){ .start = e->since, .wall_start = wall_time(e->since) };
	manifest->running = true;
	manifest->stopped_at = e->until;
	manifest->end_reason[0] = '\0';
	if (manifest->samples_kept_since <= e->since)
		manifest->samples_kept_since = 0;
	manifest->kept_since = manifest->samples_kept_since;
	manifest->trace_kept_since = manifest->lost_samples = manifest->lost_records = 0;
	name_list_free(&manifest->damage);
	if (e->since > event->start)
		manifest_warn(
			manifest,
			"the %s that fired this incident began %s before its trace does; raise --flight-recorder or --incident-space, or use --trace-format=compact",
			trigger_kind_names[event->kind], format_ns(e->since - event->start).text);
	incident_store(manifest, event);
	return manifest_end_run(manifest, e->dir, err);
}

int excerpt_write(const struct dir *to, const struct incident_source *source,
		  const struct incident_plan *plan, u64 max_trace_bytes, struct err *err)
{
	struct excerpt e = { to, source, plan->since, plan->until };
	int ret = ki_store_open(to, ki_store_format(source->trace->store), &e.store, err);

	/* The mappings and names of tasks may date from long before. */
	ret = ret ?: copy_stream(&e, STREAM_TASKS, 0, err);
	ret = ret ?: write_trace(&e, max_trace_bytes, err);
	ret = ret ?: copy_stream(&e, STREAM_SAMPLES, e.since, err);
	ret = ret ?: copy_names(&e, err);
	ki_store_close(e.store);
	return ret ?: write_manifest(&e, &plan->event, err);
}
