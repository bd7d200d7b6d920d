// SPDX-License-Identifier: GPL-2.0-or-later
/* Making a resolver, and what it reads from a recording's folder. */
#include <zstd.h>

#include "recording/copies.h"
#include "recording/foreign.h"
#include "recording/recording.h"
#include "symbols/resolver.h"

struct symbols *symbols_new(int dirfd, const struct symbols_options *options)
{
	struct symbols *symbols = g_new0(struct symbols, 1);

	symbols->has_options = options;
	if (options)
		symbols->options = *options;
	symbols->folder.fd = dirfd < 0 ? -1 : fcntl(dirfd, F_DUPFD_CLOEXEC, 0);
	symbols->folder.path = g_strdup(".");
	symbols->history = history_new();
	symbols->strings = g_string_chunk_new(1 << 16);
	symbols->owned = g_ptr_array_new_with_free_func(g_free);
	symbols->images = g_ptr_array_new_with_free_func(image_free);
	symbols->images_by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	symbols->symbols_by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	symbols->kernel = image_intern(symbols, IMAGE_KERNEL, "[kernel]", "", NULL);
	symbols->anonymous = image_intern(symbols, IMAGE_ANONYMOUS, "[anon]", "", NULL);
	symbols->unknown = image_intern(symbols, IMAGE_UNKNOWN, "[unknown]", "", NULL);
	symbols->pseudo = image_intern(symbols, IMAGE_UNKNOWN, "[none]", "", NULL);
	return symbols;
}

void symbols_free(struct symbols *symbols)
{
	if (!symbols)
		return;
	map_for_each(&symbols->processes, slot)
		process_code_free(slot->pointer);
	map_free(&symbols->processes);
	map_free(&symbols->named_frames);
	map_free(&symbols->named_locations);
	map_free(&symbols->kernel_locations[false]);
	map_free(&symbols->kernel_locations[true]);
	array_free(&symbols->kernel_names);
	g_hash_table_unref(symbols->symbols_by_name);
	g_hash_table_unref(symbols->images_by_key);
	/* An image may lie in the file of an earlier one. */
	while (symbols->images->len)
		g_ptr_array_remove_index(symbols->images, symbols->images->len - 1);
	g_ptr_array_unref(symbols->images);
	for (size_t i = 0; i < symbols->linked.count; i++)
		binary_close(symbols->linked.items[i].file);
	array_free(&symbols->linked);
	debuginfod_close(symbols->debuginfod);
	g_ptr_array_unref(symbols->owned);
	g_string_chunk_free(symbols->strings);
	history_free(symbols->history);
	trust_free(&symbols->trust);
	dir_close(&symbols->folder);
	g_free(symbols->tag);
	g_free(symbols);
}

void symbols_stay_offline(struct symbols *symbols)
{
	symbols->is_offline = true;
}

void symbols_warn(struct symbols *symbols, const char *format, ...)
{
	g_autofree char *text = NULL;
	va_list arguments;

	va_start(arguments, format);
	text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	trust_warn(&symbols->trust, "%s", text);
}

struct history *symbols_history(struct symbols *symbols)
{
	return symbols->history;
}

const struct trust *symbols_trust(const struct symbols *symbols)
{
	return &symbols->trust;
}

const struct image *symbols_mapped_image(struct symbols *symbols, const struct rec_mmap *record)
{
	char build_id[2 * sizeof(record->build_id) + 1];
	struct image_state *state;

	if (!strcmp(record->path, "[vdso]"))
		return &image_of_vdso(symbols, record->start)->image;
	build_id_format(build_id, record->build_id, record->build_id_size);
	state = image_of_mapping(symbols, record->path, binary_copy_name(record).text, build_id,
				 record->inode);
	if (state->image.kind == IMAGE_FILE)
		state->code_digest = record->code_digest;
	return &state->image;
}

/*
 * A program's code stays mapped as long as it runs. So executable anonymous memory in its place is
 * that code, moved there to get huge pages. A library may simply have been unloaded, and only the
 * daemon can tell.
 */
static void keep_moved_code(struct symbols *symbols, u32 pid, const struct mapping *anonymous)
{
	const struct mapping *old = history_program_mapping(symbols->history, pid, anonymous->time,
							    anonymous->start, anonymous->end);
	struct mapping moved = { .time = anonymous->time, .is_moved = true };

	if (!old)
		return;
	moved.start = max(old->start, anonymous->start);
	moved.end = min(old->end, anonymous->end);
	moved.offset = old->offset + moved.start - old->start;
	moved.image = old->image;
	history_map(symbols->history, pid, &moved);
}

static void feed_mapping(struct symbols *symbols, const struct rec_mmap *record)
{
	struct mapping mapping = {
		.time = record->h.time,
		.start = record->start,
		.end = record->start + record->length,
		.offset = record->offset,
		.image = symbols_mapped_image(symbols, record),
	};

	history_map(symbols->history, record->h.pid, &mapping);
	if (mapping.image->kind == IMAGE_ANONYMOUS)
		keep_moved_code(symbols, record->h.pid, &mapping);
}

void symbols_feed(struct symbols *symbols, const struct rec_header *record)
{
	const struct rec_fork *fork = (const void *)record;
	const struct rec_lost *lost = (const void *)record;

	if (record->type == REC_MMAP)
		feed_mapping(symbols, (const void *)record);
	else if (record->type == REC_COMM && record->flags & REC_COMM_EXEC)
		history_exec(symbols->history, record->pid, record->time);
	else if (record->type == REC_FORK && record->pid != fork->parent_pid)
		history_fork(symbols->history, record->pid, record->time, fork->parent_pid);
	else if (record->type == REC_EXIT && record->pid == record->tid)
		history_exit(symbols->history, record->pid, record->time);
	else if (record->type == REC_LOST)
		history_lose(symbols->history, min(lost->since, record->time), record->time);
}

static void take_task_event(struct symbols *symbols, const struct rec_header *record)
{
	const struct rec_comm *comm = (const void *)record;
	const struct rec_fork *fork = (const void *)record;

	if (record->type == REC_COMM)
		history_rename(symbols->history, record->tid, record->time,
			       g_string_chunk_insert_const(symbols->strings, comm->comm));
	else if (record->type == REC_FORK)
		history_new_thread(symbols->history, record->tid, record->time, fork->parent_tid);
	else if (record->type == REC_FRAME)
		symbols_add_named_frame(symbols, (const void *)record);
	symbols_feed(symbols, record);
	symbols->last_event = max(symbols->last_event, record->time);
}

struct symbols *symbols_open(const struct recording *recording,
			     const struct symbols_options *options)
{
	struct symbols *symbols = symbols_new(recording->dir.fd, options);
	const struct manifest *manifest = &recording->manifest;
	const char *vmlinux = json_string_value(manifest_detail(manifest, "vmlinux"));

	recording_for_each_task_event(recording, event)
		take_task_event(symbols, event);
	/* The mappings that a damaged stream no longer has may have replaced those that it has. */
	if (recording->tasks_cut)
		history_lose(symbols->history, symbols->last_event, TIME_LATEST);
	if (vmlinux)
		symbols->vmlinux =
			symbols_add_image(symbols, &(struct image_origin){ IMAGE_KERNEL, vmlinux });
	if (manifest->runs.count) {
		const struct manifest_run *run = &manifest->runs.items[manifest->runs.count - 1];

		/* A converted perf.data may have no date but that of the file. */
		symbols->wall_end =
			run->wall_start ?
				run->wall_start + run->end - run->start :
				(u64)json_integer_value(manifest_detail(manifest, DETAIL_WRITTEN));
	}
	return symbols;
}

/* A damaged file gives as much of its start as can be decompressed. */
static char *decompress(const char *data, size_t *size)
{
	ZSTD_inBuffer in = { data, *size };
	ZSTD_DStream *stream = ZSTD_createDStream();
	ZSTD_outBuffer out = { 0 };

	do {
		if (out.pos == out.size) {
			out.size = out.size * 2 + (1 << 20);
			out.dst = g_realloc(out.dst, out.size + 1);
		}
	} while (stream && !ZSTD_isError(ZSTD_decompressStream(stream, &out, &in)) &&
		 (in.pos < in.size || out.pos == out.size) && out.pos < MAX_NAMES_FILE);
	ZSTD_freeDStream(stream);
	((char *)out.dst)[out.pos] = '\0';
	*size = out.pos;
	return out.dst;
}

char *symbols_read_copy(struct symbols *symbols, const char *name, size_t *size)
{
	struct err err;
	size_t length;
	char *data;
	int ret = symbols->folder.fd < 0 ? -ENOENT :
					   dir_read_file(&symbols->folder, name, MAX_NAMES_FILE,
							 &data, &length, &err);

	if (ret && ret != -ENOENT)
		trust_warn(&symbols->trust, "%s", err.message);
	if (ret)
		return NULL;
	if (g_str_has_suffix(name, ".zst")) {
		__auto_free char *packed = data;

		data = decompress(packed, &length);
	}
	if (size)
		*size = length;
	return symbols_own(symbols, data);
}
