// SPDX-License-Identifier: GPL-2.0-or-later
#include "recording/ki/store.h"

#include <sys/stat.h>

#include "base/file.h"
#include "recording/ki/checksum.h"
#include "recording/ki/evictor.h"
#include "recording/ki/files.h"

#define MAX_TAG 16
/* A trace up to this size stays cached, so that it does not disturb the disk that it observes. */
#define CACHED_BYTES (32 << 20)
#define EVICTION_STEP (2 << 20)
#define FILES_PER_CPU (2 * KI_STREAMS)
#define SPARE_DESCRIPTORS 1024

struct store_file {
	struct ki_writer writer;
	struct ki_file_text name, sums_name;
	struct ki_position start; /* where this run began */
	u64 start_size;
	u64 seqno; /* of the next record */
	bool gap_open; /* no record follows the latest loss yet */
	u64 evicted; /* the evictor has been given the bytes before this offset */
};

struct ki_store {
	const struct dir *dir;
	char tag[MAX_TAG + 1];
	struct ki_compressor compressor;
	struct evictor evictor;
	u64 records; /* that were added, and are not known to be deleted */
	u64 deleted;
	int failure;
	struct err why;
	ARRAY(struct store_file *) open;
	struct store_file *files[KI_MAX_CPUS][KI_STREAMS];
};

#define for_each_file(store, file) \
	for (size_t i_ = 0; i_ < (store)->open.count && ((file) = (store)->open.items[i_]); i_++)

static void close_descriptors(struct ki_writer *writer)
{
	cleanup_close(&writer->fd);
	cleanup_close(&writer->sums_fd);
	writer->fd = writer->sums_fd = -1;
}

/* With afresh, in place of any files of those names. */
static int open_descriptors(struct ki_store *store, struct store_file *file, bool afresh,
			    struct err *err)
{
	typeof(&dir_update_file) open_file = afresh ? dir_create_file : dir_update_file;
	struct ki_writer *writer = &file->writer;

	writer->fd = open_file(store->dir, file->name.text, err);
	if (writer->fd < 0 || store->compressor.format == KI_FORMAT_COMPACT)
		return min(writer->fd, 0);
	writer->sums_fd = open_file(store->dir, file->sums_name.text, err);
	return min(writer->sums_fd, 0);
}

static void go_to_start(struct store_file *file, u64 size)
{
	ki_writer_seek(&file->writer, &file->start, size);
	file->seqno = file->start.seqno;
	file->gap_open = false;
	file->evicted = file->start.offset / EVICTION_STEP * EVICTION_STEP;
}

/*
 * Drops the sums after that of the chunk where the run begins. An earlier release wrote none, and a
 * file that it began stays without.
 */
static int align_sums(struct ki_store *store, struct store_file *file, struct err *err)
{
	s64 before = file->start.chunk_number * sizeof(struct ki_sum);
	s64 size = dir_file_size(store->dir, file->sums_name.text);
	s64 kept = min(size, before + (s64)sizeof(struct ki_sum));

	if (file->writer.sums_fd < 0 || (size >= before && !ftruncate(file->writer.sums_fd, kept)))
		return 0;
	close(take_fd(&file->writer.sums_fd));
	return dir_remove(store->dir, file->sums_name.text, err);
}

static int open_file(struct ki_store *store, u32 cpu, enum ki_stream stream, struct err *err)
{
	enum ki_format format = store->compressor.format;
	struct store_file *file = calloc(1, sizeof(*file));
	int ret;

	if (!file || !array_append(&store->open, file)) {
		free(file);
		return fail_memory(err);
	}
	if (ki_writer_init(&file->writer, &store->compressor))
		return fail_memory(err);
	file->name = ki_file_name(stream, format == KI_FORMAT_COMPACT ? KI_COMPACT : KI_BIN, cpu,
				  store->tag, format == KI_FORMAT_ZSTD);
	file->sums_name = ki_file_name(stream, KI_SUMS, cpu, store->tag, false);
	file->start_size = max(dir_file_size(store->dir, file->name.text), 0);
	allow_open_files(SPARE_DESCRIPTORS + FILES_PER_CPU * store->open.count);
	ret = open_descriptors(store, file, false, err);
	if (ret)
		return ret;
	ret = ki_find_end(file->writer.fd, file->start_size, format, &file->start);
	if (ret == -EBADMSG)
		return fail(err, ret,
			    "cannot add to %s/%s, which is damaged; "
			    "move it aside with opcontrol --save, or use --reset",
			    store->dir->path, file->name.text);
	if (ret)
		return fail_memory(err);
	go_to_start(file, file->start_size);
	store->files[cpu][stream] = file;
	return align_sums(store, file, err);
}

/* The first file that is there gives the tag and the format. */
static int open_earlier_files(struct ki_store *store, struct err *err)
{
	__auto_names name_list names = { 0 };
	int ret = dir_list(store->dir, "", &names, err);

	for (size_t i = 0; !ret && i < names.count; i++) {
		struct ki_parsed_name name;

		if (!ki_file_parse(names.items[i], &name) || name.kind == KI_SUMS ||
		    name.cpu == KI_MERGED || strlen(name.tag) > MAX_TAG)
			continue;
		if (!store->tag[0]) {
			memcpy(store->tag, name.tag, MAX_TAG);
			store->compressor.format = name.kind == KI_COMPACT ? KI_FORMAT_COMPACT :
						   name.zstd		   ? KI_FORMAT_ZSTD :
									     KI_FORMAT_PLAIN;
		}
		if (!strcmp(name.tag, store->tag) && !store->files[name.cpu][name.stream])
			ret = open_file(store, name.cpu, name.stream, err);
	}
	return ret;
}

int ki_store_open(const struct dir *dir, enum ki_format format, struct ki_store **result,
		  struct err *err)
{
	struct ki_store *store = calloc(1, sizeof(*store));
	time_t now = time(NULL);
	struct tm local;
	int ret;

	if (!store)
		return fail_memory(err);
	store->dir = dir;
	store->compressor.format = format;
	ret = open_earlier_files(store, err);
	if (ret) {
		ki_store_close(store);
		return ret;
	}
	if (!store->tag[0])
		strftime(store->tag, sizeof(store->tag), "%m%d_%H%M", localtime_r(&now, &local));
	*result = store;
	return 0;
}

static void free_file(struct store_file *file)
{
	close_descriptors(&file->writer);
	ki_writer_free(&file->writer);
	free(file->start.chunk);
	free(file);
}

void ki_store_close(struct ki_store *store)
{
	struct store_file *file;

	if (!store)
		return;
	evictor_stop(&store->evictor);
	for_each_file(store, file) free_file(file);
	array_free(&store->open);
	ki_compressor_free(&store->compressor);
	free(store);
}

const char *ki_store_tag(const struct ki_store *store)
{
	return store->tag;
}

enum ki_format ki_store_format(const struct ki_store *store)
{
	return store->compressor.format;
}

static void note_result(struct ki_store *store, const struct store_file *file, int ret)
{
	if (ret && !store->failure)
		store->failure = fail_code(&store->why, ret, "cannot write %s/%s", store->dir->path,
					   file->name.text);
}

/* NULL after a failure. */
static inline struct store_file *file_for(struct ki_store *store, u32 cpu, enum ki_stream stream)
{
	if (unlikely(!store->files[cpu][stream]) && !store->failure)
		store->failure = open_file(store, cpu, stream, &store->why);
	return store->failure ? NULL : store->files[cpu][stream];
}

static void evict_behind(struct ki_store *store, struct store_file *file)
{
	if (ki_store_status(store).bytes < CACHED_BYTES)
		return;
	for (; file->evicted + EVICTION_STEP <= file->writer.offset; file->evicted += EVICTION_STEP)
		evictor_add(&store->evictor, file->writer.fd, file->evicted, EVICTION_STEP);
}

static inline void add_to(struct ki_store *store, struct store_file *file,
			  const struct ki_header *record)
{
	u64 offset = file->writer.offset;
	int ret = ki_writer_add(&file->writer, record, file->seqno++);

	file->gap_open = false;
	if (unlikely(ret))
		note_result(store, file, ret);
	else if (unlikely(file->writer.offset != offset))
		evict_behind(store, file);
}

void ki_store_add(struct ki_store *store, const struct ki_header *record, u64 lost)
{
	struct store_file *file =
		unlikely(lost) ? file_for(store, record->cpu, KI_STREAM_LIKI) : NULL;

	if (file) {
		file->seqno += lost;
		file->gap_open = true;
	}
	if (unlikely(record->type == KI_GAP_END))
		return;
	store->records++;
	file = file_for(store, record->cpu, ki_stream_of(record->type));
	if (likely(file))
		add_to(store, file, record);
}

void ki_store_sync(struct ki_store *store, u32 cpu, u64 time)
{
	for (size_t stream = 0; stream < KI_STREAMS; stream++) {
		struct store_file *file = store->files[cpu][stream];

		if (file && file->gap_open && !store->failure) {
			struct ki_header end = { max(time, file->writer.time), KI_GAP_END,
						 sizeof(end), .cpu = cpu };

			store->records++;
			add_to(store, file, &end);
		}
		if (file && !store->failure)
			note_result(store, file, ki_writer_sync(&file->writer, time));
	}
}

static bool is_in_place(const struct ki_store *store, const struct store_file *file)
{
	struct stat named, held;

	return !fstatat(store->dir->fd, file->name.text, &named, AT_SYMLINK_NOFOLLOW) &&
	       !fstat(file->writer.fd, &held) && named.st_ino == held.st_ino &&
	       (u64)held.st_size >= file->writer.size;
}

/* A file that this run made is removed, because it may get no record this time. */
static bool rewind_file(struct ki_store *store, struct store_file *file)
{
	struct err ignored;

	go_to_start(file, file->writer.size);
	if (file->start_size && is_in_place(store, file)) {
		store->failure = store->failure ?: align_sums(store, file, &store->why);
		return true;
	}
	store->deleted += file->start.seqno;
	dir_remove(store->dir, file->name.text, &ignored);
	dir_remove(store->dir, file->sums_name.text, &ignored);
	free_file(file);
	return false;
}

void ki_store_rewind(struct ki_store *store)
{
	evictor_stop(&store->evictor);
	store->records = store->open.count = 0;
	for (size_t i = 0; i < (size_t)KI_MAX_CPUS * KI_STREAMS; i++) {
		struct store_file **file = &store->files[i / KI_STREAMS][i % KI_STREAMS];

		if (*file && rewind_file(store, *file))
			store->open.items[store->open.count++] = *file;
		else
			*file = NULL;
	}
}

/* The new file's numbers go on from the old one's, so a reader sees what is missing. */
static void begin_anew(struct ki_store *store, struct store_file *file)
{
	evictor_stop(&store->evictor);
	store->deleted += file->start.seqno + file->writer.sealed;
	store->records -= file->writer.sealed;
	free(file->start.chunk);
	file->start = (struct ki_position){ 0 };
	file->start_size = file->evicted = 0;
	close_descriptors(&file->writer);
	ki_writer_restart(&file->writer);
	store->failure = open_descriptors(store, file, true, &store->why);
	if (!store->failure)
		note_result(store, file,
			    ki_writer_sync(&file->writer, max(file->writer.time, 1ULL)));
}

void ki_store_check_files(struct ki_store *store)
{
	struct store_file *file;

	for_each_file(store, file) if (!store->failure && !is_in_place(store, file))
		begin_anew(store, file);
}

struct ki_store_status ki_store_status(const struct ki_store *store)
{
	struct ki_store_status status = { .deleted = store->deleted,
					  .failure = store->failure,
					  .why = store->why.message };
	const struct store_file *file;
	u64 written = 0;

	for_each_file(store, file)
	{
		status.bytes += max(file->writer.size, file->start_size) - file->start_size;
		written += file->writer.written;
	}
	status.unwritten = store->failure ? store->records - written : 0;
	return status;
}
