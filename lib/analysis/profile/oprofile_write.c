// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/profile/oprofile_write.h"

#include <limits.h>

#include "analysis/profile/oprofile_format.h"
#include "base/file.h"
#include "recording/recording.h"
#include "symbols/images.h"

/* A call-graph key has 32 bits for each address, so anonymous memory is cut into such ranges. */
#define RANGE_MASK 0xffffffffULL

struct sample_file {
	struct oprofile_header header;
	struct map counts;
};

struct writer {
	struct profile *profile;
	GHashTable *files; /* by path */
	GString *path;
};

static u64 period_of(const struct profile_event *event)
{
	if (event_counts_samples(event))
		return event->count;
	return max(event->weight / (event->samples ?: 1), 1ULL);
}

static void free_file(void *pointer)
{
	struct sample_file *file = pointer;

	map_free(&file->counts);
	g_free(file);
}

static bool is_unbacked(const struct image *image)
{
	return image->kind != IMAGE_FILE && !image_is_kernel(image);
}

static u64 range_start(const struct location *location)
{
	return is_unbacked(location->symbol->image) ? location->address & ~RANGE_MASK : 0;
}

static u64 key_of(const struct location *location)
{
	return is_unbacked(location->symbol->image) ? location->address & RANGE_MASK :
						      location->offset;
}

static void add_image(GString *path, const struct image *image)
{
	g_autofree char *name = NULL;

	if (image->path[0] == '/') {
		name = g_strdelimit(g_canonicalize_filename(image->path, "/"), "{}", '_');
		g_string_append_printf(path, "{root}%s", name);
		return;
	}
	name = g_strndup(image->path + (image->path[0] == '['),
			 strcspn(image->path + 1, "]") + (image->path[0] != '['));
	g_strcanon(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-", '_');
	g_string_append_printf(path, "{kern}/%s",
			       image->kind == IMAGE_KERNEL || !*name ? "no-vmlinux" : name);
}

static void add_place(GString *path, const struct profile_arc *entry,
		      const struct location *location)
{
	const struct image *image = location->symbol->image;

	if (!is_unbacked(image))
		add_image(path, image);
	else
		g_string_append_printf(path, "{anon:%s}/%d.0x%llx.0x%llx",
				       image->kind == IMAGE_VDSO ? "[vdso]" : "anon",
				       max((int)entry->task->pid, 0), range_start(location),
				       range_start(location) + RANGE_MASK);
}

static void add_id(GString *path, u32 id, bool separate)
{
	if (separate && id != ID_ALL)
		g_string_append_printf(path, ".%u", id);
	else
		g_string_append(path, ".all");
}

/* OProfile cannot read a name that holds a dot, or a count above INT_MAX. */
static void name_file(struct writer *writer, const struct profile_arc *entry)
{
	const struct profile_event *event = &writer->profile->events.items[entry->event];
	g_autofree char *name =
		g_strconcat(event->name, event->core ? "_" : NULL, event->core, NULL);
	u32 separation = writer->profile->separation;
	GString *path = g_string_truncate(writer->path, 0);

	add_image(path, entry->task->program);
	g_string_append(path, "/{dep}/");
	add_place(path, entry, entry->caller);
	if (entry->callee) {
		g_string_append(path, "/{cg}/");
		add_place(path, entry, entry->callee);
	}
	g_string_append_printf(path, "/%s.%llu.%llu",
			       g_strcanon(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-", '_'),
			       min(period_of(event), (u64)INT_MAX), event->unit_mask & INT_MAX);
	add_id(path, entry->task->pid, separation & SEPARATE_THREADS);
	add_id(path, entry->task->tid, separation & SEPARATE_THREADS);
	add_id(path, entry->cpu, separation & SEPARATE_CPUS);
}

/*
 * The CPU is always "timer". With any other, opreport looks the event's number up in its own
 * lists, and on a newer CPU prints a wrong name without warning.
 */
static struct oprofile_header header_for(struct profile *profile, const struct profile_arc *entry)
{
	const struct profile_event *event = &profile->events.items[entry->event];
	const struct location *last = entry->callee ?: entry->caller;
	const struct binary *dated =
		last->symbol->image->kind == IMAGE_FILE ?
			image_file(profile->input->symbols, last->symbol->image, FILE_CODE) :
			NULL;

	return (struct oprofile_header){
		.cpu_type = OPROFILE_TIMER_CPU,
		.unit_mask = event->unit_mask & INT_MAX,
		.count = min(period_of(event), (u64)INT_MAX),
		.is_kernel = image_is_kernel(entry->caller->symbol->image),
		.callee_is_kernel = entry->callee && image_is_kernel(entry->callee->symbol->image),
		.cpu_mhz = profile->input->cpu_mhz,
		.mtime = dated ? dated->mtime : 0,
		.anonymous_start = range_start(entry->caller),
		.callee_anonymous_start = entry->callee ? range_start(entry->callee) : 0,
	};
}

/* An entry without a callee is a plain sample, at its caller. */
static void add_entry(struct writer *writer, const struct profile_arc *entry)
{
	u64 key = key_of(entry->caller);
	struct sample_file *file;

	name_file(writer, entry);
	file = g_hash_table_lookup(writer->files, writer->path->str);
	if (!file) {
		file = g_new0(struct sample_file, 1);
		file->header = header_for(writer->profile, entry);
		g_hash_table_insert(writer->files, g_strdup(writer->path->str), file);
	}
	if (entry->callee)
		key = key << 32 | (u32)key_of(entry->callee);
	if (entry->samples)
		must(map_add(&file->counts, key, entry->samples));
}

/* OProfile ranks by samples, so they are recounted as if the period had always been the mean. */
static u64 even_samples(const struct profile *profile, const struct profile_stack *stack,
			u64 *remainder)
{
	const struct profile_event *event = &profile->events.items[stack->event];
	u64 weight = stack->weight + *remainder;

	if (event_counts_samples(event))
		return stack->samples;
	*remainder = weight % period_of(event);
	return weight / period_of(event);
}

static void add_entries(struct writer *writer)
{
	const struct profile *profile = writer->profile;
	g_autofree u64 *remainders = g_new0(u64, profile->events.count);

	for (size_t i = 0; i < profile->stacks.count; i++) {
		const struct profile_stack unpacked = profile_stack(profile, i), *stack = &unpacked;
		u64 samples = even_samples(profile, stack, &remainders[stack->event]);

		for (u32 depth = 0; depth < stack->calls.depth; depth++)
			add_entry(writer,
				  &(struct profile_arc){
					  .event = stack->event,
					  .cpu = stack->cpu,
					  .task = stack->task,
					  .caller = stack->calls.frames[depth],
					  .callee = depth ? stack->calls.frames[depth - 1] : NULL,
					  .samples = samples,
				  });
	}
	for (size_t i = 0; i < profile->arcs.count; i++)
		add_entry(writer, &profile->arcs.items[i]);
}

static int write_file(const struct dir *dir, const char *name, const void *data, size_t size,
		      struct err *err)
{
	__auto_close int fd = dir_create_file(dir, name, err);
	int ret = fd < 0 ? 0 : write_all(fd, data, size);

	return ret ? fail_code(err, ret, "cannot write %s/%s", dir->path, name) : min(fd, 0);
}

static int write_statistic(const struct dir *dir, const char *name, u64 value, struct err *err)
{
	g_autofree char *text = g_strdup_printf("%llu", value);

	return write_file(dir, name, text, strlen(text), err);
}

static int write_files(const struct writer *writer, const struct dir *dir, struct err *err)
{
	const struct trust *trust = &writer->profile->input->trust;
	GHashTableIter next;
	void *path, *value;
	int ret = 0;

	g_hash_table_iter_init(&next, writer->files);
	while (!ret && g_hash_table_iter_next(&next, &path, &value)) {
		const struct sample_file *file = value;
		size_t size;
		g_autofree void *data = oprofile_file_build(&file->header, &file->counts, &size);

		ret = write_file(dir, path, data, size, err);
	}
	return ret ?:
		       write_statistic(dir, "stats/total_samples", trust->samples + trust->lost_samples, err) ?:
		       write_statistic(dir, "stats/lost_records_by_kernel", trust->lost_samples,
				       err);
}

int oprofile_write(struct profile *profile, const char *session_dir, struct err *err)
{
	__auto_dir struct dir top = DIR_CLOSED, dir = DIR_CLOSED;
	__auto_names name_list existing = { 0 };
	g_autoptr(GHashTable) files =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_file);
	g_autoptr(GString) path = g_string_new("");
	struct writer writer = { profile, files, path };
	int ret = dir_open(&top, session_dir, true, err);

	if (!ret)
		ret = dir_open_sub(&dir, &top, "samples/" SESSION_CURRENT, true, err);
	if (!ret)
		ret = dir_list(&dir, "", &existing, err);
	if (ret)
		return ret;
	if (existing.count)
		return fail(err, -EEXIST, "%s already holds a session; name another folder",
			    dir.path);
	add_entries(&writer);
	return write_files(&writer, &dir, err);
}
