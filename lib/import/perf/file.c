// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/perf/file.h"

#include <stdarg.h>
#include <sys/mman.h>

#include "recording/foreign.h"

#define PIPE_HEADER_SIZE 16
#define FEATURE_WORDS 4
#define FEATURE_TRACING_DATA 1
#define UPDATE_OF_NAME 2

struct section {
	u64 offset;
	u64 size;
};

struct file_header {
	char magic[PERF_MAGIC_SIZE];
	u64 size;
	u64 attr_size; /* of an attr and the section of its ids */
	struct section attrs, data, unused;
	u64 features[FEATURE_WORDS]; /* a bit for each entry of the table that follows the data */
};

void perf_file_damage(struct perf_file *file, const char *format, ...)
{
	g_autofree char *what = NULL, *text = NULL;
	va_list args;

	va_start(args, format);
	what = g_strdup_vprintf(format, args);
	va_end(args);
	text = g_strconcat(file->name, " ", what, NULL);
	manifest_note_damage(file->manifest, text);
}

static int fail_header(const struct perf_file *file, const char *why, struct err *err)
{
	return fail(err, -EBADMSG, "%s has a damaged header (%s); get another copy", file->name,
		    why);
}

static int add_event(struct perf_file *file, struct cursor attr, struct cursor ids, struct err *err)
{
	struct perf_file_event *event;

	if (attr.rest.size < PERF_ATTR_SIZE_VER0 || ids.failed)
		return fail_header(file, "the description of an event is cut short", err);
	if (file->events.count == PERF_MAX_EVENTS)
		return fail(err, -E2BIG, "%s has more than the limit of %d events; record fewer",
			    file->name, PERF_MAX_EVENTS);
	if (ids.rest.size / sizeof(u64) > PERF_MAX_IDS - file->instances.count)
		return fail(err, -E2BIG,
			    "%s has more than the limit of %d event ids; record fewer threads",
			    file->name, PERF_MAX_IDS);
	event = g_new0(struct perf_file_event, 1);
	cursor_copy(attr, &event->attr, sizeof(event->attr));
	event->number = file->events.count;
	*array_push(&file->events) = event;
	while (ids.rest.size >= sizeof(u64)) {
		u64 id = cursor_u64(&ids);
		struct perf_instance *instance =
			map_get_pointer(&file->instances, id) ?: g_new(struct perf_instance, 1);

		*instance = (struct perf_instance){ event, -1 };
		must(map_set_pointer(&file->instances, id, instance));
	}
	return 0;
}

static void take_id_index(struct perf_file *file, struct cursor body)
{
	for (u64 count = cursor_u64(&body); count; count--) {
		struct perf_instance *instance =
			map_get_pointer(&file->instances, cursor_u64(&body));
		s32 cpu, tid;

		cursor_u64(&body); /* the number of its ring */
		cpu = cursor_u64(&body);
		tid = cursor_u64(&body);
		if (body.failed)
			return;
		if (!instance)
			continue;
		instance->cpu = cpu;
		instance->event->is_indexed = true;
		instance->event->is_cpu_wide = tid == -1;
		instance->event->nr_instances++;
	}
}

static void take_event_update(struct perf_file *file, struct cursor body)
{
	u64 type = cursor_u64(&body);
	struct perf_instance *instance = map_get_pointer(&file->instances, cursor_u64(&body));

	if (instance && type == UPDATE_OF_NAME)
		manifest_set_text(instance->event->name, cursor_text(&body));
}

static int take_attr_record(struct perf_file *file, struct cursor body, struct err *err)
{
	struct cursor size = cursor_part(body, offsetof(struct perf_event_attr, size), sizeof(u32));
	struct cursor attr = cursor_split(&body, cursor_u32(&size) ?: PERF_ATTR_SIZE_VER0);

	return add_event(file, attr, body, err);
}

int perf_file_take_record(struct perf_file *file, const struct perf_event_header *header,
			  struct cursor body, struct err *err)
{
	u64 feature;

	switch (header->type) {
	case RECORD_ATTR:
		return take_attr_record(file, body, err);
	case RECORD_FEATURE:
		feature = cursor_u64(&body);
		return perf_take_feature(file, feature, body, err);
	case RECORD_BUILD_ID:
		perf_take_build_id(file, header->misc, body);
		break;
	case RECORD_ID_INDEX:
		take_id_index(file, body);
		break;
	case RECORD_EVENT_UPDATE:
		take_event_update(file, body);
		break;
	case RECORD_STAT_CONFIG:
		file->is_of_perf_stat = true;
		break;
	default:
		break;
	}
	return 0;
}

static struct cursor take_section(struct cursor *table, struct cursor whole)
{
	u64 offset = cursor_u64(table), size = cursor_u64(table);
	struct cursor section = cursor_part(whole, offset, size);

	section.failed |= table->failed;
	return section;
}

static int read_events(struct perf_file *file, const struct file_header *header,
		       struct cursor whole, struct err *err)
{
	struct cursor attrs = cursor_part(whole, header->attrs.offset, header->attrs.size);
	int ret = 0;

	if (!attrs.rest.size || header->attr_size <= sizeof(struct section))
		return fail_header(file, "its list of events is missing", err);
	while (!ret && attrs.rest.size) {
		struct cursor attr =
			cursor_split(&attrs, header->attr_size - sizeof(struct section));

		ret = add_event(file, attr, take_section(&attrs, whole), err);
	}
	return ret;
}

static int read_features(struct perf_file *file, const struct file_header *header,
			 struct cursor table, struct cursor whole, struct err *err)
{
	int ret = 0;

	for (u64 feature = 0; !ret && feature < 64ULL * FEATURE_WORDS; feature++) {
		struct cursor data;

		if (!(header->features[feature / 64] >> feature % 64 & 1))
			continue;
		data = take_section(&table, whole);
		if (data.failed)
			perf_file_damage(
				file,
				"is cut short after its records, so build ids and other names may be missing");
		else if (feature == FEATURE_TRACING_DATA)
			file->tracing_data = data;
		else
			ret = perf_take_feature(file, feature, data, err);
	}
	return ret;
}

static int check_magic(const struct perf_file *file, const char *magic, struct err *err)
{
	if (!memcmp(magic, PERF_MAGIC, PERF_MAGIC_SIZE))
		return 0;
	if (!memcmp(magic, PERF_MAGIC_BIG_ENDIAN, PERF_MAGIC_SIZE))
		return fail(
			err, -ENOTSUP,
			"%s is from a big-endian machine, and only x86 is supported; use perf report",
			file->name);
	if (!memcmp(magic, PERF_MAGIC_FIRST_VERSION, PERF_MAGIC_SIZE))
		return fail(
			err, -ENOTSUP,
			"%s has the first perf.data format, which is not supported; record with a newer perf",
			file->name);
	return fail_header(file, "it does not start with " PERF_MAGIC, err);
}

static int read_header(struct perf_file *file, struct perf_stream *stream, struct err *err)
{
	struct cursor unread = stream->file;
	struct file_header header;
	int ret;

	cursor_copy(unread, &header, sizeof(header));
	ret = check_magic(file, header.magic, err);
	if (ret)
		return ret;
	if (header.size == PIPE_HEADER_SIZE) {
		cursor_split(&stream->records, PIPE_HEADER_SIZE);
		return 0;
	}
	cursor_split(&unread, header.data.offset);
	if (header.size < sizeof(header) || header.data.offset < header.size || unread.failed)
		return fail_header(file, "it is cut short, or its sizes are impossible", err);
	ret = read_events(file, &header, stream->file, err);
	if (ret)
		return ret;
	/* perf fills in the size and appends the features only when it ends. */
	if (!header.data.size || header.data.size > unread.rest.size) {
		perf_file_damage(file, "%s, so it also lacks build ids and the names of events",
				 header.data.size ?
					 "is cut short" :
					 "was not finished: perf is still running or was killed");
		stream->records = unread;
		return 0;
	}
	stream->records = cursor_split(&unread, header.data.size);
	return read_features(file, &header, unread, stream->file, err);
}

static int add_stream(struct perf_file *file, int fd, struct err *err)
{
	struct cursor whole = { 0 };
	struct stat status;

	if (fstat(fd, &status))
		return fail_errno(err, "cannot read %s", file->name);
	if (!file->streams.count)
		file->status = status;
	if (status.st_size > SSIZE_MAX)
		return fail(err, -EFBIG, "%s is too large for a 32-bit program; use a 64-bit one",
			    file->name);
	whole.rest.size = status.st_size;
	if (whole.rest.size)
		whole.rest.data = mmap(NULL, whole.rest.size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (whole.rest.data == MAP_FAILED)
		return fail_errno(err, "cannot map %s into memory", file->name);
	*array_push(&file->streams) = (struct perf_stream){ whole, whole };
	return 0;
}

static int add_streams_of_directory(struct perf_file *file, int fd, struct err *err)
{
	__auto_names name_list names = { 0 };
	int ret;

	file->directory = (struct dir){ dup(fd), strdup(file->name), -1, -1 };
	must(!file->directory.path || name_list_add(&names, PERF_DIRECTORY_HEADER));
	ret = dir_list(&file->directory, PERF_DIRECTORY_HEADER ".", &names, err);
	if (!ret && names.count > PERF_MAX_STREAMS)
		return fail(err, -E2BIG,
			    "%s has more than the limit of %d files; record with fewer --threads",
			    file->name, PERF_MAX_STREAMS);
	for (size_t i = 0; !ret && i < names.count; i++) {
		__auto_close int part = dir_open_file(&file->directory, names.items[i], err);

		ret = part < 0 ? part : add_stream(file, part, err);
	}
	return ret;
}

int perf_file_open(struct perf_file *file, const char *name, int fd, struct manifest *manifest,
		   struct err *err)
{
	struct stat status;
	int ret;

	*file = (struct perf_file){ name, manifest, DIR_CLOSED };
	file->build_ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	ret = !fstat(fd, &status) && S_ISDIR(status.st_mode) ?
		      add_streams_of_directory(file, fd, err) :
		      add_stream(file, fd, err);
	return ret ?: read_header(file, &file->streams.items[0], err);
}

void perf_file_close(struct perf_file *file)
{
	for (size_t i = 0; i < file->streams.count; i++)
		if (file->streams.items[i].file.rest.size)
			munmap((void *)file->streams.items[i].file.rest.data,
			       file->streams.items[i].file.rest.size);
	for (size_t i = 0; i < file->events.count; i++)
		g_free(file->events.items[i]);
	map_for_each(&file->instances, slot)
		g_free(slot->pointer);
	map_free(&file->instances);
	array_free(&file->streams);
	array_free(&file->events);
	g_hash_table_unref(file->build_ids);
	dir_close(&file->directory);
}
