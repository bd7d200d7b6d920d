/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "recording/ki/reader.h"

#include <sys/stat.h>

#include "base/file.h"
#include "base/progress.h"
#include "recording/ki/ahead.h"
#include "recording/ki/lane.h"
#include "recording/ki/names.h"
#include "recording/ki/tournament.h"

/* The files' buffers should fit in a core's cache together, but not make reads too short. */
#define ALL_BUFFERS (256 << 10)
#define MIN_BUFFER (16 << 10)
#define SPARE_DESCRIPTORS 256
#define PREFETCH_BYTES 2048
#define MAX_CPUS_NAMED 4

struct ki_reader {
	const struct recording *recording;
	struct ki_lane *lanes;
	size_t lane_count; /* that are open */
	struct tournament tree;
	u64 stored_bytes;
	struct progress progress;

	struct ki_ahead *ahead;
	void (*first)(void *context, struct ki_batch *batch);
	void *context;
	struct ki_batch *batch; /* without a thread */

	bool finished;
	struct ki_totals totals;
};

static int open_lane(struct ki_reader *reader, const struct ki_file_name *file, bool own,
		     bool keep_markers, struct err *err)
{
	const struct recording *recording = reader->recording;
	__auto_close int fd = ki_files_open(recording, file->name, err);
	struct ki_file_text sums = ki_sums_file_name(file->name);
	struct stat status;
	struct err no_sums;
	char *path;

	if (fd < 0)
		return fd;
	if (!fstat(fd, &status))
		reader->stored_bytes += status.st_size;
	if (asprintf(&path, "%s/%s", recording->dir.path, file->name) < 0)
		return fail_memory(err);

	struct ki_parser_options options = {
		.fd = take_fd(&fd),
		.sums_fd =
			sums.text[0] ? max(ki_files_open(recording, sums.text, &no_sums), -1) : -1,
		.compact = file->compact,
		.cpu = file->cpu,
		.path = path,
		.trust = &reader->totals.trust,
		.buffer_size = max(ALL_BUFFERS / 2 / reader->recording->trace.data.count,
				   (size_t)MIN_BUFFER) &
			       ~7UL,
		.starts_late = recording->manifest.kept_since,
		.keep_markers = keep_markers,
	};

	return ki_lane_open(&reader->lanes[reader->lane_count++], &options, own) ?
		       fail_memory(err) :
		       0;
}

/*
 * Read a turn early, so that choosing the next lane need not wait for three loads in a row. Past
 * a run's last record there is readable room, and the result is not used.
 */
static inline void look_ahead(struct ki_lane *lane)
{
	memcpy(&lane->second_time, ki_after(lane->run.start), sizeof(lane->second_time));
}

/* Returns the time of the next run's first record. */
static u64 next_run(struct ki_lane *lane)
{
	if (!ki_lane_next(lane))
		return KI_FOREVER;
	look_ahead(lane);
	return lane->run.start->time;
}

/* A file with nothing intact is a gap from the start of the trace. */
static void start_lanes(struct ki_reader *reader)
{
	u64 start = KI_FOREVER;

	for (size_t i = 0; i < reader->lane_count; i++) {
		struct ki_lane *lane = &reader->lanes[i];

		if (next_run(lane) == KI_FOREVER)
			lane->run.start = NULL;
		else if (lane->run.start->time)
			start = min(start, lane->run.start->time);
	}
	if (start == KI_FOREVER)
		return;
	reader->totals.first_time = start;
	for (size_t i = 0; i < reader->lane_count; i++) {
		struct ki_lane *lane = &reader->lanes[i];

		if (!lane->run.start)
			continue;
		if (!lane->run.start->time)
			lane->parser.gap.gap.h.time = start;
		tournament_update(reader->tree, i, lane->run.start->time);
	}
}

static int check_format(const struct ki_reader *reader, struct err *err)
{
	const struct ki_parser *bad = NULL;

	for (size_t i = 0; i < reader->lane_count; i++) {
		const struct ki_parser *parser = &reader->lanes[i].parser;

		if (parser->good_chunks || parser->foreign_version == KI_VERSION)
			return 0;
		if (!bad && parser->bad_chunks)
			bad = parser;
	}
	if (!bad)
		return 0;
	if (bad->foreign_version && bad->foreign_version < 2 * KI_VERSION)
		return fail(
			err, -EPROTONOSUPPORT,
			"%s is %s trace of version %u, and only LiKI version %d can be read; use LinuxKI's kiinfo on it",
			bad->options.path, bad->foreign_version % 2 ? "a LiKI" : "an ftrace",
			bad->foreign_version, KI_VERSION);
	return fail(
		err, -EBADMSG,
		"%s is not a ki.bin file: there is no chunk header at offset 0 or after it; check the path",
		bad->options.path);
}

/* LinuxKI writes a file for every CPU that is online. Ours are listed in the manifest. */
static void check_every_cpu_has_a_file(const struct recording *recording, struct trust *trust)
{
	const struct ki_files *files = &recording->trace;

	if (recording->kind == RECORDING_OURS || files->named ||
	    files->data.items[0].cpu == KI_MERGED)
		return;

	__cleanup(cleanup_ki_names) struct ki_names *names = ki_names_load_cpus(recording);
	size_t next = 0;

	for (int cpu = 0; cpu < KI_MAX_CPUS; cpu++) {
		if (next < files->data.count && files->data.items[next].cpu == cpu)
			next++;
		else if (ki_names_cpu(names, cpu))
			trust_damage(trust,
				     "%s/" KI_FILE_PREFIX
				     "%03d.%s is missing, though cpuinfo.%s lists that CPU",
				     recording->dir.path, cpu, files->tag, files->tag);
	}
}

static int open_lanes(struct ki_reader *reader, bool keep_markers, struct err *err)
{
	const struct ki_files *files = &reader->recording->trace;
	size_t count = files->own.count + files->data.count;

	reader->lanes = calloc(count, sizeof(*reader->lanes));
	reader->batch = malloc(sizeof(*reader->batch));
	if (!reader->lanes || !reader->batch || tournament_init(&reader->tree, count))
		return fail_memory(err);
	allow_open_files(2 * count + SPARE_DESCRIPTORS);
	for (size_t i = 0; i < count; i++) {
		bool own = i < files->own.count;
		int ret = open_lane(reader,
				    own ? &files->own.items[i] :
					  &files->data.items[i - files->own.count],
				    own, keep_markers, err);

		if (ret)
			return ret;
	}
	start_lanes(reader);
	check_every_cpu_has_a_file(reader->recording, &reader->totals.trust);
	return check_format(reader, err);
}

static int open_reader(struct ki_reader **out, const struct recording *recording, bool keep_markers,
		       struct err *err)
{
	__cleanup(cleanup_ki_reader) struct ki_reader *reader = NULL;
	int ret;

	if (!recording_has_trace(recording))
		return fail(err, -ENOENT, "the recording in %s has no trace; record with --trace",
			    recording->dir.path);
	reader = calloc(1, sizeof(*reader));
	if (!reader)
		return fail_memory(err);
	reader->recording = recording;
	trust_merge(&reader->totals.trust, &recording->trust);
	ret = open_lanes(reader, keep_markers, err);
	if (!ret)
		*out = take_ptr(reader);
	return ret;
}

int ki_reader_open(struct ki_reader **reader, const struct recording *recording, struct err *err)
{
	return open_reader(reader, recording, false, err);
}

int ki_reader_open_to_copy(struct ki_reader **reader, const struct recording *recording,
			   struct err *err)
{
	return open_reader(reader, recording, true, err);
}

void ki_reader_close(struct ki_reader *reader)
{
	if (!reader)
		return;
	ki_ahead_stop(reader->ahead);
	progress_end(&reader->progress);
	for (size_t i = 0; i < reader->lane_count; i++) {
		struct ki_lane *lane = &reader->lanes[i];

		close(lane->parser.options.fd);
		cleanup_close(&lane->parser.options.sums_fd);
		free((char *)lane->parser.options.path);
		ki_lane_close(lane);
	}
	free(reader->lanes);
	free(reader->tree.nodes);
	free(reader->batch);
	array_free(&reader->totals.cpus);
	trust_free(&reader->totals.trust);
	free(reader);
}

u64 ki_reader_start_time(const struct ki_reader *reader)
{
	return reader->totals.first_time;
}

void ki_reader_show_progress(struct ki_reader *reader, const char *label)
{
	progress_start(&reader->progress, label, reader->stored_bytes);
}

static void show_progress(struct ki_reader *reader)
{
	u64 done = 0;

	for (size_t i = 0; i < reader->lane_count; i++)
		done += reader->lanes[i].parser.input.position;
	progress_update(&reader->progress, done);
}

bool ki_reader_fill(struct ki_reader *reader, struct ki_batch *batch)
{
	struct tournament tree = reader->tree;
	struct tournament_entry next = tournament_winner(&tree);
	struct ki_lane *lanes = reader->lanes;
	const struct ki_header **slot = batch->records;
	u8 *out = (u8 *)batch->data, *limit = out + KI_BATCH_BYTES;

	while (next.time != KI_FOREVER && out < limit) {
		struct ki_lane *lane = &lanes[next.stream];
		const struct ki_header *record = lane->run.start;
		u32 length = record->length;
		u64 time = lane->second_time;

		/* The batch was last in another core's cache. */
		__builtin_prefetch(out + PREFETCH_BYTES, 1);
		__builtin_prefetch(out + PREFETCH_BYTES + 64, 1);
		*slot++ = memcpy(out, record, KI_COPY_BLOCK);
		if (length > KI_COPY_BLOCK)
			memcpy(out + KI_COPY_BLOCK, (const u8 *)record + KI_COPY_BLOCK,
			       length - KI_COPY_BLOCK);
		out += length;
		lane->run.start = (const void *)((const u8 *)record + length);
		if (unlikely(lane->run.start == lane->run.end))
			time = next_run(lane);
		else
			look_ahead(lane);
		next = tournament_update(tree, next.stream, time);
	}
	batch->count = slot - batch->records;
	batch->used = out - (u8 *)batch->data;
	if (reader->progress.label)
		show_progress(reader);
	return batch->count;
}

static bool fill_and_share(void *context, struct ki_batch *batch)
{
	struct ki_reader *reader = context;

	if (!ki_reader_fill(reader, batch))
		return false;
	if (reader->first)
		reader->first(reader->context, batch);
	return true;
}

void ki_reader_run_ahead(struct ki_reader *reader,
			 void (*first)(void *context, struct ki_batch *batch), void *context)
{
	reader->first = first;
	reader->context = context;
	reader->ahead = ki_ahead_start(fill_and_share, reader);
}

const struct ki_batch *ki_reader_next(struct ki_reader *reader)
{
	if (reader->ahead)
		return ki_ahead_next(reader->ahead);
	return fill_and_share(reader, reader->batch) ? reader->batch : NULL;
}

static void add_totals(struct ki_totals *totals, const struct ki_parser *parser)
{
	for (u32 i = 0; i < parser->cpu_count; i++) {
		const struct ki_parser_cpu *cpu = &parser->cpus[i];
		size_t number = parser->first_cpu + i;

		totals->trust.records += cpu->records;
		totals->trust.lost_records += cpu->lost;
		totals->last_time = max(totals->last_time, cpu->time);
		while (totals->cpus.count <= number)
			if (!array_add(&totals->cpus))
				break;
		if (number >= totals->cpus.count)
			continue;
		totals->cpus.items[number].records += cpu->records;
		totals->cpus.items[number].lost += cpu->lost;
		totals->cpus.items[number].gaps += cpu->gaps;
	}
}

static void warn_of_loss(struct ki_totals *totals)
{
	char cpus[MAX_CPUS_NAMED * 80 + 16] = "";
	size_t named = 0, used = 0;

	for (size_t i = 0; i < totals->cpus.count && named <= MAX_CPUS_NAMED; i++) {
		const struct ki_cpu_totals *cpu = &totals->cpus.items[i];

		if (!cpu->lost)
			continue;
		if (named++ == MAX_CPUS_NAMED)
			snprintf(cpus + used, sizeof(cpus) - used, ", and more");
		else
			used += snprintf(cpus + used, sizeof(cpus) - used,
					 "%s %llu on CPU %zu in %llu gap%s", used ? "," : ":",
					 cpu->lost, i, cpu->gaps, cpu->gaps == 1 ? "" : "s");
	}
	/* Records that never reached a file, or were deleted with one, have a warning already. */
	if (!named && totals->trust.incomplete)
		return;
	trust_warn(
		&totals->trust,
		"the collector lost %llu records%s; record with a larger --buffer-size or fewer types",
		totals->trust.lost_records, cpus);
}

/* Only the manifest knows of a loss that no later record shows. */
static u64 lost_by_manifest(const struct ki_reader *reader)
{
	const struct recording *recording = reader->recording;
	const struct ki_files *files = &recording->trace;
	bool one_cpu = files->named && files->data.items[0].cpu != KI_MERGED;

	return one_cpu || recording->manifest.kept_since ? 0 : recording->manifest.lost_records;
}

const struct ki_totals *ki_reader_finish(struct ki_reader *reader)
{
	struct ki_totals *totals = &reader->totals;

	if (reader->finished)
		return totals;
	reader->finished = true;
	ki_ahead_stop(take_ptr(reader->ahead));
	progress_end(&reader->progress);
	for (size_t i = 0; i < reader->lane_count; i++)
		add_totals(totals, &reader->lanes[i].parser);
	totals->trust.lost_records = max(totals->trust.lost_records, lost_by_manifest(reader));
	if (totals->trust.lost_records)
		warn_of_loss(totals);
	return totals;
}
