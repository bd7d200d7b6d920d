// SPDX-License-Identifier: GPL-2.0-or-later
#include "daemon/writer.h"

#include "collect/snapshot.h"

/* A flight recorder drops about one part in this many at a time. */
#define GENERATIONS 8
#define UNWINDER_WAIT_MS 1000
#define MAX_UNWINDER_WARNINGS 64

static void note(struct writer *w, int ret, const struct err *err)
{
	if (ret && !w->failure) {
		w->failure = ret;
		w->why = *err;
	}
}

static void store(struct writer *w, struct stream_writer *stream, const struct rec_header *record)
{
	struct err err;

	note(w, stream_write(stream, record, &err), &err);
}

static void store_named_frames(struct writer *w, const struct rec_sample *sample)
{
	for (u32 i = 0; w->frames.by_word.count && i < sample->depth; i++) {
		const struct rec_header *frame = named_frames_take(&w->frames, sample->words[i]);

		if (frame)
			store(w, w->tasks, frame);
	}
}

/* With a type of its own, the stack of a wait or of a probe is no sample to any reader. */
static enum rec_type stored_type(const struct rec_sample *sample)
{
	if (sample_wait(sample))
		return REC_WAIT_STACK;
	return sample_section(sample, SECTION_PROBE).count ? REC_PROBE_STACK : REC_SAMPLE;
}

static void store_sample(struct writer *w, const struct rec_sample *sample)
{
	enum rec_type type = stored_type(sample);

	if (type != REC_SAMPLE || (w->depth < COLLECT_MAX_DEPTH && sample->depth > w->depth)) {
		struct rec_sample *copy = sample_copy_stored(&w->shortened, sample);

		if (w->depth < COLLECT_MAX_DEPTH)
			sample_limit_depth(copy, w->depth);
		copy->h.type = type;
		sample = &w->shortened.sample;
	}
	kernel_copy_add(&w->copies.kernel, sample);
	store_named_frames(w, sample);
	store(w, w->samples, &sample->h);
}

static void take_unwound(void *context, const struct rec_header *record)
{
	struct writer *w = context;

	if (record->type == REC_FRAME)
		named_frames_add(&w->frames, (const void *)record);
	else if (record->type == REC_SAMPLE)
		store_sample(w, (const void *)record);
	else if (w->unwinder_warnings++ < MAX_UNWINDER_WARNINGS)
		sink_warn(w->copies.runtimes.sink, "%s", (const char *)(record + 1));
}

static void put_task_event(struct writer *w, const struct rec_header *record)
{
	union mmap_buffer buffer;

	if (record->type == REC_MMAP) {
		record = memcpy(&buffer, record, record->size);
		copies_see_mapping(&w->copies, &buffer);
	}
	copies_see_task(&w->copies, record);
	if (w->unwinder && record->type != REC_CGROUP && record->type != REC_ARGUMENTS)
		unwind_client_put(w->unwinder, record);
	store(w, w->tasks, record);
}

void writer_put(struct writer *writer, const struct rec_header *record)
{
	if (record->type == REC_RAW_SAMPLE && writer->unwinder)
		unwind_client_put(writer->unwinder, record);
	else if (record->type == REC_SAMPLE)
		store_sample(writer, (const struct rec_sample *)record);
	else if (record_is_of_tasks(record))
		put_task_event(writer, record);
	else
		store(writer, writer->samples, record);
}

int writer_open(struct writer *writer, const struct dir *dir, const struct collect_config *config,
		struct err *err)
{
	writer->dir = writer->copies.dir = dir;
	writer->depth = config->callgraph;
	if (!config->callgraph || config->unwind == UNWIND_FP)
		return 0;
	return unwind_client_start(&writer->unwinder, take_unwound, writer, err);
}

static u64 stream_size(const struct dir *dir, const char *prefix)
{
	__auto_names name_list names = { 0 };
	struct err ignored;
	u64 size = 0;

	dir_list(dir, prefix, &names, &ignored);
	for (size_t i = 0; i < names.count; i++)
		size += max(dir_file_size(dir, names.items[i]), 0);
	return size;
}

int writer_start(struct writer *writer, const struct copy_terms *terms, struct err *err)
{
	const struct dir *dir = writer->dir;
	int ret;

	if (!array_reserve(&writer->generations, 2))
		return fail_memory(err);
	/* What earlier runs left is the oldest generation. */
	writer->generations.items[0] = (struct generation){
		.sample_bytes = stream_size(dir, STREAM_SAMPLES "."),
		.task_bytes = stream_size(dir, STREAM_TASKS "."),
	};
	writer->generations.items[1] = (struct generation){ 0 };
	if (writer->generations.items[0].sample_bytes)
		writer->generations.items[1].since = now_ns();
	writer->generations.count = 2;
	writer->copies.unwinder = writer->unwinder;
	ret = stream_create(&writer->samples, dir, STREAM_SAMPLES, err);
	if (!ret)
		ret = stream_create(&writer->tasks, dir, STREAM_TASKS, err);
	return ret ?: copies_start(&writer->copies, terms, err);
}

bool writer_owes(const struct writer *writer, u64 time)
{
	return writer->unwinder && unwind_client_owes(writer->unwinder, time);
}

/* Task events first: a sample on disk always has its mappings there. */
void writer_flush(struct writer *writer)
{
	struct err err;

	note(writer, stream_flush(writer->tasks, &err), &err);
	note(writer, stream_flush(writer->samples, &err), &err);
	note(writer, kernel_copy_flush(&writer->copies.kernel, &err), &err);
}

static bool check_stream(struct writer *w, struct stream_writer *stream, const char *records,
			 bool every_segment, struct sink *sink)
{
	struct stream_loss loss;
	struct err err;
	bool found = false;

	while (stream_find_loss(stream, every_segment, &loss)) {
		found = true;
		w->frames.segment++;
		if (loss.is_earlier)
			sink_damage(sink,
				    "%s, of an earlier run, was deleted or cut while recording",
				    loss.segment);
		else
			sink_damage(sink, "%s was deleted or cut while recording, with %llu %s",
				    loss.segment, loss.records, records);
		if (loss.is_current && !every_segment)
			note(w, stream_rotate(stream, &err), &err);
	}
	return found;
}

bool writer_check_files(struct writer *writer, struct sink *sink)
{
	check_stream(writer, writer->samples, "samples", false, sink);
	return check_stream(writer, writer->tasks, "task events", false, sink);
}

static void report_losses(struct writer *w, struct sink *sink)
{
	u64 samples = stream_unwritten(w->samples), task_events = stream_unwritten(w->tasks);

	if (samples || task_events)
		sink_damage(sink, "%llu samples and %llu task events could not be stored: %s",
			    samples, task_events, w->why.message);
	check_stream(w, w->samples, "samples", true, sink);
	check_stream(w, w->tasks, "task events", true, sink);
}

void writer_finish(struct writer *writer, struct sink *sink)
{
	while (writer_owes(writer, ~0ULL)) {
		struct pollfd fds[UNWIND_CLIENT_POLL_FDS];

		unwind_client_poll_fds(writer->unwinder, fds);
		poll(fds, UNWIND_CLIENT_POLL_FDS, UNWINDER_WAIT_MS);
		unwind_client_pump(writer->unwinder);
	}
	if (writer->unwinder)
		unwind_client_report(writer->unwinder, sink);
	writer_flush(writer);
	report_losses(writer, sink);
	copies_finish(&writer->copies, sink);
}

void writer_close(struct writer *writer)
{
	struct sink silent = { 0 };

	unwind_client_close(take_ptr(writer->unwinder));
	copies_finish(&writer->copies, &silent);
	stream_close(take_ptr(writer->samples));
	stream_close(take_ptr(writer->tasks));
	array_free(&writer->generations);
	named_frames_free(&writer->frames);
	kernel_copy_free(&writer->copies.kernel);
}

static void drop_old_generations(struct writer *w, u64 bytes, u64 *kept_since)
{
	struct generation *all = w->generations.items, kept = { 0 };
	size_t first = w->generations.count;
	struct err err;

	/* The newest generation may be nearly empty, so the one before it always stays. */
	for (; first; first--) {
		const struct generation *older = &all[first - 1];

		if (first + 2 <= w->generations.count &&
		    kept.sample_bytes + kept.task_bytes + older->sample_bytes + older->task_bytes >
			    bytes)
			break;
		kept.sample_bytes += older->sample_bytes;
		kept.task_bytes += older->task_bytes;
	}
	if (!first)
		return;
	note(w, stream_trim(w->samples, kept.sample_bytes, &err), &err);
	note(w, stream_trim(w->tasks, kept.task_bytes, &err), &err);
	w->generations.count -= first;
	memmove(all, all + first, w->generations.count * sizeof(*all));
	*kept_since = max(*kept_since, all->since);
}

bool writer_is_overdue(const struct writer *writer, u64 bytes)
{
	const struct generation *newest = writer_newest(writer);

	return stream_segment_size(writer->samples) - newest->sample_bytes > bytes / GENERATIONS;
}

bool writer_trim(struct writer *writer, u64 bytes, u64 *kept_since)
{
	struct generation *newest = writer_newest(writer);
	struct err err;

	newest->sample_bytes = stream_segment_size(writer->samples);
	newest->task_bytes = stream_segment_size(writer->tasks);
	drop_old_generations(writer, bytes, kept_since);
	newest = writer_newest(writer);
	/* Each generation starts with a snapshot of the tasks, and must outweigh that. */
	if (!newest->snapshot_bytes)
		newest->snapshot_bytes = newest->task_bytes;
	if (newest->sample_bytes + newest->task_bytes <
	    max(bytes / GENERATIONS, 2 * newest->snapshot_bytes))
		return false;
	newest = array_add(&writer->generations);
	if (!newest)
		return false;
	newest->since = now_ns();
	writer->frames.segment++;
	note(writer, stream_rotate(writer->tasks, &err), &err);
	note(writer, stream_rotate(writer->samples, &err), &err);
	return true;
}
