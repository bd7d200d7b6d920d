// SPDX-License-Identifier: GPL-2.0-or-later
/* The optional sections of a perf.data header: the host, build ids and the names of events. */
#include "import/perf/file.h"

#include <opki/ki.h>

#define MISC_BUILD_ID_HAS_SIZE (1 << 15)
#define BUILD_ID_FIELD_SIZE 24
#define COMPRESSION_ZSTD 1

enum feature {
	FEATURE_BUILD_ID = 2,
	FEATURE_HOSTNAME = 3,
	FEATURE_OSRELEASE = 4,
	FEATURE_ARCH = 6,
	FEATURE_NRCPUS = 7,
	FEATURE_CPUDESC = 8,
	FEATURE_CMDLINE = 11,
	FEATURE_EVENT_DESC = 12,
	FEATURE_STAT = 19,
	FEATURE_COMPRESSED = 27,
	FEATURE_CLOCK_DATA = 29,
};

/* A string of the header is its padded length, and then its text. */
static const char *take_string(struct cursor *data)
{
	struct cursor text = cursor_split(data, cursor_u32(data));

	return cursor_text(&text);
}

void perf_take_build_id(struct perf_file *file, u16 misc, struct cursor body)
{
	u16 mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;
	struct perf_build_id id = { PERF_BUILD_ID_SIZE };
	struct cursor field;
	const char *path;

	cursor_u32(&body); /* the pid of a virtual machine */
	field = cursor_split(&body, BUILD_ID_FIELD_SIZE);
	path = cursor_text(&body);
	if (body.failed || (mode != PERF_RECORD_MISC_KERNEL && mode != PERF_RECORD_MISC_USER))
		return;
	cursor_copy(field, id.bytes, sizeof(id.bytes));
	if (misc & MISC_BUILD_ID_HAS_SIZE)
		id.size = min(field.rest.data[PERF_BUILD_ID_SIZE], id.size);
	/* A file that was replaced during the run has two ids, and nothing says which was when. */
	if (g_hash_table_contains(file->build_ids, path) &&
	    memcmp(g_hash_table_lookup(file->build_ids, path), &id, sizeof(id)))
		id.size = 0;
	g_hash_table_insert(file->build_ids, g_strdup(path), g_memdup2(&id, sizeof(id)));
}

static void take_build_ids(struct perf_file *file, struct cursor data)
{
	struct perf_event_header header;

	while (data.rest.size) {
		cursor_copy(cursor_split(&data, sizeof(header)), &header, sizeof(header));
		if (header.size < sizeof(header))
			return;
		perf_take_build_id(file, header.misc,
				   cursor_split(&data, header.size - sizeof(header)));
	}
}

/* The events are in the order of the header's own list. */
static void take_event_names(struct perf_file *file, struct cursor data)
{
	u32 count = cursor_u32(&data), attr_size = cursor_u32(&data);

	for (size_t i = 0; i < count && i < file->events.count; i++) {
		u32 nr_ids;

		cursor_split(&data, attr_size);
		nr_ids = cursor_u32(&data);
		manifest_set_text(file->events.items[i]->name, take_string(&data));
		cursor_split_words(&data, nr_ids);
	}
}

/* The command line is not kept, because it may hold passwords. */
static void take_command_line(struct perf_file *file, struct cursor data)
{
	static const char *const flags[] = { "-p", "-t", "-u", "--pid", "--tid", "--uid" };

	for (u32 count = cursor_u32(&data); count && !data.failed; count--) {
		const char *word = take_string(&data);

		if (!strcmp(word, "--"))
			return;
		for (size_t i = 0; i < ARRAY_SIZE(flags); i++)
			file->names_tasks |= g_str_has_prefix(word, flags[i]);
	}
}

static int take_machine(struct perf_file *file, const char *machine, struct err *err)
{
	manifest_set_text(file->manifest->machine, machine);
	if (g_str_has_prefix(machine, "x86") || g_pattern_match_simple("i?86", machine))
		return 0;
	return fail(err, -ENOTSUP,
		    "%s was recorded on '%s', and only x86 is supported; use perf report",
		    file->name, file->manifest->machine);
}

static int check_compression(const struct perf_file *file, struct cursor data, struct err *err)
{
	cursor_u32(&data); /* a version */
	if (cursor_u32(&data) <= COMPRESSION_ZSTD)
		return 0;
	return fail(err, -ENOTSUP,
		    "%s is compressed by a method other than zstd; record it without -z",
		    file->name);
}

int perf_take_feature(struct perf_file *file, u64 feature, struct cursor data, struct err *err)
{
	struct manifest *manifest = file->manifest;

	switch (feature) {
	case FEATURE_BUILD_ID:
		take_build_ids(file, data);
		break;
	case FEATURE_HOSTNAME:
		manifest_set_text(manifest->host, take_string(&data));
		break;
	case FEATURE_OSRELEASE:
		manifest_set_text(manifest->kernel, take_string(&data));
		break;
	case FEATURE_ARCH:
		return take_machine(file, take_string(&data), err);
	case FEATURE_NRCPUS:
		manifest->nr_cpus = min(cursor_u32(&data), 0U + KI_MAX_CPUS);
		file->nr_online_cpus = cursor_u32(&data);
		break;
	case FEATURE_CPUDESC:
		manifest_set_text(manifest->cpu_name, take_string(&data));
		break;
	case FEATURE_CMDLINE:
		take_command_line(file, data);
		break;
	case FEATURE_EVENT_DESC:
		take_event_names(file, data);
		break;
	case FEATURE_STAT:
		file->is_of_perf_stat = true;
		break;
	case FEATURE_COMPRESSED:
		return check_compression(file, data, err);
	case FEATURE_CLOCK_DATA:
		cursor_u64(&data); /* a version, and the id of the clock */
		file->wall_reference = cursor_u64(&data);
		file->clock_reference = cursor_u64(&data);
		break;
	default:
		break;
	}
	return 0;
}
