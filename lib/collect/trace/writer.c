// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/trace/writer.h"

#include <sys/mman.h>
#include <sys/stat.h>
#include <zstd.h>

#include "base/file.h"
#include "collect/trace/chunker.h"
#include "collect/trace/evictor.h"
#include "recording/ki/files.h"

/*
 * The quick level is the highest that keeps up with a CPU that does nothing but system calls. Such
 * traces shrink well anyway; sparse ones need the thorough level, and can afford it.
 */
#define QUICK_LEVEL 3
#define THOROUGH_LEVEL 9
#define THOROUGH_BYTES_A_SECOND (4 << 20)
#define FRAME_ROOM ZSTD_COMPRESSBOUND(KI_CHUNK_SIZE)
#define MAX_TAG 16
/* A trace up to this size stays cached, so that it does not disturb the disk that it observes. */
#define CACHED_BYTES (32 << 20)
#define EVICTION_STEP (2 << 20)

struct cpu_file {
	int fd;
	char name[48];
	u64 size, first_size;
	u64 offset; /* of the last chunk */
	u32 stored; /* bytes of that chunk's records that the file has */
	u64 evicted; /* up to here, it has been given to the evictor */
	struct ki_chunk *earlier;
	u64 earlier_offset;
};

struct ki_writer {
	const struct dir *dir;
	char tag[MAX_TAG + 1];
	ZSTD_CCtx *zstd; /* NULL for plain files */
	u64 second, bytes_this_second;
	void *frame;
	struct evictor evictor;
	u64 full_bytes; /* of the full chunks written */
	bool rewinds;
	u32 cpu_count;
	struct cpu_file files[];
};

/* Keeps the whole records of the size bytes that were read. False if there are none. */
static bool salvage(struct ki_chunk *chunk, size_t size)
{
	u32 whole = 0;

	if (size > KI_CHUNK_SIZE || size < sizeof(*chunk) || chunk->version != KI_VERSION)
		return false;
	chunk->length = min((size_t)chunk->length, size - sizeof(*chunk));
	for (const struct ki_header *record = NULL; (record = chunk_next(chunk, record));)
		whole += record->length;
	chunk->length = whole;
	return whole;
}

/* After a crash the last chunk may be cut short of its first record; then the one before it is. */
static bool find_last_plain(struct cpu_file *file)
{
	u64 count = (file->size + KI_CHUNK_SIZE - 1) / KI_CHUNK_SIZE;

	for (u64 i = count; i && i + 2 > count; i--) {
		file->offset = (i - 1) * KI_CHUNK_SIZE;
		if (salvage(file->earlier,
			    pread(file->fd, file->earlier, KI_CHUNK_SIZE, file->offset)))
			return true;
	}
	return false;
}

/* Likewise the last whole frame may hold no record. */
static bool find_last_frame(struct cpu_file *file)
{
	const char *data = mmap(NULL, file->size, PROT_READ, MAP_PRIVATE, file->fd, 0);
	u64 starts[3] = {}; /* where the whole frames end, and where the last two begin */
	bool found = false;
	size_t size;

	if (data == MAP_FAILED)
		return false;
	while (starts[0] < file->size &&
	       !ZSTD_isError(size = ZSTD_findFrameCompressedSize(data + starts[0],
								 file->size - starts[0]))) {
		memmove(starts + 1, starts, 2 * sizeof(starts[0]));
		starts[0] += size;
	}
	for (size_t i = 1; !found && i < ARRAY_SIZE(starts); i++) {
		file->offset = starts[i];
		size = ZSTD_decompress(file->earlier, KI_CHUNK_SIZE, data + starts[i],
				       starts[i - 1] - starts[i]);
		found = salvage(file->earlier, size);
	}
	munmap((void *)data, file->size);
	return found;
}

static int open_file(struct ki_writer *writer, struct cpu_file *file, struct err *err)
{
	file->fd = dir_update_file(writer->dir, file->name, err);
	return min(file->fd, 0);
}

static int open_earlier(struct ki_writer *writer, struct cpu_file *file, struct err *err)
{
	s64 size = dir_file_size(writer->dir, file->name);
	int ret;

	if (size <= 0)
		return 0;
	ret = open_file(writer, file, err);
	if (ret)
		return ret;
	file->size = file->first_size = size;
	file->earlier = malloc(KI_CHUNK_SIZE);
	if (!file->earlier)
		return fail_memory(err);

	if (!(writer->zstd ? find_last_frame(file) : find_last_plain(file)))
		free(take_ptr(file->earlier));
	/* Only what a crash can leave is written over: a torn last chunk, or a torn first one. */
	if (file->size - file->offset > (file->earlier ? 2 : 1) * (u64)FRAME_ROOM ||
	    (!file->earlier && file->offset))
		return fail(err, -EINVAL,
			    "cannot add to %s/%s, which is damaged; "
			    "move it aside with opcontrol --save, or use --reset",
			    writer->dir->path, file->name);
	file->earlier_offset = file->offset;
	file->evicted = file->offset / EVICTION_STEP * EVICTION_STEP;
	return 0;
}

/* Takes the tag and the form of the first file that is there, if there is one. */
static int choose_tag(struct ki_writer *writer, bool *compress, struct err *err)
{
	__auto_names name_list names = {};
	time_t now = time(NULL);
	struct tm local;
	int ret = dir_list(writer->dir, KI_FILE_PREFIX, &names, err);

	for (size_t i = 0; i < names.count; i++) {
		int end = 0;

		if (sscanf(names.items[i], KI_FILE_PREFIX "%*[0-9].%16[0-9_]%n", writer->tag,
			   &end) == 1) {
			*compress = !strcmp(names.items[i] + end, KI_ZSTD_SUFFIX);
			return 0;
		}
	}
	strftime(writer->tag, sizeof(writer->tag), "%m%d_%H%M", localtime_r(&now, &local));
	return ret;
}

static int prepare(struct ki_writer *writer, bool compress, struct err *err)
{
	int ret = choose_tag(writer, &compress, err);

	if (!ret && compress) {
		writer->zstd = ZSTD_createCCtx();
		writer->frame = malloc(FRAME_ROOM);
		if (!writer->zstd || !writer->frame)
			return fail_memory(err);
		ZSTD_CCtx_setParameter(writer->zstd, ZSTD_c_checksumFlag, 1);
	}
	for (u32 cpu = 0; !ret && cpu < writer->cpu_count; cpu++) {
		struct cpu_file *file = &writer->files[cpu];

		snprintf(file->name, sizeof(file->name), KI_FILE_PREFIX "%03u.%s%s", cpu,
			 writer->tag, compress ? KI_ZSTD_SUFFIX : "");
		ret = open_earlier(writer, file, err);
	}
	return ret;
}

int ki_writer_open(const struct dir *dir, u32 cpu_count, bool compress, struct ki_writer **result,
		   struct err *err)
{
	struct ki_writer *writer =
		calloc(1, sizeof(*writer) + cpu_count * sizeof(writer->files[0]));
	int ret;

	if (!writer)
		return fail_memory(err);
	writer->dir = dir;
	writer->cpu_count = cpu_count;
	for (u32 cpu = 0; cpu < cpu_count; cpu++)
		writer->files[cpu].fd = -1;
	ret = prepare(writer, compress, err);
	if (ret)
		ki_writer_close(writer);
	else
		*result = writer;
	return ret;
}

void ki_writer_close(struct ki_writer *writer)
{
	if (!writer)
		return;
	evictor_stop(&writer->evictor);
	for (u32 cpu = 0; cpu < writer->cpu_count; cpu++) {
		cleanup_close(&writer->files[cpu].fd);
		free(writer->files[cpu].earlier);
	}
	ZSTD_freeCCtx(writer->zstd);
	free(writer->frame);
	free(writer);
}

const char *ki_writer_tag(const struct ki_writer *writer)
{
	return writer->tag;
}

bool ki_writer_compresses(const struct ki_writer *writer)
{
	return writer->zstd;
}

u64 ki_writer_bytes(const struct ki_writer *writer)
{
	u64 bytes = 0;

	for (const struct cpu_file *file = writer->files; file < writer->files + writer->cpu_count;
	     file++)
		bytes += max(file->size, file->first_size) - file->first_size;
	return bytes;
}

const struct ki_chunk *ki_writer_earlier(const struct ki_writer *writer, u32 cpu)
{
	return writer->files[cpu].earlier;
}

int ki_writer_rewind(struct ki_writer *writer, u32 cpu, struct err *err)
{
	struct cpu_file *file = &writer->files[cpu];

	writer->rewinds = true;
	file->offset = file->earlier_offset;
	file->stored = 0;
	if (file->fd < 0 || file->earlier)
		return 0;
	/* It may get no record this time. */
	close(take_fd(&file->fd));
	file->size = 0;
	return dir_remove(writer->dir, file->name, err);
}

static int write_at(const struct cpu_file *file, u64 offset, const void *data, size_t size)
{
	return lseek(file->fd, offset, SEEK_SET) < 0 ? -errno : write_all(file->fd, data, size);
}

/* The header goes last, so that it never promises records that a crash left out. */
static int write_plain(const struct cpu_file *file, const struct ki_chunk *chunk, size_t size)
{
	size_t known = sizeof(*chunk) + file->stored;

	if (!file->stored)
		return write_at(file, file->offset, chunk, size);
	return write_at(file, file->offset + known, (const char *)chunk + known, size - known) ?:
		       write_at(file, file->offset, chunk, sizeof(*chunk));
}

static int choose_level(struct ki_writer *writer, size_t size)
{
	u64 second = now_ns() / NS_PER_S;

	if (second != writer->second)
		writer->bytes_this_second = 0;
	writer->second = second;
	writer->bytes_this_second += size;
	return writer->bytes_this_second <= THOROUGH_BYTES_A_SECOND ? THOROUGH_LEVEL : QUICK_LEVEL;
}

static int write_frame(struct ki_writer *writer, const struct cpu_file *file,
		       const struct ki_chunk *chunk, size_t *size)
{
	ZSTD_CCtx_setParameter(writer->zstd, ZSTD_c_compressionLevel, choose_level(writer, *size));
	*size = ZSTD_compress2(writer->zstd, writer->frame, FRAME_ROOM, chunk, *size);
	if (ZSTD_isError(*size))
		return -ENOMEM;
	/* A full disk must not cost the shorter frame that this one replaces. */
	if (file->offset < file->size &&
	    fallocate(file->fd, FALLOC_FL_KEEP_SIZE, file->offset, *size) && errno == ENOSPC)
		return -ENOSPC;
	return write_at(file, file->offset, writer->frame, *size);
}

/* A flight recorder's files are bounded, and are written over. */
static void evict_behind(struct ki_writer *writer, struct cpu_file *file)
{
	if (writer->rewinds || writer->full_bytes < CACHED_BYTES)
		return;
	for (; file->evicted + EVICTION_STEP <= file->offset; file->evicted += EVICTION_STEP)
		evictor_add(&writer->evictor, file->fd, file->evicted, EVICTION_STEP);
}

int ki_writer_put(struct ki_writer *writer, u32 cpu, const struct ki_chunk *chunk, struct err *err)
{
	struct cpu_file *file = &writer->files[cpu];
	size_t size = chunk->sync_time ? sizeof(*chunk) + chunk->length : KI_CHUNK_SIZE;
	int ret;

	if (file->fd < 0 && !chunk->length)
		return 0;
	if (file->fd < 0 && open_file(writer, file, err))
		return file->fd;
	ret = writer->zstd ? write_frame(writer, file, chunk, &size) :
			     write_plain(file, chunk, size);
	if (!ret && file->offset + size < file->size && ftruncate(file->fd, file->offset + size))
		ret = -errno;
	if (ret)
		return fail_code(err, ret, "cannot write %s/%s", writer->dir->path, file->name);

	file->size = file->offset + size;
	file->stored = chunk->sync_time ? chunk->length : 0;
	if (chunk->sync_time)
		return 0;
	file->offset = file->size;
	writer->full_bytes += size;
	evict_behind(writer, file);
	return 0;
}
